"""The rules that translate a pexe and run it."""

load(":actions.bzl", "TOOLCHAIN_TYPE", "mode", "translate_pexe")
load(":archs.bzl", "ALL_ARCHS", "HOST_ATTRS", "host_arch", "resolve_archs")
load(":info.bzl", "data_runfiles")
load(":providers.bzl", "PnaclBinaryInfo")
load(":run_settings.bzl", "RunSettingsInfo", "expand_env")
load(":script.bzl", "driver_script", "runfile")

visibility("//rules/...")

_ATTRS = HOST_ATTRS | {
    "archs": attr.string_list(default = ["host"]),
    "data": attr.label_list(allow_files = True),
    "env": attr.string_dict(),
    "outs": attr.output_list(doc = "Gives labels to some of the files."),
    "pexe": attr.label(mandatory = True, allow_single_file = [".pexe"]),
}

def _data_paths(ctx, data):
    paths = [runfile(ctx, file.short_path) for file in data.files.to_list()]
    return paths + [runfile(ctx, link.path) for link in data.symlinks.to_list()] + [link.path for link in data.root_symlinks.to_list()]

def _program(ctx, command, run_archs, tools = depset(), **options):
    """Translates the pexe, and returns the providers of a program that runs on run_archs."""
    pexe = ctx.actions.declare_file(ctx.label.name + ".pexe")
    ctx.actions.symlink(output = pexe, target_file = ctx.file.pexe)

    # Bazel runs only the translations that something asks for, and bundles share them.
    opt_level = mode(ctx).opt_level
    nexes = {arch: translate_pexe(ctx, pexe, arch, opt_level, ctx.label.name) for arch in ALL_ARCHS}
    chosen = [nexes[arch] for arch in resolve_archs(ctx)]

    data = data_runfiles(ctx, [ctx.attr.pexe])
    settings = ctx.attr.pexe[RunSettingsInfo] if RunSettingsInfo in ctx.attr.pexe else RunSettingsInfo(args = [], env = {}, env_inherit = [])
    env = settings.env | expand_env(ctx, ctx.attr.env, ctx.attr.data)
    inherited = depset(settings.env_inherit + ctx.attr.env_inherit).to_list() if command == "test" else []
    script = driver_script(
        ctx,
        command,
        plan = options | {
            "args": settings.args,
            "data": _data_paths(ctx, data),
            "env": env.keys(),
            "label": str(ctx.label).lstrip("@"),
            "nexes": [{"arch": arch, "path": runfile(ctx, nexes[arch].short_path)} for arch in run_archs],
            "workspace": ctx.workspace_name,
        },
        runfiles = data.merge(ctx.runfiles([nexes[arch] for arch in run_archs], transitive_files = tools)),
        symbols = nexes[run_archs[0]] if command == "run" and ctx.var["COMPILATION_MODE"] == "dbg" and not options["tool"] else None,
    )
    return [
        DefaultInfo(executable = script.executable, files = depset([script.executable, pexe] + chosen), runfiles = script.runfiles),
        OutputGroupInfo(pexe = [pexe], nexes = chosen, **{"nexe_" + arch.replace("-", "_"): [nexe] for arch, nexe in nexes.items()}),
        PnaclBinaryInfo(pexe = pexe, nexes = nexes, opt_level = opt_level, data = data.files),
        RunEnvironmentInfo(environment = env, inherited_environment = inherited),
        coverage_common.instrumented_files_info(ctx, dependency_attributes = ["data", "pexe"]),
    ]

def _binary_impl(ctx):
    return _program(ctx, "run", [host_arch(ctx)], tool = "-exec" in ctx.bin_dir.path)

def _test_impl(ctx):
    llvm, qemu = ctx.toolchains[TOOLCHAIN_TYPE].llvm, ctx.toolchains[TOOLCHAIN_TYPE].qemu
    return _program(
        ctx,
        "test",
        resolve_archs(ctx),
        tools = depset(transitive = [qemu.parts["bin"]] + ([llvm.parts["coverage"]] if ctx.configuration.coverage_enabled else [])),
        llvm = runfile(ctx, llvm.short_root + "/bin"),
        qemu = runfile(ctx, qemu.short_root + "/bin"),
        sameOutput = ctx.attr.same_output,
        checkAnnotations = ctx.attr.check_annotations,
    )

pnacl_binary = rule(
    implementation = _binary_impl,
    attrs = _ATTRS,
    executable = True,
    toolchains = [TOOLCHAIN_TYPE],
)

pnacl_test = rule(
    implementation = _test_impl,
    attrs = _ATTRS | {
        "check_annotations": attr.bool(),
        "env_inherit": attr.string_list(),
        "same_output": attr.bool(),
        "_lcov_merger": attr.label(default = ":collect_coverage.sh", allow_single_file = True, executable = True, cfg = "exec"),
    },
    test = True,
    toolchains = [TOOLCHAIN_TYPE],
)
