"""The actions that run the driver. Each gets only the parts of LLVM and the sysroot that it reads."""

load("//rules/private/toolchain:flags.bzl", "COMPILE_FLAGS", "FEATURES", "MODES", "gcov_flags", "toolchain_env")
load(":archs.bzl", "translation_name")

visibility("//rules/...")

TOOLCHAIN_TYPE = Label("//rules:toolchain_type")

CXX_LIBRARY_FLAGS = ["-lc++", "-lc++abi", "-lc++fs", "-lstdc++", "-lstdc++fs", "-lsupc++"]

def mode(ctx):
    return MODES[ctx.var["COMPILATION_MODE"]]

def command_line(ctx, *first):
    """Starts the arguments of a driver command, which move to a file once they are long.

    Args:
      ctx: The rule's context.
      *first: The command, and its first arguments.

    Returns:
      An Args object for run_driver.
    """
    args = ctx.actions.args()
    args.add_all(first)
    args.use_param_file("--lines=%s")
    args.set_param_file_format("multiline")
    return args

def run_driver(ctx, args, llvm = [], sysroot = [], inputs = [], libcxx = None, options = [], env = {}, **kwargs):
    """Runs the driver with nothing in its environment but the places of its declared inputs.

    Args:
      ctx: The rule's context.
      args: The result of command_line.
      llvm: The parts of LLVM that the command reads.
      sysroot: The parts of the sysroot, and of libc++, that it reads.
      inputs: A list of depsets of its other inputs.
      libcxx: The C++ library, if it is in use.
      options: Options for `pnacl bazel exec` itself.
      env: Variables that name more of its inputs.
      **kwargs: For ctx.actions.run.
    """
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    parts = [toolchain.llvm.parts[name] for name in llvm] + [toolchain.sysroot.parts[name] for name in sysroot]
    if libcxx:
        parts += [libcxx.parts[name] for name in sysroot]
    ctx.actions.run(
        executable = toolchain.driver,
        arguments = ["bazel", "exec"] + options + ["--", args],
        env = toolchain_env(toolchain.llvm, toolchain.sysroot, libcxx) | env,
        inputs = depset(transitive = parts + inputs),
        toolchain = TOOLCHAIN_TYPE,
        **kwargs
    )

def feature_flags(ctx, step):
    return [flag for name, flags in FEATURES.items() if name in ctx.features for flag in getattr(flags, step)]

def _add_compile_flags(ctx, args, context, flags):
    # As for cc_library, a feature with the name of a mode adds that mode's flags.
    args.add_all([flag for name, each in MODES.items() if name in [ctx.var["COMPILATION_MODE"]] + ctx.features for flag in each.compile])
    args.add_all(COMPILE_FLAGS + feature_flags(ctx, "compile"))
    args.add_all(context.defines, format_each = "-D%s")
    args.add_all(context.quote_includes, before_each = "-iquote")
    args.add_all(context.includes, format_each = "-I%s")
    args.add_all(context.system_includes, before_each = "-isystem")
    args.add_all(flags)

def _object_stem(ctx, source):
    return "_objs/%s/%s%s" % (ctx.label.name, source.short_path.replace("../", "external/", 1), "" if source.is_source else ".generated")

def _run_compiler(ctx, source, context, flags, libcxx, options, **kwargs):
    args = command_line(ctx, "c++" if libcxx else "cc")
    _add_compile_flags(ctx, args, context, flags)

    # The driver refuses a header that is not in this list, even without Bazel's sandbox.
    declared = ctx.actions.args()
    declared.add(source.path)
    declared.add_all(context.headers)
    declared.use_param_file("--declared=%s", use_always = True)
    declared.set_param_file_format("multiline")

    run_driver(
        ctx,
        args,
        options = [declared] + options,
        llvm = ["clang", "headers"],
        sysroot = ["include"],
        libcxx = libcxx,
        inputs = [depset([source]), context.headers],
        progress_message = "Compiling " + source.short_path,
        **kwargs
    )

def compile_source(ctx, source, context, flags, libcxx, count_lines = False):
    """Compiles one source file.

    Args:
      ctx: The rule's context.
      source: The File.
      context: A PnaclInfo with the headers, folders and macros that the file sees.
      flags: The user's flags.
      libcxx: The C++ library if the file is C++, or else None.
      count_lines: Whether to instrument it for coverage.

    Returns:
      The object, and a list with its .gcno file if it has one.
    """
    stem = _object_stem(ctx, source)
    output = ctx.actions.declare_file(stem + ".o")
    notes = [ctx.actions.declare_file(stem + ".gcno")] if count_lines else []

    # The driver tells Bazel which headers went unread, so that a change to them compiles nothing.
    unused = ctx.actions.declare_file(stem + ".unused")
    _run_compiler(
        ctx,
        source,
        context,
        (gcov_flags(notes[0].path) if notes else []) + flags + ["-c", source.path, "-o", output.path],
        libcxx,
        options = ["--unused=" + unused.path],
        outputs = [output, unused] + notes,
        unused_inputs_list = unused,
        mnemonic = "PnaclCompile",
    )
    return output, notes

