"""Finds out what --per_file_copt says about each source.

Bazel 7 tells that only to its own C++ rules. So a cc_library that is never built takes the same sources, on a platform
whose toolchain puts nothing else on a command line, and an aspect reads its actions.
"""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":transitions.bzl", "to_probe", "without_native_flags")

visibility("//rules/...")

_FlagsInfo = provider("What --per_file_copt adds.", fields = {"by_source": "A dict from a short_path to its flags."})

def _read_impl(target, ctx):
    commands = [action.argv for action in target.actions if action.mnemonic == "CppCompile" and action.argv]
    by_path = {command[1]: command[2:] for command in commands if len(command) > 2}
    return [_FlagsInfo(by_source = {file.short_path: by_path[file.path] for file in ctx.rule.files.srcs if file.path in by_path})]

_read = aspect(implementation = _read_impl)

PROBE_ATTR = attr.label(cfg = to_probe, aspects = [_read])

def declare_probe(name, files, others, **attrs):
    """Declares the cc_library.

    Args:
      name: Its name.
      files: Labels that a cc_library accepts in srcs.
      others: Labels that it may refuse, for having no C in them.
      **attrs: For any rule.
    """
    attrs |= {"tags": ["manual"], "visibility": ["//visibility:private"]}
    if others:
        native.filegroup(name = name + ".srcs", srcs = others + [Label(":empty.h")], **attrs)
    cc_library(name = name, srcs = files + ([name + ".srcs"] if others else []), linkstatic = True, **attrs)

def per_file_copts(ctx, source, other_flags):
    """Returns the flags for one source of a rule whose attribute `probe` is PROBE_ATTR."""
    flags = [flag for probe in ctx.attr.probe or [] for flag in probe[_FlagsInfo].by_source.get(source.short_path, [])]
    return without_native_flags(flags, other_flags)
