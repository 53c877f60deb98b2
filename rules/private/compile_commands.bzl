"""The rule whose `bazel run` writes compile_commands.json."""

load("@rules_cc//cc:defs.bzl", "CcInfo")
load("//rules/private/toolchain:flags.bzl", "toolchain_env")
load("//rules/private/toolchain:tree.bzl", "TreeInfo")
load(":actions.bzl", "TOOLCHAIN_TYPE")
load(":cc_info.bzl", "LibcxxInfo", "supply_libcxx")
load(":script.bzl", "driver_script")

visibility("//rules/...")

_CommandsInfo = provider("The portable compilations of a target and all below it.", fields = {
    "commands": "A depset of the driver's arguments, as tuples.",
    "inputs": "A depset of the Files that they read.",
    "libcxx": "A depset of the C++ library, if they may need it.",
})

_EDGES = ["binary", "cc_target", "deps", "implementation_deps", "library", "malloc", "more_binaries", "pexe", "tests"]

def _driver_args(action):
    if action.mnemonic not in ("CppCompile", "PnaclCompile"):
        return None
    argv = action.argv or [""]
    if action.mnemonic == "PnaclCompile":
        return argv[argv.index("--") + 1:]
    command = {"pnacl-clang": "cc", "pnacl-clang++": "c++"}.get(argv[0].rpartition("/")[2])
    return [command] + argv[1:] if command else None

def _gather_impl(target, ctx):
    below = []
    for edge in _EDGES:
        value = getattr(ctx.rule.attr, edge, None) or []
        below += [dep[_CommandsInfo] for dep in (value if type(value) == "list" else [value]) if type(dep) == "Target" and _CommandsInfo in dep]
    commands, inputs = [], [info.inputs for info in below]
    for action in target.actions:
        args = _driver_args(action)
        if args:
            commands.append(tuple(args))
            inputs.append(action.inputs)
    if CcInfo in target:
        inputs.append(target[CcInfo].compilation_context.headers)
    libcxx = [ctx.rule.attr.libcxx[TreeInfo]] if commands and getattr(ctx.rule.attr, "libcxx", None) else []
    return [_CommandsInfo(
        commands = depset(commands, transitive = [info.commands for info in below]),
        inputs = depset(transitive = inputs),
        libcxx = depset(target[LibcxxInfo].trees if LibcxxInfo in target else libcxx, transitive = [info.libcxx for info in below]),
    )]

_gather = aspect(implementation = _gather_impl, attr_aspects = _EDGES, requires = [supply_libcxx])

def _compile_commands_impl(ctx):
    infos = [target[_CommandsInfo] for target in ctx.attr.targets if _CommandsInfo in target]
    commands = depset(transitive = [info.commands for info in infos]).to_list()
    if not commands:
        fail("%s: nothing in `targets` is compiled for the portable platform. Name pnacl_* targets, or those that wrap yours." % ctx.label)
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    libcxx = depset(transitive = [info.libcxx for info in infos]).to_list()
    paths = toolchain_env(toolchain.llvm, toolchain.sysroot, libcxx[0] if libcxx else None)
    script = driver_script(ctx, "compile-commands", {"compilations": commands, "paths": paths}, ctx.runfiles())

    # An editor needs libc's headers and the generated ones to be there.
    return [DefaultInfo(executable = script.executable, files = depset(transitive = [info.inputs for info in infos]), runfiles = script.runfiles)]

_compile_commands = rule(
    implementation = _compile_commands_impl,
    attrs = {"targets": attr.label_list(mandatory = True, aspects = [_gather])},
    executable = True,
    toolchains = [TOOLCHAIN_TYPE],
)

def pnacl_compile_commands(name, **attrs):
    """Makes `bazel run` write compile_commands.json for `targets`, which may be tests."""
    _compile_commands(name = name, **({"testonly": True} | attrs))
