"""What a program is started with, where the portable platform has a say: in a select(), or in a wrapped cc_binary."""

load(":transitions.bzl", "to_host")

visibility("//rules/...")

RunSettingsInfo = provider("Goes with a pexe.", fields = ["args", "env", "env_inherit"])

RUN_ATTRS = {
    "args": attr.string_list(),
    "data": attr.label_list(allow_files = True, cfg = to_host),
    "env": attr.string_dict(),
}

def _expand(ctx, attribute, text, targets):
    # At run time, a file's location is its place in the runfiles.
    text = text.replace("$(location ", "$(rootpath ").replace("$(locations ", "$(rootpaths ")
    return ctx.expand_make_variables(attribute, ctx.expand_location(text, {target.label: target for target in targets}.values()), {})

def expand_args(ctx, args, targets):
    return [word for text in args for word in ctx.tokenize(_expand(ctx, "args", text, targets))]

def expand_env(ctx, env, targets):
    return {name: _expand(ctx, "env", value, targets) for name, value in env.items()}

def run_settings(ctx, wrapped = RunSettingsInfo(args = [], env = {}, env_inherit = [])):
    """Reads RUN_ATTRS, and adds them to those of a wrapped target."""
    return RunSettingsInfo(
        args = wrapped.args + expand_args(ctx, ctx.attr.args, ctx.attr.data),
        env = wrapped.env | expand_env(ctx, ctx.attr.env, ctx.attr.data),
        env_inherit = wrapped.env_inherit,
    )
