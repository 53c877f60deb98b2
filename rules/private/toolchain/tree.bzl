"""A folder of tools or libraries, in parts, so that an action can take only those that it reads."""

TreeInfo = provider(
    doc = "LLVM, the sysroot, libc++ or qemu.",
    fields = {
        "parts": "A dict from a part's name to a depset of Files.",
        "root": "The folder, as an action sees it.",
        "short_root": "The folder, as a short_path.",
    },
)

def _source_tree_impl(ctx):
    parts = {target.label.name.removeprefix("parts/"): target[DefaultInfo].files for target in ctx.attr.parts}
    package = "/" + ctx.label.package if ctx.label.package else ""
    return [
        DefaultInfo(files = depset(transitive = parts.values())),
        TreeInfo(parts = parts, root = ctx.label.workspace_root + package, short_root = "../" + ctx.label.workspace_name + package),
    ]

_source_tree = rule(implementation = _source_tree_impl, attrs = {"parts": attr.label_list()})

def source_tree(name, parts):
    """Describes the folder of this package.

    Args:
      name: The target's name.
      parts: A dict from a part's name to its files.
    """
    for part, files in parts.items():
        native.filegroup(name = "parts/" + part, srcs = files)
    _source_tree(name = name, parts = ["parts/" + part for part in parts], visibility = ["//visibility:public"])
