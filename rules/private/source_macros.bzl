"""The macros of the rules that compile.

A program is two targets. NAME.link compiles and links on the portable platform. NAME stays on the build's
own platform, so that its data, its tools and Bazel's choice of a machine to test on are as for any
other program; it translates and runs the pexe. So it is with a sandboxed library.
"""

load(":archs.bzl", "ALL_ARCHS", "ARCHS", "LIBRARY_ARCHS", "translation_name")
load(":library.bzl", _library = "pnacl_library")
load(":pexe.bzl", "LIBRARY_PEXE_ATTRS", "PEXE_ATTRS", "pnacl_library_pexe", "pnacl_pexe")
load(":program.bzl", _binary = "pnacl_binary", _test = "pnacl_test")
load(":run_settings.bzl", "RUN_ATTRS")
load(":sandboxed.bzl", _sandboxed_library = "pnacl_sandboxed_library")
load(":sources.bzl", "source_dependencies", "strings_in")
load(":wrapper.bzl", "WRAPPER_ATTRS", "pnacl_wrapped_pexe")

visibility("//rules/...")

_PORTABLE = [Label("//rules/platforms:cpu"), Label("//rules/platforms:os")]

def _is_select(value):
    return type(value) == "select"

def pnacl_library(name, **attrs):
    """Compiles C and C++ into an archive of portable bitcode."""
    _library(name = name, **(attrs | source_dependencies(name, attrs)))

def _take_portable_attrs(attrs, pexe_attrs):
    """Removes from a program's attributes those that the portable platform decides, and returns them."""
    names = [key for key in pexe_attrs if key not in RUN_ATTRS]
    if any([_is_select(attrs.get(key)) for key in RUN_ATTRS]):
        names += RUN_ATTRS.keys()  # together, since two of them name files of the third
    taken = {key: attrs.pop(key) for key in names if key in attrs}

    # A plain list may also have constraints for the machine that runs the program.
    constraints = attrs.pop("target_compatible_with", None) or []
    if not _is_select(constraints):
        attrs["target_compatible_with"] = [each for each in constraints if native.package_relative_label(each) not in _PORTABLE]
        constraints = [each for each in constraints if native.package_relative_label(each) in _PORTABLE]
    shared = {key: attrs[key] for key in ("compatible_with", "exec_properties", "features", "testonly", "toolchains") if key in attrs}
    return taken | shared | {"target_compatible_with": constraints}

def _declare_pexe(name, attrs, pexe_rule, pexe_attrs, **more):
    """Declares the target that links a program's pexe, and returns its name."""
    own = _take_portable_attrs(attrs, pexe_attrs) | more
    if "srcs" in pexe_attrs:
        own |= source_dependencies(name, own)
    tags = depset((attrs.get("tags") or []) + ["manual"]).to_list()
    pexe_rule(name = name + ".link", tags = tags, visibility = ["//visibility:private"], **own)
    return name + ".link"

def translations(name, attrs, kind):
    """Names the nexes or modules that get labels. `:*` builds them all, and not every program translates for an ISA beyond ARCHS."""
    archs = attrs.get("archs") or []
    possible = ALL_ARCHS if kind == "nexe" else LIBRARY_ARCHS
    return [translation_name(name, arch, kind) for arch in possible if arch in ARCHS or arch in strings_in(archs)]

def _declare_program(program_rule, name, attrs, **pexe_options):
    if attrs.get("cc_target") == None:
        attrs.pop("cc_target", None)
        pexe = _declare_pexe(name, attrs, pnacl_pexe, PEXE_ATTRS, **pexe_options)
    else:
        for key in attrs:
            if key in PEXE_ATTRS and key not in WRAPPER_ATTRS:
                fail("%s has both cc_target and %s. Give %s to the cc_binary or cc_test itself." % (name, key, key))
        pexe = _declare_pexe(name, attrs, pnacl_wrapped_pexe, WRAPPER_ATTRS)
    program_rule(name = name, pexe = pexe, outs = [name + ".pexe"] + translations(name, attrs, "nexe"), **attrs)

def pnacl_binary(name, **attrs):
    """Builds a program into a pexe, and a nexe for each ISA in `archs`."""
    _declare_program(_binary, name, attrs)

def pnacl_test(name, **attrs):
    """Builds a program, and runs it as a test on each ISA in `archs`."""
    report_srcs = select({Label(":coverage_of_tests"): True, "//conditions:default": False})
    _declare_program(_test, name, {"testonly": True} | attrs, report_srcs = report_srcs)

def pnacl_sandboxed_library(name, **attrs):
    """Builds a library pexe, which native programs call through its bindings."""
    pexe = _declare_pexe(name, attrs, pnacl_library_pexe, LIBRARY_PEXE_ATTRS)
    _sandboxed_library(name = name, pexe = pexe, outs = [name + ".pexe"] + translations(name, attrs, "module"), **attrs)
