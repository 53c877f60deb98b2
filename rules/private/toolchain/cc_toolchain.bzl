"""A cc_toolchain for the portable platform, through which an unmodified cc_library becomes bitcode, and a cc_binary a pexe."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:cc_toolchain_config_lib.bzl", "action_config", "env_entry", "env_set", "feature", "flag_group", "flag_set", "tool", "with_feature_set")
load("@rules_cc//cc:defs.bzl", "cc_common", "cc_toolchain")
load(":flags.bzl", "COMPILE_FLAGS", "FEATURES", "MODES", "gcov_flags", "toolchain_env")
load(":tree.bzl", "TreeInfo")

_C_AND_CXX = [ACTION_NAMES.c_compile, ACTION_NAMES.cpp_compile]
_COMPILES = _C_AND_CXX + [ACTION_NAMES.preprocess_assemble, ACTION_NAMES.assemble, ACTION_NAMES.linkstamp_compile]
_LINKS = [ACTION_NAMES.cpp_link_executable, ACTION_NAMES.cpp_link_dynamic_library]

# Bazel defines these.
_LINK_FEATURES = ["linkstamps", "output_execpath_flags", "library_search_directories", "libraries_to_link", "user_link_flags", "linker_param_file", "shared_flag"]

def _flags(actions, flags, with_feature = None, **group):
    conditions = [with_feature_set([with_feature])] if with_feature else []
    return flag_set(actions = actions, flag_groups = [flag_group(flags = flags, **group)], with_features = conditions)

def _env(actions, variables):
    return env_set(actions = actions, env_entries = [env_entry(key, value) for key, value in variables.items()])

def _coverage_features():
    # Bazel sets the variable only for the targets that it instruments. The driver links what counters need.
    formats = {
        "gcc_coverage_map_format": gcov_flags("%{gcov_gcno_file}"),
        "llvm_coverage_map_format": ["-fprofile-instr-generate", "-fcoverage-mapping"],
    }
    return [feature(name = "coverage")] + [
        feature(name = name, flag_sets = [_flags(_C_AND_CXX, flags, expand_if_available = "gcov_gcno_file")])
        for name, flags in formats.items()
    ]

def _features(compile_env, link_env):
    flags = [_flags(_COMPILES, mode.compile, name) for name, mode in MODES.items()] + [_flags(_COMPILES, COMPILE_FLAGS)]
    flags += [_flags(_LINKS, ["-O%d" % mode.opt_level], name) for name, mode in MODES.items()]
    for name, each in FEATURES.items():
        flags += [_flags(_COMPILES, each.compile, name), _flags(_LINKS, each.link, name)]

    # The last three make --force_pic, --fission and --strip do nothing, as for the pnacl_* rules.
    names = MODES.keys() + FEATURES.keys() + ["supports_pic", "per_object_debug_info", "strip_debug_symbols"]
    return [feature(name = name) for name in names] + _coverage_features() + [
        feature(
            # Bazel puts the feature of this name before the user's flags.
            name = "default_compile_flags",
            enabled = True,
            env_sets = [
                _env(_COMPILES, compile_env),
                _env(_LINKS, link_env),
                # Bazel 7 would pass the user's PATH, and so miss a cache that others have filled.
                _env(_COMPILES + _LINKS + [ACTION_NAMES.cpp_link_static_library], {"PATH": "none"}),
            ],
            flag_sets = flags,
        ),
        feature(name = "archive_param_file", enabled = True),
        feature(name = "gcc_quoting_for_param_files", enabled = True),
    ]

def _tool_names_impl(ctx):
    links = [ctx.actions.declare_file("bin/pnacl-" + name) for name in ["clang", "clang++", "ar", "strip"]]
    for link in links:
        ctx.actions.symlink(output = link, target_file = ctx.attr.toolchain[platform_common.ToolchainInfo].driver, is_executable = True)
    return [DefaultInfo(files = depset(links))]

# The driver is whichever tool it is started as.
_tool_names = rule(implementation = _tool_names_impl, attrs = {"toolchain": attr.label(mandatory = True)})

def _config_impl(ctx):
    toolchain = ctx.attr.toolchain[platform_common.ToolchainInfo]
    llvm, sysroot = toolchain.llvm, toolchain.sysroot
    libcxx = ctx.attr.libcxx[TreeInfo] if TreeInfo in ctx.attr.libcxx else None
    linked_libcxx = libcxx or toolchain.coverage_libcxx
    tools = {file.basename.removeprefix("pnacl-"): file for file in ctx.files.tools}
    cxx = "clang++" if libcxx else "clang"

    def config(action, name, **kwargs):
        return action_config(action, enabled = True, tools = [tool(tool = tools[name])], **kwargs)

    configs = [config(action, cxx if action in (ACTION_NAMES.cpp_compile, ACTION_NAMES.linkstamp_compile) else "clang") for action in _COMPILES]
    configs += [config(action, cxx, implies = _LINK_FEATURES) for action in _LINKS]
    configs += [
        config(ACTION_NAMES.cpp_link_static_library, "ar", implies = ["archiver_flags", "linker_param_file"]),
        config(ACTION_NAMES.strip, "strip", flag_sets = [_flags([], ["-S", "-o", "%{output_file}", "%{input_file}"])]),
    ]
    clang = depset([tools["clang"], tools["clang++"]], transitive = [llvm.parts["clang"]])
    return [
        cc_common.create_cc_toolchain_config_info(
            ctx = ctx,
            action_configs = configs,
            compiler = "clang",
            features = _features(toolchain_env(llvm, sysroot, libcxx), toolchain_env(llvm, sysroot, linked_libcxx)),
            target_cpu = "portable",
            target_libc = "musl",
            target_system_name = "pnacl",
            toolchain_identifier = "pnacl",
        ),
        OutputGroupInfo(
            ar = [tools["ar"]],
            compiler = depset(transitive = [clang, llvm.parts["headers"]] + [tree.parts["include"] for tree in (sysroot, libcxx) if tree]),
            linker = depset(transitive = [clang, llvm.parts["opt"]] + [tree.parts["lib"] for tree in (sysroot, linked_libcxx) if tree]),
            strip = [tools["strip"]],
        ),
    ]

_config = rule(
    implementation = _config_impl,
    attrs = {
        "libcxx": attr.label(mandatory = True, cfg = "exec"),
        "toolchain": attr.label(mandatory = True),
        "tools": attr.label(mandatory = True, cfg = "exec"),
    },
)

def portable_cc_toolchain(name, toolchain, libcxx):
    """Defines the cc_toolchain.

    Args:
      name: Its name.
      toolchain: The pnacl toolchain whose tools it runs.
      libcxx: The tree of libc++, or any other target to do without C++.
    """
    _tool_names(name = name + "_tools", toolchain = toolchain)
    _config(name = name + "_config", toolchain = toolchain, tools = name + "_tools", libcxx = libcxx)
    for group in ("ar", "compiler", "linker", "strip"):
        native.filegroup(name = name + "_" + group, srcs = [name + "_config"], output_group = group)
    native.filegroup(name = name + "_all", srcs = [name + "_" + group for group in ("ar", "compiler", "linker")])
    native.filegroup(name = name + "_nothing")
    cc_toolchain(
        name = name,
        all_files = name + "_all",
        ar_files = name + "_ar",
        as_files = name + "_compiler",
        compiler_files = name + "_compiler",
        coverage_files = name + "_nothing",
        dwp_files = name + "_nothing",
        linker_files = name + "_linker",
        objcopy_files = name + "_nothing",
        strip_files = name + "_strip",
        supports_param_files = True,
        toolchain_config = name + "_config",
    )
