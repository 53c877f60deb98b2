"""Takes the pexe of an unmodified cc_binary or cc_test, which the portable cc_toolchain links."""

load("@rules_cc//cc:defs.bzl", "CcInfo")
load(":info.bzl", "data_runfiles")
load(":pexe.bzl", "SECRET_ATTR", "declare_pexe", "secret_flags")
load(":run_settings.bzl", "RUN_ATTRS", "RunSettingsInfo", "expand_args", "expand_env", "run_settings")
load(":transitions.bzl", "to_portable")

visibility("//rules/...")

def _read_settings_impl(_target, ctx):
    attrs = ctx.rule.attr
    named = [target for name in ("data", "deps", "srcs") for target in getattr(attrs, name, [])]
    return [RunSettingsInfo(
        args = expand_args(ctx, attrs.args, named),
        env = expand_env(ctx, getattr(attrs, "env", {}), named),
        env_inherit = getattr(attrs, "env_inherit", []),
    )]

_read_settings = aspect(implementation = _read_settings_impl)

_FEATURES = "//command_line_option:features"
_LINKOPT = "//command_line_option:linkopt"

def _with_options_impl(settings, attr):
    return {_FEATURES: settings[_FEATURES] + attr.features, _LINKOPT: settings[_LINKOPT] + secret_flags(attr.secret)}

# The wrapper compiles nothing, so its own options are for the wrapped target and all that is below.
_with_options = transition(implementation = _with_options_impl, inputs = [_FEATURES, _LINKOPT], outputs = [_FEATURES, _LINKOPT])

def _wrapped_pexe_impl(ctx):
    target = ctx.attr.cc_target[0]
    pexe = declare_pexe(ctx)
    ctx.actions.symlink(output = pexe, target_file = ctx.executable.cc_target)

    # Its runfiles hold the program itself, which is no data.
    theirs = target[DefaultInfo].default_runfiles
    files = [file for file in theirs.files.to_list() if file != ctx.executable.cc_target]
    data = ctx.runfiles(files, symlinks = theirs.symlinks, root_symlinks = theirs.root_symlinks).merge(data_runfiles(ctx, []))
    return [
        DefaultInfo(files = depset([pexe]), runfiles = data),
        run_settings(ctx, target[RunSettingsInfo]),
        coverage_common.instrumented_files_info(ctx, dependency_attributes = ["cc_target", "data"]),
    ]

WRAPPER_ATTRS = RUN_ATTRS | {
    "cc_target": attr.label(mandatory = True, executable = True, providers = [CcInfo], aspects = [_read_settings], cfg = _with_options),
    "secret": SECRET_ATTR,
}

pnacl_wrapped_pexe = rule(implementation = _wrapped_pexe_impl, attrs = WRAPPER_ATTRS, cfg = to_portable)
