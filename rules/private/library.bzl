"""The rules that compile sources: pnacl_library, and the part of a program or a sandboxed library that links its pexe."""

load("//rules/private/toolchain:tree.bzl", "TreeInfo")
load(":actions.bzl", "TOOLCHAIN_TYPE", "archive_objects", "compile_source", "link_pexe", "mode")
load(":info.bzl", "CXX_EXTENSIONS", "INTERFACE_ATTRS", "data_runfiles", "expand", "interface", "merge", "to_portable")
load(":providers.bzl", "PnaclInfo")

visibility("//rules/...")

_C_AND_IR_EXTENSIONS = ["c", "ll", "bc"]
_HEADER_EXTENSIONS = ["h", "hh", "hpp", "hxx", "h++", "H", "inc", "inl", "ipp", "tcc", "def"]

def _libcxx_if_needed(srcs):
    # Merely depending on libc++ downloads its source. A label such as a filegroup may hide C++.
    for label in srcs:
        if label.name.rpartition(".")[2] not in _C_AND_IR_EXTENSIONS + _HEADER_EXTENSIONS or "." not in label.name:
            return Label("@pnacl_libcxx//:tree")
    return None

SOURCE_ATTRS = INTERFACE_ATTRS | {
    "conlyopts": attr.string_list(),
    "copts": attr.string_list(),
    "cxxopts": attr.string_list(),
    "local_defines": attr.string_list(),
    "srcs": attr.label_list(allow_files = True),
    "_libcxx": attr.label(default = _libcxx_if_needed, cfg = "exec"),
}

def _compile(ctx, public_headers, first_flags = []):
    """Compiles `srcs`, and returns the objects and the C++ library if they need it."""
    sources, private_headers = [], []
    for file in ctx.files.srcs:
        if file.extension in _HEADER_EXTENSIONS:
            private_headers.append(file)
        elif file.extension in _C_AND_IR_EXTENSIONS + CXX_EXTENSIONS:
            sources.append(file)
        elif file.extension in ("s", "S", "asm"):
            fail("%s: %s is assembly for one CPU, which a pexe cannot hold. Use the library's C version." % (ctx.label, file.short_path))
        else:
            fail(("%s: srcs has %s, which is not C, C++, LLVM IR or a header. An archive of bitcode goes in a pnacl_import. " +
                  "Native code cannot be linked: list its sources instead.") % (ctx.label, file.short_path))

    context = merge([interface(ctx, public_headers + private_headers)], defines = expand(ctx, "local_defines"))
    options = ctx.fragments.cpp
    c_flags = first_flags + options.copts + options.conlyopts + expand(ctx, "copts") + expand(ctx, "conlyopts")
    cxx_flags = first_flags + options.copts + options.cxxopts + expand(ctx, "copts") + expand(ctx, "cxxopts")
    objects, libcxx = [], None
    for source in depset(sources).to_list():
        if source.extension in CXX_EXTENSIONS:
            libcxx = ctx.attr._libcxx[TreeInfo]
            objects.append(compile_source(ctx, source, context, cxx_flags, libcxx))
        else:
            objects.append(compile_source(ctx, source, context, c_flags, None))
    return struct(objects = objects, libcxx = libcxx, headers = public_headers + private_headers, context = context, c_flags = c_flags, cxx_flags = cxx_flags)

def _library_impl(ctx):
    compiled = _compile(ctx, ctx.files.hdrs)
    archive = archive_objects(ctx, compiled.objects) if compiled.objects else None
    return [
        DefaultInfo(files = depset([archive] if archive else []), runfiles = data_runfiles(ctx, ctx.attr.deps)),
        # As in cc_library, a public header may include one from srcs.
        interface(ctx, compiled.headers, archive, compiled.libcxx),
    ]

pnacl_library = rule(
    implementation = _library_impl,
    doc = "Compiles C and C++ into an archive of portable bitcode.",
    attrs = SOURCE_ATTRS | {
        "alwayslink": attr.bool(),
        "hdrs": attr.label_list(allow_files = True),
    },
    cfg = to_portable,
    fragments = ["cpp"],
    provides = [PnaclInfo],
    toolchains = [TOOLCHAIN_TYPE],
)

def _secret_flags(ctx):
    return ["-fsecret=" + ctx.attr.secret] if ctx.attr.secret != "warn" else []

def _pexe_impl(ctx):
    compiled = _compile(ctx, [])
    pexe = ctx.actions.declare_file("_pexe/" + ctx.label.name)
    link_pexe(ctx, compiled.objects, interface(ctx, libcxx = compiled.libcxx), _secret_flags(ctx), pexe)
    return [DefaultInfo(files = depset([pexe]), runfiles = data_runfiles(ctx, ctx.attr.deps))]

PEXE_ATTRS = SOURCE_ATTRS | {"secret": attr.string(default = "warn", values = ["warn", "error", "linearize"])}

pnacl_pexe = rule(
    implementation = _pexe_impl,
    attrs = PEXE_ATTRS,
    cfg = to_portable,
    fragments = ["cpp"],
    toolchains = [TOOLCHAIN_TYPE],
)

def _library_pexe_impl(ctx):
    interface_headers = ctx.files.export_hdrs + ctx.files.import_hdrs
    if not ctx.files.export_hdrs and not ctx.attr.exports:
        fail("%s exports nothing. Name its headers in export_hdrs, or its functions in exports." % ctx.label)
    flags = ["--library"] + _secret_flags(ctx)
    flags += ["--export-header=" + header.path for header in ctx.files.export_hdrs]
    flags += ["--import-header=" + header.path for header in ctx.files.import_hdrs]
    flags += ["-Wl,--export=" + name for name in ctx.attr.exports]
    flags += ["-Wl,--import=" + name for name in ctx.attr.imports]

    # A name without a header gets its C type from debug information, which the link then drops.
    user_flags = mode(ctx).compile + ctx.fragments.cpp.copts + ctx.attr.copts
    for_types = (ctx.attr.exports or ctx.attr.imports) and not any([flag.startswith("-g") for flag in user_flags])
    compiled = _compile(ctx, interface_headers, ["-g"] if for_types else [])
    flags += ["-Wl,-S"] if for_types else []

    info = interface(ctx, libcxx = compiled.libcxx)
    header_flags = compiled.cxx_flags if info.libcxx else compiled.c_flags
    pexe = ctx.actions.declare_file("_pexe/" + ctx.label.name)
    link_pexe(ctx, compiled.objects, info, flags, pexe, struct(context = compiled.context, flags = header_flags) if interface_headers else None)
    return [DefaultInfo(files = depset([pexe]), runfiles = data_runfiles(ctx, ctx.attr.deps))]

LIBRARY_PEXE_ATTRS = PEXE_ATTRS | {
    "export_hdrs": attr.label_list(allow_files = True),
    "exports": attr.string_list(),
    "import_hdrs": attr.label_list(allow_files = True),
    "imports": attr.string_list(),
}

pnacl_library_pexe = rule(
    implementation = _library_pexe_impl,
    attrs = LIBRARY_PEXE_ATTRS,
    cfg = to_portable,
    fragments = ["cpp"],
    toolchains = [TOOLCHAIN_TYPE],
)
