"""Shows the Go packages of rules_pnacl in a repository of this module, from which their BUILD files can load rules_go."""

# buildifier: disable=bzl-visibility
load("@rules_pnacl//rules/private/toolchain:tool_repositories.bzl", "DRIVER_GO_FOLDERS")

def _sources_impl(ctx):
    top = ctx.path(Label("@rules_pnacl//:go.mod")).dirname
    for name in DRIVER_GO_FOLDERS + ["BUILD.bazel", "LICENSE", "go.mod", "go.sum"]:
        ctx.symlink(top.get_child(name), name)

_sources = repository_rule(implementation = _sources_impl)

def _extension_impl(ctx):
    _sources(name = "pnacl_go")
    return ctx.extension_metadata(reproducible = True)

sources = module_extension(implementation = _extension_impl)
