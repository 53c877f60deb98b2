"""The rules that are more than one target.

A program is two. NAME.pexe compiles and links on the portable platform. NAME stays on the build's
own platform, so that its data, its tools and Bazel's choice of a machine to test on are as for any
other program; it translates and runs the pexe.
"""

load(":bundle.bzl", _bundle = "pnacl_bundle")
load(":command.bzl", "driver_command")
load(":import.bzl", _archive = "pnacl_import")
load(":library.bzl", "PEXE_ATTRS", "pnacl_pexe")
load(":program.bzl", _binary = "pnacl_binary", _test = "pnacl_test")

visibility("//rules/...")

def _declare(program_rule, name, attrs):
    link_attrs = {key: attrs.pop(key) for key in PEXE_ATTRS if key in attrs and key != "data"}
    shared = {key: attrs[key] for key in ("testonly", "toolchains", "exec_properties") if key in attrs}
    tags = depset((attrs.get("tags") or []) + ["manual"]).to_list()
    pnacl_pexe(name = name + ".pexe", tags = tags, visibility = ["//visibility:private"], **(link_attrs | shared))
    program_rule(name = name, pexe = name + ".pexe", **attrs)

def pnacl_binary(name, **attrs):
    """Builds a program into a pexe, and a nexe for each ISA in `archs`."""
    _declare(_binary, name, attrs)

def pnacl_test(name, **attrs):
    """Builds a program, and runs it as a test on each ISA in `archs`."""
    _declare(_test, name, {"testonly": True} | attrs)

def pnacl_import(name, archive = None, pexe = None, **attrs):
    """Takes a prebuilt archive as a library, or a prebuilt pexe as a binary.

    Args:
      name: The target's name.
      archive: An archive of portable bitcode.
      pexe: A portable executable.
      **attrs: What a library or a binary has, but for sources.
    """
    if (archive == None) == (pexe == None):
        fail("pnacl_import %s: give either `archive` or `pexe`" % name)
    if pexe != None:
        _binary(name = name, pexe = pexe, **attrs)
    else:
        _archive(name = name, archive = archive, **attrs)

def pnacl_bundle(name, binary, format = "tar.gz", **attrs):
    """Bundles programs, as a folder and as an archive, and adds NAME.sign, NAME.verify and NAME.inspect.

    Args:
      name: The target's name.
      binary: The main program.
      format: "tar.gz" or "zip".
      **attrs: See docs/bazel.md.
    """
    _bundle(name = name, binary = binary, format = format, **attrs)

    # Signing is no build action, so that no key enters a cache.
    signed = "%s-signed.%s" % (name.rpartition("/")[2], format)
    allowed = ["--allow-secret-key=" + path for path in attrs.get("allow_secret_keys") or []]
    for command in (["sign", "-o", signed] + allowed, ["verify"], ["inspect"]):
        driver_command(
            name = name + "." + command[0],
            bundle = name,
            command = command,
            tags = ["manual"],
            testonly = attrs.get("testonly"),
            visibility = attrs.get("visibility"),
        )
