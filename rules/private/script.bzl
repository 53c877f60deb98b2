"""Writes the few lines of shell that start the driver under `bazel run` and `bazel test`."""

load(":actions.bzl", "TOOLCHAIN_TYPE", "command_line", "run_driver")

visibility("//rules/...")

_SCRIPT = """#!/bin/sh
if [ -d "$0.runfiles" ]; then
  RUNFILES_DIR=$0.runfiles
fi
export RUNFILES_DIR
exec "${{RUNFILES_DIR:?is not set, and $0.runfiles is missing}}"/{driver} bazel {command} {plan} "$@"
"""

def runfile(ctx, path):
    """Turns a File's short_path into its path in the runfiles."""
    return path.removeprefix("../") if path.startswith("../") else ctx.workspace_name + "/" + path

def _quote(text):
    return "'%s'" % text.replace("'", "'\\''")

def driver_script(ctx, command, plan, runfiles, symbols = None):
    """Makes the rule's executable run `pnacl bazel COMMAND PLAN ARGS...`.

    Args:
      ctx: The rule's context.
      command: A subcommand of `pnacl bazel`.
      plan: A dict, which that reads as JSON.
      runfiles: All that the plan names.
      symbols: A nexe. If it is given, the executable is a native file in which a debugger finds that nexe's symbols.

    Returns:
      A struct of the `executable` and its `runfiles`.
    """
    driver = ctx.toolchains[TOOLCHAIN_TYPE].driver
    plan_file = ctx.actions.declare_file(ctx.label.name + ".plan.json")
    ctx.actions.write(plan_file, json.encode(plan | {"version": 2}))
    script = ctx.actions.declare_file(ctx.label.name + (".script" if symbols else ""))
    ctx.actions.write(script, is_executable = True, content = _SCRIPT.format(
        driver = _quote(runfile(ctx, driver.short_path)),
        command = command,
        plan = _quote(runfile(ctx, plan_file.short_path)),
    ))
    executable = script
    if symbols:
        executable = ctx.actions.declare_file(ctx.label.name)
        run_driver(
            ctx,
            command_line(ctx, "bazel", "launcher", symbols, script, executable),
            inputs = [depset([symbols, script])],
            outputs = [executable],
            mnemonic = "PnaclLauncher",
            progress_message = "Making the launcher %{output}",
        )
    return struct(executable = executable, runfiles = runfiles.merge(ctx.runfiles([driver, plan_file])))