def compile_folder(ctx, folder, extensions, context, flags, libcxx):
    """Compiles the sources of one language in a generated folder, whose files are not known until it is built.

    Args:
      ctx: The rule's context.
      folder: The directory.
      extensions: Those of the files to compile.
      context: As for compile_source.
      flags: Likewise.
      libcxx: Likewise.

    Returns:
      A directory of objects.
    """
    output = ctx.actions.declare_directory("%s.%s" % (_object_stem(ctx, folder), extensions[0]))
    options = ["--objects=" + output.path, "--extensions=" + ",".join(extensions)]
    _run_compiler(ctx, folder, context, flags, libcxx, options, outputs = [output], mnemonic = "PnaclCompileFolder")
    return output

def archive_objects(ctx, objects):
    """Packs objects into the rule's archive.

    Args:
      ctx: The rule's context.
      objects: A list of Files.

    Returns:
      The archive.
    """
    folder, slash, name = ctx.label.name.rpartition("/")
    output = ctx.actions.declare_file("%s%slib%s.a" % (folder, slash, name))

    # Appending keeps two objects of one name, from different folders.
    args = command_line(ctx, "ar", "qcsD", output)
    args.add_all(objects)
    run_driver(
        ctx,
        args,
        inputs = [depset(objects)],
        outputs = [output],
        mnemonic = "PnaclArchive",
        progress_message = "Archiving %{output}",
    )
    return output

def _library_args(library):
    if library.alwayslink:
        return ["-Wl,--whole-archive", library.archive.path, "-Wl,--no-whole-archive"]
    return library.archive.path

def link_pexe(ctx, objects, info, flags, output, headers = None):
    """Links objects and libraries into a pexe.

    Args:
      ctx: The rule's context.
      objects: A list of Files.
      info: A PnaclInfo with the libraries.
      flags: More flags for the link.
      output: The pexe.
      headers: If the link reads a library's headers, a struct of the `context` and `flags` that compile them.
    """
    libcxx = (info.libcxx.to_list() or [None])[0]

    # A --linkopt that names the C++ library is meant for the programs that have C++.
    user_flags = feature_flags(ctx, "link") + [flag for linkopts in info.linkopts.to_list() for flag in linkopts]
    user_flags += [flag for flag in ctx.fragments.cpp.linkopts if libcxx or flag not in CXX_LIBRARY_FLAGS]
    clang_judges_flags = any([flag.startswith("-") and not flag.startswith(("-l", "-L", "-Wl,", "-pthread")) for flag in user_flags])

    args = command_line(ctx, "c++" if libcxx else "cc", "-o", output)
    args.add_all(objects)
    args.add_all(info.libraries, map_each = _library_args)
    if headers:
        _add_compile_flags(ctx, args, headers.context, headers.flags)
    args.add("-O%d" % mode(ctx).opt_level)
    args.add_all(user_flags + flags)
    run_driver(
        ctx,
        args,
        llvm = ["opt"] + (["clang", "headers"] if headers or clang_judges_flags else []),
        sysroot = ["lib"] + (["include"] if headers else []),
        libcxx = libcxx or ctx.toolchains[TOOLCHAIN_TYPE].coverage_libcxx,
        inputs = [depset(objects), info.link_inputs] + ([headers.context.headers] if headers else []),
        outputs = [output],
        mnemonic = "PnaclLinkLibrary" if headers else "PnaclLink",
        progress_message = "Linking " + output.basename,
    )

def translate_pexe(ctx, pexe, arch, opt_level, name, kind = "nexe"):
    """Translates a pexe for one ISA or CPU variant.

    Args:
      ctx: The rule's context.
      pexe: The File.
      arch: What `pnacl translate --arch` takes.
      opt_level: From 0 to 3.
      name: The output's path in the package, up to ".ARCH.KIND" or ".ARCH.wasm".
      kind: "nexe", or "module" for a library.

    Returns:
      The nexe or module.
    """
    output = ctx.actions.declare_file(translation_name(name, arch, kind))
    run_driver(
        ctx,
        command_line(ctx, "translate", "--arch=" + arch, "-O%d" % opt_level, "-o", output, pexe),
        llvm = ["opt", "backend", "clang"],  # clang says which features a CPU has
        sysroot = ["runtime"],
        inputs = [depset([pexe])],
        outputs = [output],
        mnemonic = "PnaclTranslate",
        progress_message = "Translating %s for %s" % (pexe.basename, arch),
    )
    return output
