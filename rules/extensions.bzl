"""The module extension that sets up the toolchain. docs/bazel.md describes its options."""

load("//rules/private/toolchain:repositories.bzl", "OPTIONS", "declare_repositories")

def _pnacl_impl(ctx):
    # A build has one toolchain, so only the root module has a say.
    tags = [tag for module in ctx.modules if module.is_root for tag in module.tags.toolchain]
    if len(tags) > 1:
        fail("MODULE.bazel calls pnacl.toolchain() %d times: give all options in one call" % len(tags))
    declare_repositories(**{option: getattr(tag, option) for tag in tags for option in OPTIONS})
    return ctx.extension_metadata(reproducible = True)

pnacl = module_extension(
    implementation = _pnacl_impl,
    tag_classes = {"toolchain": tag_class(attrs = OPTIONS)},
)
