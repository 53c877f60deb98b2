"""Executables that run a driver command in the user's own folder."""

load("//rules/private/toolchain:flags.bzl", "toolchain_env")
load(":actions.bzl", "TOOLCHAIN_TYPE")
load(":script.bzl", "driver_script", "runfile")

visibility("//rules/...")

def command_script(ctx, args = [], files = [], llvm = False, qemu = False):
    """Makes the rule's executable run `pnacl ARGS... FILES...`, and then the user's arguments.

    Args:
      ctx: The rule's context.
      args: A list of strings.
      files: A list of Files.
      llvm: Whether the command needs LLVM and the sysroot.
      qemu: Whether it runs programs of other ISAs.

    Returns:
      The rule's providers.
    """
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    env, tools = {}, []
    if llvm:
        env |= toolchain_env(toolchain.llvm, toolchain.sysroot, root = "short_root")
        tools += toolchain.llvm.parts.values() + toolchain.sysroot.parts.values()
    if qemu:
        env["PATH"] = toolchain.qemu.short_root + "/bin"
        tools.append(toolchain.qemu.parts["bin"])
    script = driver_script(
        ctx,
        "command",
        plan = {
            "args": args,
            "files": [runfile(ctx, file.short_path) for file in files],
            "paths": {name: runfile(ctx, path) for name, path in env.items()},
        },
        runfiles = ctx.runfiles(files, transitive_files = depset(transitive = tools)),
    )
    return [DefaultInfo(executable = script.executable, runfiles = script.runfiles)]

def _command_impl(ctx):
    return command_script(ctx, llvm = True)

driver_command = rule(implementation = _command_impl, executable = True, toolchains = [TOOLCHAIN_TYPE])
