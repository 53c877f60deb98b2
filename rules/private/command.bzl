"""A `bazel run` target that runs a driver command in the user's own folder."""

load("//rules/private/toolchain:flags.bzl", "toolchain_env")
load(":actions.bzl", "TOOLCHAIN_TYPE")
load(":providers.bzl", "PnaclBundleInfo")
load(":script.bzl", "driver_script", "runfile")

visibility("//rules/...")

def _opt_impl(_settings, _attr):
    return {"//command_line_option:compilation_mode": "opt"}

# A forgotten `-c opt` must not put an unoptimized release in the place of a signed one.
_to_opt = transition(implementation = _opt_impl, inputs = [], outputs = ["//command_line_option:compilation_mode"])

def _command_impl(ctx):
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    files = [bundle[PnaclBundleInfo].archive for bundle in ctx.attr.bundle or []]
    env = toolchain_env(toolchain.llvm, toolchain.sysroot, root = "short_root")
    script = driver_script(
        ctx,
        "command",
        plan = {
            "args": ctx.attr.command,
            "files": [runfile(ctx, file.short_path) for file in files],
            "paths": {name: runfile(ctx, path) for name, path in env.items()},
        },
        runfiles = ctx.runfiles(files, transitive_files = depset(transitive = toolchain.llvm.parts.values() + toolchain.sysroot.parts.values())),
    )
    return [DefaultInfo(executable = script.executable, runfiles = script.runfiles)]

driver_command = rule(
    implementation = _command_impl,
    attrs = {
        "bundle": attr.label(providers = [PnaclBundleInfo], cfg = _to_opt, doc = "Its archive follows the command."),
        "command": attr.string_list(doc = "What goes before the user's arguments."),
    },
    executable = True,
    toolchains = [TOOLCHAIN_TYPE],
)
