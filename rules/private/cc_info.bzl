"""Converts between PnaclInfo and CcInfo, so that either kind of library can depend on the other."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")
load("//rules/private/toolchain:tree.bzl", "TreeInfo")
load(":actions.bzl", "CXX_LIBRARY_FLAGS", "TOOLCHAIN_TYPE")
load(":providers.bzl", "PnaclInfo")

visibility("//rules/...")

CXX_EXTENSIONS = ["cc", "cpp", "cxx", "c++", "C"]

LibcxxInfo = provider("The cc_toolchain's libc++.", fields = {"trees": "A list of it, which is empty if it has none."})

def _supply_libcxx_impl(_target, ctx):
    return [LibcxxInfo(trees = [ctx.attr._libcxx[TreeInfo]] if TreeInfo in ctx.attr._libcxx else [])]

# Our own rules do not advertise CcInfo. That keeps this aspect off them, and a C program from fetching libc++.
supply_libcxx = aspect(
    implementation = _supply_libcxx_impl,
    attrs = {"_libcxx": attr.label(default = "@pnacl_toolchains//impl:cc_libcxx", cfg = "exec")},
    provides = [LibcxxInfo],
    required_providers = [CcInfo],
    toolchains = [TOOLCHAIN_TYPE],
)

_CcRuleInfo = provider("What CcInfo does not say of a target.", fields = ["is_program", "libcxx"])

def _may_have_cxx(rule):
    if rule.kind not in ("cc_import", "cc_library"):
        return True
    return any([
        file.extension in CXX_EXTENSIONS or (file.is_directory and file.extension not in ("c", "h"))
        for file in getattr(rule.files, "srcs", [])
    ] + [flag in CXX_LIBRARY_FLAGS for flag in rule.attr.linkopts])

def _describe_impl(target, ctx):
    if PnaclInfo in target:
        return [_CcRuleInfo(is_program = False, libcxx = target[PnaclInfo].libcxx)]
    deps = getattr(ctx.rule.attr, "deps", []) + getattr(ctx.rule.attr, "implementation_deps", [])
    own = target[LibcxxInfo].trees if LibcxxInfo in target and _may_have_cxx(ctx.rule) else []
    if not own and LibcxxInfo in target and any([file.extension in CXX_EXTENSIONS for file in getattr(ctx.rule.files, "srcs", [])]):
        fail("%s has C++ sources. Remove cc_library_cxx = False from the options of the pnacl toolchain." % target.label)
    return [_CcRuleInfo(
        is_program = ctx.rule.kind in ("cc_binary", "cc_test"),
        libcxx = depset(own, transitive = [dep[_CcRuleInfo].libcxx for dep in deps if _CcRuleInfo in dep]),
    )]

describe_cc_rule = aspect(implementation = _describe_impl, attr_aspects = ["deps", "implementation_deps"], requires = [supply_libcxx])

def is_cc_program(dep):
    return _CcRuleInfo in dep and dep[_CcRuleInfo].is_program

def pnacl_info(ctx, dep):
    """Describes a dependency of either kind.

    Args:
      ctx: The context of the rule that depends on it.
      dep: A target with PnaclInfo or CcInfo.

    Returns:
      A PnaclInfo.
    """
    if PnaclInfo in dep:
        return dep[PnaclInfo]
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
        libcxx = dep[_CcRuleInfo].libcxx,
    )

def _linker_input(ctx, owner, info):
    return cc_common.create_linker_input(
        owner = owner,
        libraries = depset([
            cc_common.create_library_to_link(actions = ctx.actions, static_library = library.archive, alwayslink = library.alwayslink)
            for library in info.libraries.to_list()
        ]),
        user_link_flags = [flag for flags in info.linkopts.to_list() for flag in flags],
        additional_inputs = info.link_inputs,
    )

def cc_info(ctx, whole, own, deps):
    """Describes a library to the cc_* rules.

    Args:
      ctx: The rule's context.
      whole: The PnaclInfo that it gives its dependents.
      own: A PnaclInfo of the library alone.
      deps: All that it links.

    Returns:
      A CcInfo.
    """
    linker_inputs = [
        dep[CcInfo].linking_context.linker_inputs if CcInfo in dep else depset([_linker_input(ctx, dep.label, dep[PnaclInfo])])
        for dep in deps
    ]
    return CcInfo(
        compilation_context = cc_common.create_compilation_context(
            defines = whole.defines,
            headers = whole.headers,
            includes = whole.includes,
            quote_includes = whole.quote_includes,
            system_includes = whole.system_includes,
        ),
        linking_context = cc_common.create_linking_context(
            linker_inputs = depset([_linker_input(ctx, ctx.label, own)], transitive = linker_inputs, order = "topological"),
        ),
    )
