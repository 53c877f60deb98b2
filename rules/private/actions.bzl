"""The actions that run the driver. Each gets only the parts of LLVM and the sysroot that it reads."""

load("//rules/private/toolchain:flags.bzl", "COMPILE_FLAGS", "MODES", "toolchain_env")

visibility("//rules/...")

TOOLCHAIN_TYPE = Label("//rules:toolchain_type")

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

def run_driver(ctx, args, llvm = [], sysroot = [], inputs = [], libcxx = None, options = [], **kwargs):
    """Runs the driver with nothing in its environment but the places of its declared inputs.

    Args:
      ctx: The rule's context.
      args: The result of command_line.
      llvm: The parts of LLVM that the command reads.
      sysroot: The parts of the sysroot, and of libc++, that it reads.
      inputs: A list of depsets of its other inputs.
      libcxx: The C++ library, if it is in use.
      options: Options for `pnacl bazel exec` itself.
      **kwargs: For ctx.actions.run.
    """
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    parts = [toolchain.llvm.parts[name] for name in llvm] + [toolchain.sysroot.parts[name] for name in sysroot]
    if libcxx:
        parts += [libcxx.parts[name] for name in sysroot]
    ctx.actions.run(
        executable = toolchain.driver,
        arguments = ["bazel", "exec"] + options + ["--", args],
        env = toolchain_env(toolchain.llvm, toolchain.sysroot, libcxx),
        inputs = depset(transitive = parts + inputs),
        toolchain = TOOLCHAIN_TYPE,
        **kwargs
    )

def _add_compile_flags(ctx, args, context, flags):
    args.add_all(mode(ctx).compile + COMPILE_FLAGS)
    args.add_all(context.defines, format_each = "-D%s")
    args.add_all(context.quote_includes, before_each = "-iquote")
    args.add_all(context.includes, format_each = "-I%s")
    args.add_all(context.system_includes, before_each = "-isystem")
    args.add_all(flags)

def compile_source(ctx, source, context, flags, libcxx):
    """Compiles one source file.

    Args:
      ctx: The rule's context.
      source: The File.
      context: A PnaclInfo with the headers, folders and macros that the file sees.
      flags: The user's flags.
      libcxx: The C++ library if the file is C++, or else None.

    Returns:
      The object.
    """
    stem = "_objs/%s/%s" % (ctx.label.name, source.short_path.replace("../", "external/", 1))
    if not source.is_source:
        stem += ".generated"
    output = ctx.actions.declare_file(stem + ".o")
    unused = ctx.actions.declare_file(stem + ".unused")

    args = command_line(ctx, "c++" if libcxx else "cc")
    _add_compile_flags(ctx, args, context, flags)
    args.add_all(["-c", source, "-o", output])

    # The driver refuses a header that is not in this list, even without Bazel's sandbox, and tells
    # Bazel which ones went unread, so that a change to them compiles nothing.
    declared = ctx.actions.args()
    declared.add(source)
    declared.add_all(context.headers)
    declared.use_param_file("--declared=%s", use_always = True)
    declared.set_param_file_format("multiline")

    run_driver(
        ctx,
        args,
        options = [declared, "--unused=" + unused.path],
        llvm = ["clang", "headers"],
        sysroot = ["include"],
        libcxx = libcxx,
        inputs = [depset([source]), context.headers],
        outputs = [output, unused],
        unused_inputs_list = unused,
        mnemonic = "PnaclCompile",
        progress_message = "Compiling " + source.short_path,
    )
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
    args = command_line(ctx, "c++" if libcxx else "cc", "-o", output)
    args.add_all(objects)
    args.add_all(info.libraries, map_each = _library_args)
    if headers:
        _add_compile_flags(ctx, args, headers.context, headers.flags)
    args.add("-O%d" % mode(ctx).opt_level)
    args.add_all(info.linkopts, map_each = _flags)
    args.add_all(flags)
    run_driver(
        ctx,
        args,
        llvm = ["opt"] + (["clang", "headers"] if headers else []),
        sysroot = ["lib"] + (["include"] if headers else []),
        libcxx = libcxx,
        inputs = [depset(objects), info.link_inputs] + ([headers.context.headers] if headers else []),
        outputs = [output],
        mnemonic = "PnaclLinkLibrary" if headers else "PnaclLink",
        progress_message = "Linking " + output.basename,
    )

def _flags(linkopts):
    return list(linkopts)

def translate_pexe(ctx, pexe, arch, opt_level, name, kind = "nexe"):
    """Translates a pexe for one ISA or CPU variant.

    Args:
      ctx: The rule's context.
      pexe: The File.
      arch: What `pnacl translate --arch` takes.
      opt_level: From 0 to 3.
      name: The output's path in the package, up to ".ARCH.KIND".
      kind: "nexe", or "module" for a library.

    Returns:
      The nexe or module.
    """
    output = ctx.actions.declare_file("%s.%s.%s" % (name, arch, kind))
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
