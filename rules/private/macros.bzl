"""The rules that are more than one target.

A program is two. NAME.pexe compiles and links on the portable platform. NAME stays on the build's
own platform, so that its data, its tools and Bazel's choice of a machine to test on are as for any
other program; it translates and runs the pexe. So it is with a sandboxed library.
"""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":import.bzl", _archive = "pnacl_import")
load(":library.bzl", "LIBRARY_PEXE_ATTRS", "PEXE_ATTRS", "pnacl_library_pexe", "pnacl_pexe")
load(":program.bzl", _binary = "pnacl_binary", _test = "pnacl_test")
load(":sandboxed.bzl", "pnacl_cc_files", _go_bindings = "pnacl_go_bindings", _sandboxed_library = "pnacl_sandboxed_library")

visibility("//rules/...")

def _declare(program_rule, name, attrs, pexe_rule = pnacl_pexe, pexe_attrs = PEXE_ATTRS):
    link_attrs = {key: attrs.pop(key) for key in pexe_attrs if key in attrs and key != "data"}
    shared = {key: attrs[key] for key in ("testonly", "toolchains", "exec_properties") if key in attrs}
    tags = depset((attrs.get("tags") or []) + ["manual"]).to_list()
    pexe_rule(name = name + ".pexe", tags = tags, visibility = ["//visibility:private"], **(link_attrs | shared))
    program_rule(name = name, pexe = name + ".pexe", **attrs)

def pnacl_binary(name, **attrs):
    """Builds a program into a pexe, and a nexe for each ISA in `archs`."""
    _declare(_binary, name, attrs)

def pnacl_test(name, **attrs):
    """Builds a program, and runs it as a test on each ISA in `archs`."""
    _declare(_test, name, {"testonly": True} | attrs)

def pnacl_sandboxed_library(name, **attrs):
    """Builds a library pexe, which native programs call through its bindings."""
    _declare(_sandboxed_library, name, attrs, pnacl_library_pexe, LIBRARY_PEXE_ATTRS)

def _part_attrs(attrs):
    """Returns what a macro's other targets share with the one that the user named."""
    return {key: attrs[key] for key in ("compatible_with", "target_compatible_with", "testonly", "visibility") if key in attrs} | {"tags": ["manual"]}

def pnacl_cc_bindings(name, library, package = None, **attrs):
    """Makes a cc_library that calls a sandboxed library, for the target platform's CPU.

    Args:
      name: The target's name.
      library: A pnacl_sandboxed_library.
      package: The prefix of the C names.
      **attrs: For the cc_library.
    """
    files, shared = name + ".files", _part_attrs(attrs)
    pnacl_cc_files(name = files, library = library, package = package, **shared)
    for group in ("hdrs", "srcs"):
        native.filegroup(name = name + "." + group, srcs = [files], output_group = group, **shared)
    linkopts = (attrs.pop("linkopts", None) or []) + ["-pthread"]
    cc_library(name = name, srcs = [name + ".srcs"], hdrs = [name + ".hdrs"], includes = [files], linkopts = linkopts, linkstatic = True, **attrs)

def pnacl_go_bindings(name, **attrs):
    """Writes the Go package of a sandboxed library: NAME is a go_library's srcs, and NAME.embedsrcs is its embedsrcs."""
    _go_bindings(name = name, **attrs)
    native.filegroup(name = name + ".embedsrcs", srcs = [name], output_group = "embedsrcs", **_part_attrs(attrs))

def pnacl_import(name, archive = None, pexe = None, library_pexe = None, **attrs):
    """Takes a prebuilt archive as a library, or a prebuilt pexe as a binary or a sandboxed library.

    Args:
      name: The target's name.
      archive: An archive of portable bitcode.
      pexe: A portable executable.
      library_pexe: What `pnacl cc --library` links.
      **attrs: What a library or a binary has, but for sources.
    """
    if len([file for file in (archive, pexe, library_pexe) if file != None]) != 1:
        fail("pnacl_import %s: give one of `archive`, `pexe` and `library_pexe`" % name)
    if pexe != None:
        _binary(name = name, pexe = pexe, **attrs)
    elif library_pexe != None:
        _sandboxed_library(name = name, pexe = library_pexe, **attrs)
    else:
        _archive(name = name, archive = archive, **attrs)
