"""As much of sh_binary as Bazel's test machinery needs."""

def _sh_binary_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = script, target_file = ctx.files.srcs[0], is_executable = True)
    return [DefaultInfo(executable = script)]

sh_binary = rule(implementation = _sh_binary_impl, attrs = {"srcs": attr.label_list(allow_files = True)}, executable = True)
