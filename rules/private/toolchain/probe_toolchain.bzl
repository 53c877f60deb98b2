"""A cc_toolchain without tools, whose command lines hold only a source and the user's flags for it. See per_file_copts.bzl."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:cc_toolchain_config_lib.bzl", "action_config", "feature", "flag_group", "flag_set", "tool")
load("@rules_cc//cc:defs.bzl", "cc_common", "cc_toolchain")

def _config_impl(ctx):
    tools = [tool(path = "never-run")]
    flags = flag_set(flag_groups = [
        flag_group(flags = ["%{source_file}"]),
        flag_group(flags = ["%{user_compile_flags}"], iterate_over = "user_compile_flags"),
    ])
    others = [ACTION_NAMES.assemble, ACTION_NAMES.preprocess_assemble, ACTION_NAMES.cpp_link_static_library]
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        action_configs = [action_config(name, enabled = True, tools = tools, flag_sets = [flags]) for name in (ACTION_NAMES.c_compile, ACTION_NAMES.cpp_compile)] +
                         [action_config(name, enabled = True, tools = tools) for name in others],
        compiler = "clang",
        features = [feature(name = "no_legacy_features"), feature(name = "supports_pic"), feature(name = "pic", enabled = True)],
        target_cpu = "portable",
        target_libc = "musl",
        target_system_name = "pnacl",
        toolchain_identifier = "pnacl_probe",
    )

_config = rule(implementation = _config_impl)

def probe_cc_toolchain(name):
    _config(name = name + "_config")
    native.filegroup(name = name + "_nothing")
    files = {kind + "_files": name + "_nothing" for kind in ("all", "compiler", "dwp", "linker", "objcopy", "strip")}
    cc_toolchain(name = name, toolchain_config = name + "_config", **files)
