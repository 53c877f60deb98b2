"""Gathers PnaclInfo from a rule's attributes and dependencies, which may be cc_library targets."""

load("@rules_cc//cc:defs.bzl", "CcInfo")
load(":actions.bzl", "TOOLCHAIN_TYPE")
load(":providers.bzl", "PnaclInfo")

visibility("//rules/...")

CXX_EXTENSIONS = ["cc", "cpp", "cxx", "c++", "C"]

_FIELDS = ["defines", "headers", "includes", "quote_includes", "system_includes", "libraries", "linkopts", "link_inputs", "libcxx"]

_CxxInfo = provider("Says whether a cc_library compiles C++.", fields = ["users"])

def _find_cxx_impl(target, ctx):
    if PnaclInfo in target:
        return []
    deps = getattr(ctx.rule.attr, "deps", []) + getattr(ctx.rule.attr, "implementation_deps", [])
    sources = [source for source in getattr(ctx.rule.files, "srcs", []) if source.extension in CXX_EXTENSIONS]
    below = [dep[_CxxInfo].users for dep in deps if _CxxInfo in dep]
    return [_CxxInfo(users = depset([target.label] if sources else [], transitive = below))]

# CcInfo does not tell C from C++, and C programs must not wait for libc++.
_find_cxx = aspect(implementation = _find_cxx_impl, attr_aspects = ["deps", "implementation_deps"])

def _portable_impl(_settings, _attr):
    return {"//command_line_option:platforms": str(Label("//rules/platforms:portable"))}

# Every rule that compiles moves itself to this one configuration, so each file is compiled once.
to_portable = transition(implementation = _portable_impl, inputs = [], outputs = ["//command_line_option:platforms"])

INTERFACE_ATTRS = {
    "data": attr.label_list(allow_files = True),
    "defines": attr.string_list(),
    "deps": attr.label_list(providers = [[PnaclInfo], [CcInfo]], aspects = [_find_cxx]),
    "includes": attr.string_list(),
    "linkopts": attr.string_list(),
}

def merge(infos = [], **own):
    """Joins libraries.

    Args:
      infos: A list of PnaclInfo.
      **own: For any field, a list of values that go first.

    Returns:
      A PnaclInfo.
    """
    return PnaclInfo(**{
        field: depset(
            own.get(field, []),
            transitive = [getattr(info, field) for info in infos],
            order = "topological" if field == "libraries" else "default",
        )
        for field in _FIELDS
    })

def expand(ctx, attribute):
    """Reads a list of flags as the cc_* rules do.

    Args:
      ctx: The rule's context.
      attribute: The name of a list of strings.

    Returns:
      The flags, with $(location) and Make variables expanded, split into words as a shell would.
    """
    flags = []
    for flag in getattr(ctx.attr, attribute):
        located = ctx.expand_location(flag, getattr(ctx.attr, "hdrs", []))
        flags += ctx.tokenize(ctx.expand_make_variables(attribute, located, {}))
    return flags

def interface(ctx, headers = [], archive = None, libcxx = None):
    """Describes a rule with INTERFACE_ATTRS to those that depend on it.

    Args:
      ctx: The rule's context.
      headers: Its own headers.
      archive: Its own code, if it has any.
      libcxx: The C++ library, if that code needs it.

    Returns:
      A PnaclInfo.
    """
    linkopts = expand(ctx, "linkopts")
    return merge(
        [dep[PnaclInfo] if PnaclInfo in dep else _from_cc(ctx, dep) for dep in ctx.attr.deps],
        defines = expand(ctx, "defines"),
        headers = headers,
        quote_includes = _source_and_generated(ctx, []),
        system_includes = [folder for include in expand(ctx, "includes") for folder in _include_folders(ctx, include)],
        libraries = [struct(archive = archive, alwayslink = ctx.attr.alwayslink)] if archive else [],
        link_inputs = [archive] if archive else [],
        linkopts = [tuple(linkopts)] if linkopts else [],
        libcxx = [libcxx] if libcxx else [],
    )

def data_runfiles(ctx, targets):
    """Returns the rule's `data` files, and what they and `targets` need at run time."""
    return ctx.runfiles(ctx.files.data).merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.data + targets])

def _include_folders(ctx, include):
    parts = []
    for part in [part for part in (ctx.label.package + "/" + include).split("/") if part not in ("", ".")]:
        if include.startswith("/") or (part == ".." and not parts):
            fail("%s: includes has \"%s\", which is outside the repository. Make it a dependency instead." % (ctx.label, include))
        parts = parts[:-1] if part == ".." else parts + [part]
    return _source_and_generated(ctx, parts)

def _source_and_generated(ctx, parts):
    if ctx.label.workspace_root:
        parts = [ctx.label.workspace_root] + parts
    return ["/".join(parts) or ".", "/".join([ctx.bin_dir.path] + parts)]

def _from_cc(ctx, dep):
    libraries, linkopts, link_inputs = [], [], []
    for linker_input in dep[CcInfo].linking_context.linker_inputs.to_list():
        for library in linker_input.libraries:
            archive = library.static_library or library.pic_static_library
            if not archive:
                fail(("%s depends on %s, a shared library, which a pexe cannot use. " +
                      "Build it from source, in a cc_library or pnacl_library.") % (ctx.label, linker_input.owner))
            libraries.append(struct(archive = archive, alwayslink = library.alwayslink))
            link_inputs.append(archive)
        if linker_input.user_link_flags:
            linkopts.append(tuple(linker_input.user_link_flags))
        link_inputs += linker_input.additional_inputs

    libcxx = ctx.toolchains[TOOLCHAIN_TYPE].cc_library_libcxx
    cxx_users = dep[_CxxInfo].users.to_list()
    if cxx_users and not libcxx:
        fail(("%s depends on %s, a cc_library with C++ sources. Give cc_library targets the C++ headers " +
              "with pnacl.toolchain(cc_library_cxx = True) in MODULE.bazel.") % (ctx.label, cxx_users[0]))

    context = dep[CcInfo].compilation_context
    return PnaclInfo(
        defines = context.defines,
        headers = context.headers,
        includes = context.includes,
        quote_includes = context.quote_includes,
        system_includes = depset(transitive = [context.system_includes, context.external_includes]),
        libraries = depset(libraries, order = "topological"),
        linkopts = depset(linkopts),
        link_inputs = depset(link_inputs),
        libcxx = depset([libcxx] if cxx_users else []),
    )
