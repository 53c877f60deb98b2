"""The macros for bindings and imports."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":import.bzl", _archive = "pnacl_import")
load(":program.bzl", _binary = "pnacl_binary")
load(":sandboxed.bzl", "pnacl_cc_files", _go_bindings = "pnacl_go_bindings", _sandboxed_library = "pnacl_sandboxed_library")
load(":source_macros.bzl", "translations")

visibility("//rules/...")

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
        _binary(name = name, pexe = pexe, outs = translations(name, attrs, "nexe"), **attrs)
    elif library_pexe != None:
        _sandboxed_library(name = name, pexe = library_pexe, outs = translations(name, attrs, "module"), **attrs)
    else:
        _archive(name = name, archive = archive, **attrs)
