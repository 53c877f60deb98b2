"""The rule that compiles sources into an archive."""

load(":actions.bzl", "TOOLCHAIN_TYPE", "archive_objects")
load(":includes.bzl", "public_headers")
load(":info.bzl", "LIBRARIES", "data_runfiles", "library_providers", "private_deps")
load(":providers.bzl", "PnaclInfo")
load(":sources.bzl", "SOURCE_ATTRS", "compile_srcs", "instrumented_files")
load(":transitions.bzl", "to_portable")

visibility("//rules/...")

def _library_impl(ctx):
    compiled = compile_srcs(ctx, public_headers(ctx))
    archive = archive_objects(ctx, compiled.objects) if compiled.objects else None

    # As in cc_library, a public header may include one from srcs.
    return library_providers(ctx, compiled.headers, archive, compiled.libcxx) + [
        DefaultInfo(files = depset([archive] if archive else []), runfiles = data_runfiles(ctx, ctx.attr.deps + private_deps(ctx))),
        instrumented_files(ctx, compiled, ["hdrs", "srcs", "textual_hdrs"]),
    ]

pnacl_library = rule(
    implementation = _library_impl,
    attrs = SOURCE_ATTRS | {
        "alwayslink": attr.bool(),
        "hdrs": attr.label_list(allow_files = True),
        "implementation_deps": attr.label_list(**LIBRARIES),
        "include_prefix": attr.string(),
        "strip_include_prefix": attr.string(),
        "textual_hdrs": attr.label_list(allow_files = True),
    },
    cfg = to_portable,
    fragments = ["cpp"],
    provides = [PnaclInfo],
    toolchains = [TOOLCHAIN_TYPE],
)
