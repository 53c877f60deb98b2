"""The rule that takes a prebuilt archive."""

load("//rules/private/toolchain:tree.bzl", "TreeInfo")
load(":actions.bzl", "TOOLCHAIN_TYPE")
load(":info.bzl", "INTERFACE_ATTRS", "data_runfiles", "library_providers")
load(":providers.bzl", "PnaclInfo")
load(":transitions.bzl", "to_portable")

visibility("//rules/...")

def _archive_impl(ctx):
    libcxx = ctx.attr._libcxx[TreeInfo] if ctx.attr.cxx else None
    files = DefaultInfo(files = depset([ctx.file.archive]), runfiles = data_runfiles(ctx, ctx.attr.deps))
    return [files] + library_providers(ctx, struct(files = ctx.files.hdrs, folders = []), ctx.file.archive, libcxx)

def _libcxx_if_needed(cxx):
    return Label("@pnacl_libcxx//:tree") if cxx else None

pnacl_import = rule(
    implementation = _archive_impl,
    attrs = INTERFACE_ATTRS | {
        "alwayslink": attr.bool(),
        "archive": attr.label(mandatory = True, allow_single_file = [".a"]),
        "cxx": attr.bool(),
        "hdrs": attr.label_list(allow_files = True),
        "_libcxx": attr.label(default = _libcxx_if_needed, cfg = "exec"),
    },
    cfg = to_portable,
    provides = [PnaclInfo],
    toolchains = [TOOLCHAIN_TYPE],
)
