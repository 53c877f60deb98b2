"""A rule whose output is a folder, as a code generator's is."""

def _folder_impl(ctx):
    folder = ctx.actions.declare_directory(ctx.label.name)
    ctx.actions.run_shell(
        outputs = [folder],
        arguments = [word for name, text in ctx.attr.files.items() for word in (folder.path + "/" + name, text)],
        command = 'while [ $# -gt 0 ]; do mkdir -p "${1%/*}"; echo "$2" >"$1"; shift 2; done',
    )
    return [DefaultInfo(files = depset([folder]))]

folder = rule(implementation = _folder_impl, attrs = {"files": attr.string_dict()})
