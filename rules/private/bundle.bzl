"""The rule that bundles programs and sandboxed libraries."""

load(":actions.bzl", "TOOLCHAIN_TYPE", "command_line", "mode", "run_driver", "translate_pexe")
load(":archs.bzl", "ARCHS", "HOST_ATTRS", "LIBRARY_ARCHS", "resolve_archs")
load(":providers.bzl", "PnaclBinaryInfo", "PnaclBundleInfo", "PnaclSandboxedLibraryInfo")

visibility("//rules/...")

_BUNDLED = [[PnaclBinaryInfo], [PnaclSandboxedLibraryInfo]]

_COPT = "//command_line_option:copt"

def _with_lines_impl(settings, attr):
    levels = [flag for flag in settings[_COPT] if flag in ("-g", "-g0", "-g1", "-g2", "-g3", "-gline-tables-only")]
    return {_COPT: settings[_COPT] + (["-g"] if attr.split_debug and levels[-1:] in ([], ["-g0"]) else [])}

# `-c opt` alone compiles without debug information. Data moves too, so that a generated file stays one file.
_with_lines = transition(implementation = _with_lines_impl, inputs = [_COPT], outputs = [_COPT])

def _program(target):
    """Describes a program and a library alike."""
    if PnaclBinaryInfo in target:
        info = target[PnaclBinaryInfo]
        return struct(pexe = info.pexe, opt_level = info.opt_level, kind = "nexe", nexes = info.nexes, data = info.data, notices = depset())
    info = target[PnaclSandboxedLibraryInfo]
    return struct(pexe = info.pexe, opt_level = info.opt_level, kind = "module", nexes = info.modules, data = info.data, notices = info.notices)

def _nexes(ctx, program, targets, opt_level):
    """Takes the program's own nexes where they fit, and translates the rest."""
    own = program.nexes if program.opt_level == opt_level else {}
    name = "_nexes/%s/%s" % (ctx.label.name, _program_name(program))
    return {target: own.get(target) or translate_pexe(ctx, program.pexe, target, opt_level, name, program.kind) for target in targets}

def _program_name(program):
    return program.pexe.basename.removesuffix(".pexe")

def _data_arg(file):
    return "%s=%s" % (file.short_path.replace("../", "external/", 1), file.path)

def _version(ctx):
    """Returns the flags for the version, and the files that they name."""
    version = ctx.expand_make_variables("version", ctx.attr.version, {})
    if "{" not in version:
        return (["--version=" + version] if version else []), []
    if ctx.attr.stamp != 1:
        return ["--version=unstamped"], []
    status = [ctx.info_file, ctx.version_file]
    return ["--version=" + version] + ["--stamp=" + file.path for file in status], status

def _export(ctx, folder, flag, output):
    args = command_line(ctx, "export", flag, output.path, folder.path)
    args.add_all(ctx.attr.allow_secret_keys, format_each = "--allow-secret-key=%s")
    args.add_all(["--zip"] if ctx.attr.format == "zip" else [])
    run_driver(ctx, args, inputs = [depset([folder])], outputs = [output], mnemonic = "PnaclBundle", progress_message = "Packing %{output}")
    return output

