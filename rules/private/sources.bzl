"""Compiles a rule's `srcs`."""

load("//rules/private/toolchain:tree.bzl", "TreeInfo")
load(":actions.bzl", "CXX_LIBRARY_FLAGS", "compile_folder", "compile_source")
load(":cc_info.bzl", "CXX_EXTENSIONS", "pnacl_info")
load(":info.bzl", "INTERFACE_ATTRS", "expand", "interface", "merge", "private_deps")
load(":per_file_copts.bzl", "PROBE_ATTR", "declare_probe", "per_file_copts")

visibility("//rules/...")

_IR = ["ll", "bc"]
_C_AND_IR = ["c"] + _IR
_HEADERS = ["h", "hh", "hpp", "hxx", "h++", "H", "inc", "inl", "ipp", "tcc", "tlh", "tli", "def"]

SOURCE_ATTRS = INTERFACE_ATTRS | {
    "additional_compiler_inputs": attr.label_list(allow_files = True),
    "conlyopts": attr.string_list(),
    "copts": attr.string_list(),
    "cxxopts": attr.string_list(),
    "linkstatic": attr.bool(doc = "Every link is static."),
    "local_defines": attr.string_list(),
    "srcs": attr.label_list(allow_files = True),
    "win_def_file": attr.label(allow_single_file = True, doc = "Only for Windows."),

    # source_dependencies gives these.
    "libcxx": attr.label(cfg = "exec"),
    "probe": PROBE_ATTR,
}

def strings_in(value):
    """Lists what a macro's attribute may hold.

    Args:
      value: None, a list of strings or labels, or a select() of such lists.

    Returns:
      The strings of all branches.
    """
    if type(value) != "select":
        return [str(each) for each in value or []]

    # A macro can look into a select() only through its text, where a colon follows each condition.
    pieces = repr(value).replace("\\\"", "").split("\"")
    return [text for text, after in zip(pieces[1::2], pieces[2::2]) if not after.startswith((":", "):"))]

def _extension(label):
    _, dot, extension = str(label).rpartition(":")[2].rpartition(".")
    return extension if dot else ""

def source_dependencies(name, attrs):
    """Declares what compiling needs beyond the user's attributes.

    Args:
      name: The name of the user's target.
      attrs: Its attributes.

    Returns:
      More attributes, for a rule with SOURCE_ATTRS.
    """
    srcs = attrs.get("srcs") or []
    extensions = [_extension(label) for label in strings_in(srcs)]
    more = {}

    # Merely depending on libc++ downloads its source. A label such as a filegroup may hide C++.
    # The libraries for fuzzing and profiles lie beside it.
    may_have_cxx = any([extension not in _C_AND_IR + _HEADERS for extension in extensions])
    if may_have_cxx or any([_links_beside_libcxx(flag) for flag in strings_in(attrs.get("linkopts"))]):
        more["libcxx"] = Label("@pnacl_libcxx//:tree")

    if any([extension not in _IR + _HEADERS for extension in extensions]):
        if type(srcs) != "select":
            files = [label for label in srcs if _extension(label) in ["c"] + CXX_EXTENSIONS]
            others = [label for label in srcs if _extension(label) not in _C_AND_IR + CXX_EXTENSIONS + _HEADERS]
        elif all([extension in ["c", "h", "hh", "hpp", "inc"] + CXX_EXTENSIONS for extension in extensions]):
            files, others = srcs, []
        else:
            files, others = [], srcs
        more["probe"] = name + ".flags"
        declare_probe(more["probe"], files, others, **{key: attrs[key] for key in ("compatible_with", "testonly") if key in attrs})
    return more

def _links_beside_libcxx(text):
    return any([flag in CXX_LIBRARY_FLAGS or flag.startswith(("--coverage", "-fprofile-")) or "fuzzer" in flag for flag in text.split(" ")])

