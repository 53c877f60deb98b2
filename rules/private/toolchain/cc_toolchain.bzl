"""A cc_toolchain for the portable platform, through which an unmodified cc_library becomes bitcode."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:cc_toolchain_config_lib.bzl", "action_config", "env_entry", "env_set", "feature", "flag_group", "flag_set", "tool", "with_feature_set")
load("@rules_cc//cc:defs.bzl", "cc_common", "cc_toolchain")
load(":flags.bzl", "COMPILE_FLAGS", "MODES", "toolchain_env")

_COMPILES = [ACTION_NAMES.c_compile, ACTION_NAMES.cpp_compile, ACTION_NAMES.preprocess_assemble, ACTION_NAMES.assemble]

def _features(env):
    flags = [
        flag_set(actions = _COMPILES, flag_groups = [flag_group(flags = mode.compile)], with_features = [with_feature_set([name])])
        for name, mode in MODES.items()
    ]
    return [feature(name = name) for name in MODES] + [
        feature(
            # Bazel puts the feature of this name before the user's flags.
            name = "default_compile_flags",
            enabled = True,
            env_sets = [
                env_set(actions = _COMPILES, env_entries = [env_entry(key, value) for key, value in env.items()]),
                # Bazel 7 would pass the user's PATH, and so miss a cache that others have filled.
                env_set(actions = _COMPILES + [ACTION_NAMES.cpp_link_static_library], env_entries = [env_entry("PATH", "none")]),
            ],
            flag_sets = flags + [flag_set(actions = _COMPILES, flag_groups = [flag_group(flags = COMPILE_FLAGS)])],
        ),
        feature(name = "archive_param_file", enabled = True),
    ]

def _tool_names_impl(ctx):
    links = [ctx.actions.declare_file("bin/pnacl-" + name) for name in ["clang", "clang++", "ar"]]
    for link in links:
        ctx.actions.symlink(output = link, target_file = ctx.attr.toolchain[platform_common.ToolchainInfo].driver, is_executable = True)
    return [DefaultInfo(files = depset(links))]

# The driver is whichever tool it is started as.
_tool_names = rule(implementation = _tool_names_impl, attrs = {"toolchain": attr.label(mandatory = True)})

def _config_impl(ctx):
    toolchain = ctx.attr.toolchain[platform_common.ToolchainInfo]
    libcxx = toolchain.cc_library_libcxx
    tools = {file.basename.removeprefix("pnacl-"): file for file in ctx.files.tools}
    configs = [
        action_config(action, enabled = True, tools = [tool(tool = tools["clang++" if action == ACTION_NAMES.cpp_compile else "clang"])])
        for action in _COMPILES
    ]
    configs.append(action_config(
        ACTION_NAMES.cpp_link_static_library,
        enabled = True,
        implies = ["archiver_flags", "linker_param_file"],
        tools = [tool(tool = tools["ar"])],
    ))
    headers = [tree.parts["include"] for tree in (toolchain.sysroot, libcxx) if tree]
    return [
        cc_common.create_cc_toolchain_config_info(
            ctx = ctx,
            action_configs = configs,
            compiler = "clang",
            features = _features(toolchain_env(toolchain.llvm, toolchain.sysroot, libcxx)),
            target_cpu = "portable",
            target_libc = "musl",
            target_system_name = "pnacl",
            toolchain_identifier = "pnacl",
        ),
        OutputGroupInfo(
            ar = [tools["ar"]],
            compiler = depset([tools["clang"], tools["clang++"]], transitive = headers + [toolchain.llvm.parts["clang"], toolchain.llvm.parts["headers"]]),
        ),
    ]

_config = rule(
    implementation = _config_impl,
    attrs = {
        "toolchain": attr.label(mandatory = True),
        "tools": attr.label(mandatory = True, cfg = "exec"),
    },
)

def portable_cc_toolchain(name, toolchain):
    """Defines the cc_toolchain.

    Args:
      name: Its name.
      toolchain: The pnacl toolchain whose tools it runs.
    """
    tools, config, ar, compiler, nothing = [name + "_" + part for part in ("tools", "config", "ar", "compiler", "nothing")]
    _tool_names(name = tools, toolchain = toolchain)
    _config(name = config, toolchain = toolchain, tools = tools)
    native.filegroup(name = ar, srcs = [config], output_group = "ar")
    native.filegroup(name = compiler, srcs = [config], output_group = "compiler")
    native.filegroup(name = nothing)
    cc_toolchain(
        name = name,
        all_files = compiler,
        ar_files = ar,
        as_files = compiler,
        compiler_files = compiler,
        dwp_files = nothing,
        linker_files = nothing,
        objcopy_files = nothing,
        strip_files = nothing,
        supports_param_files = True,
        toolchain_config = config,
    )