def _bundle_impl(ctx):
    programs = [_program(target) for target in ctx.attr.binary + ctx.attr.more_binaries]
    if len({_program_name(program): None for program in programs}) < len(programs):
        fail("%s: two of its binaries have the same name. Rename one." % ctx.label)
    archs = resolve_archs(ctx)
    opt_level = int(ctx.attr.opt_level) if ctx.attr.opt_level else mode(ctx).opt_level
    data = depset(ctx.files.data, transitive = [program.data for program in programs])
    notices = depset(ctx.files.notices, transitive = [program.notices for program in programs]).to_list()

    flags, status = _version(ctx)
    flags += ["--arch=" + ",".join(archs), "-O%d" % opt_level]
    flags += ["--component=" + component for component in ctx.attr.components]
    flags += ["--variant=" + variant for variant in ctx.attr.variants]
    flags += ["--notice=" + notice.path for notice in notices]
    flags += ["--allow-secret-key=" + path for path in ctx.attr.allow_secret_keys]
    flags += ["--name=" + ctx.attr.bundle_name] if ctx.attr.bundle_name else []
    flags += ["--hardening=" + ctx.attr.hardening] if ctx.attr.hardening else []
    flags += [] if ctx.attr.libc_notices else ["--libc-notices=false"]
    flags += [] if ctx.attr.web else ["--web=false"]
    packages = ctx.files._npm if ctx.attr._npm else []
    inputs = status + notices + ctx.files.private_data + packages
    for program in programs:
        name = _program_name(program)
        targets = archs + ctx.attr.variants
        if program.kind == "module" and any([other.kind == "nexe" for other in programs]):
            targets = [target for target in targets if target in LIBRARY_ARCHS]  # the rest are for the programs
        for target, nexe in _nexes(ctx, program, targets, opt_level).items():
            flags.append("--nexe=%s/%s=%s" % (name, target, nexe.path))
            inputs.append(nexe)
        flags.append("%s=%s" % (name, program.pexe.path))
        inputs.append(program.pexe)

    folder = ctx.actions.declare_directory(ctx.label.name)
    debug = [ctx.actions.declare_directory(ctx.label.name + "-debug")] if ctx.attr.split_debug else []
    args = command_line(ctx, "bundle", "-o", folder.path)

    # A rule cannot tell a file that was named from one that glob() found.
    args.add_all(data, map_each = _data_arg, format_each = "--globbed-data=%s")
    args.add_all(ctx.files.private_data, map_each = _data_arg, format_each = "--data=%s")
    args.add_all(debug, format_each = "--debug-output=%s", expand_directories = False)
    args.add_all(flags)
    run_driver(
        ctx,
        args,
        env = {"PNACL_DISTDIR": packages[0].dirname} if packages else {},
        llvm = ["opt", "backend"],
        sysroot = ["runtime", "share"],
        inputs = [depset(inputs), data],
        outputs = [folder] + debug,
        mnemonic = "PnaclBundle",
        progress_message = "Bundling %{output}",
    )

    # The rest is made from the folder, so that all has the same stamp.
    archive = _export(ctx, folder, "--output", ctx.actions.declare_file("%s.%s" % (ctx.label.name, ctx.attr.format)))
    return [
        DefaultInfo(files = depset([folder, archive])),
        OutputGroupInfo(
            folder = [folder],
            archive = [archive],
            archives = [_export(ctx, folder, "--per-isa", ctx.actions.declare_directory(ctx.label.name + "-archives"))],
            oci = [_export(ctx, folder, "--oci", ctx.actions.declare_directory(ctx.label.name + "-oci"))],
            debug = debug,
        ),
        PnaclBundleInfo(folder = folder, archive = archive),
    ]

def _npm_packages(archs, web):
    return Label("@pnacl_npm//:archives") if web and "wasm32" in archs else None

pnacl_bundle = rule(
    implementation = _bundle_impl,
    attrs = HOST_ATTRS | {
        "allow_secret_keys": attr.string_list(),
        "archs": attr.string_list(default = ARCHS),
        "binary": attr.label(mandatory = True, providers = _BUNDLED, cfg = _with_lines),
        "bundle_name": attr.string(),
        "components": attr.string_list(),
        "data": attr.label_list(allow_files = True, cfg = _with_lines),
        "format": attr.string(values = ["tar.gz", "zip"]),
        "hardening": attr.string(values = ["", "warn", "error", "linearize"]),
        "libc_notices": attr.bool(default = True),
        "more_binaries": attr.label_list(providers = _BUNDLED, cfg = _with_lines),
        "notices": attr.label_list(allow_files = True, cfg = _with_lines),
        "opt_level": attr.string(values = ["", "0", "1", "2", "3"]),
        "private_data": attr.label_list(allow_files = True, cfg = _with_lines),
        "split_debug": attr.bool(),
        "stamp": attr.int(values = [0, 1]),
        "variants": attr.string_list(),
        "version": attr.string(),
        "web": attr.bool(default = True),
        "_npm": attr.label(default = _npm_packages),
    },
    toolchains = [TOOLCHAIN_TYPE],
)