def _sort(ctx):
    sources, folders, headers = [], [], []
    for file in depset(ctx.files.srcs).to_list():
        if file.extension in _HEADERS:
            headers.append(file)
        elif file.is_directory:
            folders.append(file)
        elif file.extension in _C_AND_IR + CXX_EXTENSIONS:
            sources.append(file)
        elif file.extension in ("s", "S", "asm"):
            fail("%s: %s is assembly for one CPU, which a pexe cannot hold. Use the library's C version." % (ctx.label, file.short_path))
        else:
            fail(("%s: srcs has %s, which is not C, C++, LLVM IR or a header. An archive of bitcode goes in a pnacl_import. " +
                  "Native code cannot be linked: list its sources instead.") % (ctx.label, file.short_path))
    return sources, folders, headers

def compile_srcs(ctx, public_headers, first_flags = []):
    """Compiles `srcs`.

    Args:
      ctx: The context of a rule with SOURCE_ATTRS.
      public_headers: A struct of the rule's other headers, `files`, and the `folders` for -I.
      first_flags: Flags that go before the user's.

    Returns:
      A struct of the `objects`; `libcxx` if they need it; the `headers`, now with those of srcs; the `notes` for
      coverage; and the `context`, `c_flags` and `cxx_flags` of the compilation.
    """
    sources, folders, private_headers = _sort(ctx)
    headers = struct(files = public_headers.files + private_headers + folders, folders = public_headers.folders)
    deps = ctx.attr.deps + private_deps(ctx)

    # Bazel's runfiles library asks for this macro.
    uses_runfiles = any([dep.label.package in ("cc/runfiles", "tools/cpp/runfiles") for dep in deps])
    context = merge(
        [interface(ctx, headers)] + [pnacl_info(ctx, dep) for dep in private_deps(ctx)],
        defines = expand(ctx, "local_defines") + (["BAZEL_CURRENT_REPOSITORY=\"%s\"" % ctx.label.workspace_name] if uses_runfiles else []),
        headers = ctx.files.additional_compiler_inputs,
    )
    options = ctx.fragments.cpp
    c_flags = first_flags + options.copts + options.conlyopts + expand(ctx, "copts") + expand(ctx, "conlyopts")
    cxx_flags = first_flags + options.copts + options.cxxopts + expand(ctx, "copts") + expand(ctx, "cxxopts")
    libcxx = ctx.attr.libcxx[TreeInfo] if ctx.attr.libcxx else None

    # The code of a library's headers is compiled in those that depend on it.
    count_lines = ctx.coverage_instrumented() or any([ctx.coverage_instrumented(dep) for dep in deps])

    objects, notes = [], []
    needs_libcxx = any([_links_beside_libcxx(flag) for flag in ctx.attr.linkopts])
    for source in sources:
        is_cxx = source.extension in CXX_EXTENSIONS
        flags = cxx_flags if is_cxx else c_flags
        flags = flags + per_file_copts(ctx, source, flags)
        object, own_notes = compile_source(ctx, source, context, flags, libcxx if is_cxx else None, count_lines and source.extension not in _IR)
        objects.append(object)
        notes += own_notes
        needs_libcxx = needs_libcxx or is_cxx
    for folder in folders:
        objects.append(compile_folder(ctx, folder, _C_AND_IR, context, c_flags, None))
        if libcxx:
            objects.append(compile_folder(ctx, folder, CXX_EXTENSIONS, context, cxx_flags, libcxx))
            needs_libcxx = True
    return struct(
        objects = objects,
        libcxx = libcxx if needs_libcxx else None,
        headers = headers,
        notes = notes,
        context = context,
        c_flags = c_flags,
        cxx_flags = cxx_flags,
    )

def instrumented_files(ctx, compiled, source_attributes):
    """Tells `bazel coverage` which sources to report on."""
    return coverage_common.instrumented_files_info(
        ctx,
        source_attributes = source_attributes,
        dependency_attributes = ["data", "deps", "implementation_deps", "malloc"],
        extensions = ["c"] + CXX_EXTENSIONS + _HEADERS,
        metadata_files = compiled.notes,
    )
