"""Works out the folders in which headers are found, as cc_library does."""

visibility("//rules/...")

def _split(ctx, attribute, path):
    """Returns the names in a path from the repository's top."""
    parts = []
    for part in [part for part in path.split("/") if part not in ("", ".")]:
        if part == ".." and not parts:
            fail("%s: %s leads outside the repository. Make that folder a dependency instead." % (ctx.label, attribute))
        parts = parts[:-1] if part == ".." else parts + [part]
    return parts

def _from_top(ctx, parts):
    return ([ctx.label.workspace_root] if ctx.label.workspace_root else []) + parts

def repository_folders(ctx, parts = []):
    """Returns a folder of the rule's repository, among the sources and among the generated files."""
    return ["/".join(_from_top(ctx, parts)) or ".", "/".join([ctx.bin_dir.path] + _from_top(ctx, parts))]

def include_folders(ctx, include):
    """Returns the folders for an entry of `includes`."""
    if include.startswith("/"):
        fail("%s: includes has \"%s\", which is outside the repository. Make it a dependency instead." % (ctx.label, include))
    return repository_folders(ctx, _split(ctx, "\"%s\" in includes" % include, ctx.label.package + "/" + include))

def public_headers(ctx):
    """Gives `hdrs` and `textual_hdrs` the names that strip_include_prefix and include_prefix ask for.

    Args:
      ctx: The context of a library.

    Returns:
      A struct of the `files`, by their old and new names, and the `folders` for -I.
    """
    files = ctx.files.hdrs + ctx.files.textual_hdrs
    strip, prefix = ctx.attr.strip_include_prefix, ctx.attr.include_prefix
    if not files or not (strip or prefix):
        return struct(files = files, folders = [])
    if prefix.startswith("/") or ".." in prefix.split("/"):
        fail("%s: include_prefix is \"%s\". Give a relative path without \"..\"." % (ctx.label, prefix))
    stripped = _split(ctx, "strip_include_prefix", strip if strip.startswith("/") else ctx.label.package + "/" + strip)
    folder = _split(ctx, "name", "_virtual_includes/" + ctx.label.name)
    textual = {file: None for file in ctx.files.textual_hdrs}

    links = []
    for file in depset(files).to_list():
        parts = file.short_path.split("/")
        parts = parts[2:] if parts[0] == ".." else parts
        if parts[:len(stripped)] == stripped:
            declare = ctx.actions.declare_directory if file.is_directory else ctx.actions.declare_file
            links.append(declare("/".join(folder + _split(ctx, "include_prefix", prefix) + parts[len(stripped):])))
            ctx.actions.symlink(output = links[-1], target_file = file)
        elif file not in textual:
            fail("%s: the header %s is not under \"%s\", the folder that strip_include_prefix names." % (ctx.label, file.short_path, "/".join(stripped)))
    return struct(files = files + links, folders = repository_folders(ctx, _split(ctx, "name", ctx.label.package) + folder)[1:])
