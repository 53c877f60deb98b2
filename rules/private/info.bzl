"""Gathers PnaclInfo from a rule's attributes and dependencies, which may be cc_library targets."""

load("@rules_cc//cc:defs.bzl", "CcInfo")
load(":cc_info.bzl", "cc_info", "describe_cc_rule", "pnacl_info")
load(":includes.bzl", "include_folders", "repository_folders")
load(":providers.bzl", "PnaclInfo")

visibility("//rules/...")

_COMPILE_FIELDS = ["defines", "headers", "includes", "quote_includes", "system_includes"]
_LINK_FIELDS = ["libraries", "linkopts", "link_inputs", "libcxx"]

_NO_HEADERS = struct(files = [], folders = [])

# What an attribute takes that names libraries.
LIBRARIES = {"aspects": [describe_cc_rule], "providers": [[PnaclInfo], [CcInfo]]}

INTERFACE_ATTRS = {
    "additional_linker_inputs": attr.label_list(allow_files = True),
    "data": attr.label_list(allow_files = True),
    "defines": attr.string_list(),
    "deps": attr.label_list(**LIBRARIES),
    "includes": attr.string_list(),
    "linkopts": attr.string_list(),
}

def merge(infos = [], only_linked = [], **own):
    """Joins libraries.

    Args:
      infos: A list of PnaclInfo.
      only_linked: More of them, whose headers and macros are left out.
      **own: For any field, a list of values that go first.

    Returns:
      A PnaclInfo.
    """
    return PnaclInfo(**{
        field: depset(
            own.get(field, []),
            transitive = [getattr(info, field) for info in infos + (only_linked if field in _LINK_FIELDS else [])],
            order = "topological" if field == "libraries" else "default",
        )
        for field in _COMPILE_FIELDS + _LINK_FIELDS
    })

def expand(ctx, attribute):
    """Reads a list of flags as the cc_* rules do.

    Args:
      ctx: The rule's context.
      attribute: The name of a list of strings.

    Returns:
      The flags, with $(location) and Make variables expanded, split into words as a shell would.
    """
    named = {
        target.label: target
        for name in ("additional_compiler_inputs", "additional_linker_inputs", "hdrs", "textual_hdrs")
        for target in getattr(ctx.attr, name, [])
    }
    keep_whole = "no_copts_tokenization" in ctx.features and attribute in ("conlyopts", "copts", "cxxopts")
    flags = []
    for flag in getattr(ctx.attr, attribute):
        text = ctx.expand_make_variables(attribute, ctx.expand_location(flag, named.values()), {})
        flags += [text] if keep_whole else ctx.tokenize(text)
    return flags

def private_deps(ctx):
    """Returns the libraries that a rule uses, and whose headers it does not pass on."""
    malloc = getattr(ctx.attr, "malloc", None)
    return getattr(ctx.attr, "implementation_deps", []) + ([malloc] if malloc else [])

def _own_interface(ctx, headers, archive, libcxx):
    linkopts = expand(ctx, "linkopts")
    return merge(
        defines = expand(ctx, "defines"),
        headers = headers.files,
        includes = headers.folders,
        quote_includes = repository_folders(ctx),
        system_includes = [folder for include in expand(ctx, "includes") for folder in include_folders(ctx, include)],
        libraries = [struct(archive = archive, alwayslink = ctx.attr.alwayslink)] if archive else [],
        link_inputs = ([archive] if archive else []) + ctx.files.additional_linker_inputs,
        linkopts = [tuple(linkopts)] if linkopts else [],
        libcxx = [libcxx] if libcxx else [],
    )

def _with_deps(ctx, own):
    return merge([own] + [pnacl_info(ctx, dep) for dep in ctx.attr.deps], [pnacl_info(ctx, dep) for dep in private_deps(ctx)])

def interface(ctx, headers = _NO_HEADERS, libcxx = None):
    """Describes a rule with INTERFACE_ATTRS and all that it depends on, but for its own code.

    Args:
      ctx: The rule's context.
      headers: A struct of its own headers, `files`, and the `folders` for -I that find them.
      libcxx: The C++ library, if its code needs it.

    Returns:
      A PnaclInfo.
    """
    return _with_deps(ctx, _own_interface(ctx, headers, None, libcxx))

def library_providers(ctx, headers, archive, libcxx):
    """Describes a library to those that depend on it.

    Args:
      ctx: The context of a rule with INTERFACE_ATTRS and `alwayslink`.
      headers: As for interface.
      archive: Its own code, if it has any.
      libcxx: As for interface.

    Returns:
      A list of PnaclInfo and CcInfo.
    """
    own = _own_interface(ctx, headers, archive, libcxx)
    whole = _with_deps(ctx, own)
    return [whole, cc_info(ctx, whole, own, ctx.attr.deps + private_deps(ctx))]

def data_runfiles(ctx, targets):
    """Returns the rule's `data` files, and what they and `targets` need at run time."""
    return ctx.runfiles(ctx.files.data).merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.data + targets])
