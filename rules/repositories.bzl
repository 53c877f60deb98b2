"""What the module extension does, for a WORKSPACE file."""

load("//rules/private/toolchain:repositories.bzl", "declare_repositories")

# buildifier: disable=unnamed-macro
def pnacl_register_toolchains(**options):
    """Declares the toolchain's repositories, and registers it.

    Args:
      **options: Those of pnacl.toolchain() in MODULE.bazel.
    """
    declare_repositories(**options)
    native.register_toolchains("@pnacl_toolchains//:all")
