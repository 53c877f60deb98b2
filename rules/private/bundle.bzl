"""The rule that bundles programs and sandboxed libraries."""

load(":actions.bzl", "TOOLCHAIN_TYPE", "command_line", "mode", "run_driver", "translate_pexe")
load(":archs.bzl", "ARCHS", "HOST_ATTRS", "resolve_archs")
load(":providers.bzl", "PnaclBinaryInfo", "PnaclBundleInfo", "PnaclSandboxedLibraryInfo")

visibility("//rules/...")

_BUNDLED = [[PnaclBinaryInfo], [PnaclSandboxedLibraryInfo]]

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

def _bundle_impl(ctx):
    programs = [_program(target) for target in [ctx.attr.binary] + ctx.attr.more_binaries]
    if len({_program_name(program): None for program in programs}) < len(programs):
        fail("%s: two of its binaries have the same name. Rename one." % ctx.label)
    archs = resolve_archs(ctx)
    opt_level = int(ctx.attr.opt_level) if ctx.attr.opt_level else mode(ctx).opt_level
    data = depset(ctx.files.data, transitive = [program.data for program in programs])
    notices = depset(ctx.files.notices, transitive = [program.notices for program in programs]).to_list()

    flags = ["--arch=" + ",".join(archs), "-O%d" % opt_level]
    flags += ["--variant=" + variant for variant in ctx.attr.variants]
    flags += ["--notice=" + notice.path for notice in notices]
    flags += ["--allow-secret-key=" + path for path in ctx.attr.allow_secret_keys]
    flags += ["--name=" + ctx.attr.bundle_name] if ctx.attr.bundle_name else []
    flags += ["--version=" + ctx.expand_make_variables("version", ctx.attr.version, {})] if ctx.attr.version else []
    flags += ["--hardening=" + ctx.attr.hardening] if ctx.attr.hardening else []
    flags += ["--split-debug"] if ctx.attr.split_debug else []
    flags += [] if ctx.attr.libc_notices else ["--libc-notices=false"]
    inputs = notices + ctx.files.private_data
    for program in programs:
        name = _program_name(program)
        targets = archs + ctx.attr.variants
        if program.kind == "module" and any([other.kind == "nexe" for other in programs]):
            targets = [target for target in targets if target in ARCHS]  # the rest are for the programs
        for target, nexe in _nexes(ctx, program, targets, opt_level).items():
            flags.append("--nexe=%s/%s=%s" % (name, target, nexe.path))
            inputs.append(nexe)
        flags.append("%s=%s" % (name, program.pexe.path))
        inputs.append(program.pexe)

    folder = ctx.actions.declare_directory(ctx.label.name)
    archive = ctx.actions.declare_file("%s.%s" % (ctx.label.name, ctx.attr.format))
    for output in (folder, archive):
        args = command_line(ctx, "bundle", "-o", output.path)

        # A rule cannot tell a file that was named from one that glob() found.
        args.add_all(data, map_each = _data_arg, format_each = "--globbed-data=%s")
        args.add_all(ctx.files.private_data, map_each = _data_arg, format_each = "--data=%s")
        args.add_all(flags)
        run_driver(
            ctx,
            args,
            llvm = ["opt", "backend"],
            sysroot = ["runtime", "share"],
            inputs = [depset(inputs), data],
            outputs = [output],
            mnemonic = "PnaclBundle",
            progress_message = "Bundling %{output}",
        )
    return [
        DefaultInfo(files = depset([folder, archive])),
        OutputGroupInfo(folder = [folder], archive = [archive]),
        PnaclBundleInfo(folder = folder, archive = archive),
    ]

pnacl_bundle = rule(
    implementation = _bundle_impl,
    attrs = HOST_ATTRS | {
        "allow_secret_keys": attr.string_list(),
        "archs": attr.string_list(default = ARCHS),
        "binary": attr.label(mandatory = True, providers = _BUNDLED),
        "bundle_name": attr.string(),
        "data": attr.label_list(allow_files = True),
        "format": attr.string(values = ["tar.gz", "zip"]),
        "hardening": attr.string(values = ["", "warn", "error", "linearize"]),
        "libc_notices": attr.bool(default = True),
        "more_binaries": attr.label_list(providers = _BUNDLED),
        "notices": attr.label_list(allow_files = True),
        "opt_level": attr.string(values = ["", "0", "1", "2", "3"]),
        "private_data": attr.label_list(allow_files = True),
        "split_debug": attr.bool(),
        "variants": attr.string_list(),
        "version": attr.string(),
    },
    toolchains = [TOOLCHAIN_TYPE],
)
