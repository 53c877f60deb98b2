"""The part of a program or a sandboxed library that compiles its sources and links its pexe."""

load(":actions.bzl", "TOOLCHAIN_TYPE", "feature_flags", "link_pexe", "mode")
load(":cc_info.bzl", "is_cc_program")
load(":info.bzl", "LIBRARIES", "data_runfiles", "interface", "private_deps")
load(":run_settings.bzl", "RUN_ATTRS", "run_settings")
load(":sources.bzl", "SOURCE_ATTRS", "compile_srcs", "instrumented_files")
load(":transitions.bzl", "to_portable", "to_portable_without_coverage")

visibility("//rules/...")

SECRET_ATTR = attr.string(default = "warn", values = ["warn", "error", "linearize"])

def secret_flags(secret):
    return ["-fsecret=" + secret] if secret != "warn" else []

def declare_pexe(ctx):
    return ctx.actions.declare_file("_pexe/%s.pexe" % ctx.label.name.removesuffix(".link"))

def _default_info(ctx, pexe):
    return DefaultInfo(files = depset([pexe]), runfiles = data_runfiles(ctx, ctx.attr.deps + private_deps(ctx)))

def _pexe_impl(ctx):
    for dep in ctx.attr.deps:
        if is_cc_program(dep) and not ctx.attr.srcs:
            fail("%s is a program, and not a library. To wrap it, name it in cc_target, and not in deps." % dep.label)
    compiled = compile_srcs(ctx, struct(files = [], folders = []))
    pexe = declare_pexe(ctx)
    link_pexe(ctx, compiled.objects, interface(ctx, libcxx = compiled.libcxx), secret_flags(ctx.attr.secret), pexe)
    return [_default_info(ctx, pexe), run_settings(ctx), instrumented_files(ctx, compiled, ["srcs"] if ctx.attr.report_srcs else [])]

_LINK_ATTRS = SOURCE_ATTRS | {
    "data": RUN_ATTRS["data"],
    "malloc": attr.label(**LIBRARIES),
    "secret": SECRET_ATTR,
    "stamp": attr.int(values = [-1, 0, 1], doc = "It only ever reaches a linkstamp, which these rules lack."),
}

PEXE_ATTRS = _LINK_ATTRS | RUN_ATTRS

pnacl_pexe = rule(
    implementation = _pexe_impl,
    attrs = PEXE_ATTRS | {"report_srcs": attr.bool(default = True, doc = "Whether coverage reports on srcs.")},
    cfg = to_portable,
    fragments = ["cpp"],
    toolchains = [TOOLCHAIN_TYPE],
)

def _library_pexe_impl(ctx):
    interface_headers = ctx.files.export_hdrs + ctx.files.import_hdrs
    if not ctx.files.export_hdrs and not ctx.attr.exports:
        fail("%s exports nothing. Name its headers in export_hdrs, or its functions in exports." % ctx.label)
    flags = ["--library"] + secret_flags(ctx.attr.secret)
    flags += ["--export-header=" + header.path for header in ctx.files.export_hdrs]
    flags += ["--import-header=" + header.path for header in ctx.files.import_hdrs]
    flags += ["-Wl,--export=" + name for name in ctx.attr.exports]
    flags += ["-Wl,--import=" + name for name in ctx.attr.imports]

    # A name without a header gets its C type from debug information, which the link then drops.
    user_flags = mode(ctx).compile + feature_flags(ctx, "compile") + ctx.fragments.cpp.copts + ctx.attr.copts
    for_types = (ctx.attr.exports or ctx.attr.imports) and not any([flag.startswith("-g") for flag in user_flags])
    compiled = compile_srcs(ctx, struct(files = interface_headers, folders = []), ["-g"] if for_types else [])
    flags += ["-Wl,-S"] if for_types else []

    info = interface(ctx, libcxx = compiled.libcxx)
    header_flags = compiled.cxx_flags if info.libcxx else compiled.c_flags
    pexe = declare_pexe(ctx)
    link_pexe(ctx, compiled.objects, info, flags, pexe, struct(context = compiled.context, flags = header_flags) if interface_headers else None)
    return [_default_info(ctx, pexe)]

LIBRARY_PEXE_ATTRS = _LINK_ATTRS | {
    "export_hdrs": attr.label_list(allow_files = True),
    "exports": attr.string_list(),
    "import_hdrs": attr.label_list(allow_files = True),
    "imports": attr.string_list(),
}

pnacl_library_pexe = rule(
    implementation = _library_pexe_impl,
    attrs = LIBRARY_PEXE_ATTRS,
    cfg = to_portable_without_coverage,
    fragments = ["cpp"],
    toolchains = [TOOLCHAIN_TYPE],
)
