"""A bundle, and the targets that run, test, sign, check and export it."""

load(":actions.bzl", "TOOLCHAIN_TYPE")
load(":archs.bzl", "HOST_ATTRS", "resolve_archs")
load(":bundle.bzl", _bundle = "pnacl_bundle")
load(":command.bzl", "command_script")
load(":providers.bzl", "PnaclBundleInfo")

visibility("//rules/...")

_MODE = "//command_line_option:compilation_mode"
_STAMP = "//command_line_option:stamp"

def _to_release_impl(settings, attr):
    return {_MODE: "opt", _STAMP: settings[_STAMP] or getattr(attr, "stamps", False)}

# A forgotten `-c opt` or `--stamp` must not put a lesser release in the place of a signed one.
_to_release = transition(implementation = _to_release_impl, inputs = [_STAMP], outputs = [_MODE, _STAMP])

_BUNDLE_ATTRS = {"bundle": attr.label(mandatory = True, providers = [PnaclBundleInfo], cfg = _to_release)}
_RELEASE_ATTRS = _BUNDLE_ATTRS | {"stamps": attr.bool()}

def _command_impl(ctx):
    bundle = ctx.attr.bundle[0]
    debug = bundle[OutputGroupInfo].debug.to_list() if ctx.attr.retranslates else []
    args = ctx.attr.command + (["--debug-dir"] if debug else [])
    return command_script(ctx, args, debug + [bundle[PnaclBundleInfo].archive], llvm = ctx.attr.retranslates)

_command = rule(
    implementation = _command_impl,
    attrs = _RELEASE_ATTRS | {"command": attr.string_list(), "retranslates": attr.bool()},
    executable = True,
    toolchains = [TOOLCHAIN_TYPE],
)

def _part_impl(ctx):
    folders = ctx.attr.bundle[0][OutputGroupInfo][ctx.attr.group].to_list()
    if not folders:
        fail("%s: the bundle keeps no debug information. Set its split_debug." % ctx.label)

    # The bundle may be in another configuration, and so not under bazel-bin.
    link = ctx.actions.declare_directory(ctx.label.name)
    ctx.actions.symlink(output = link, target_file = folders[0])
    return [DefaultInfo(files = depset([link]))]

_part = rule(implementation = _part_impl, attrs = _RELEASE_ATTRS | {"group": attr.string()})

def _test_impl(ctx):
    args = ["release", "test"]
    args += ["--arch=" + ",".join(resolve_archs(ctx))] if ctx.attr.archs else []
    args += ["--program=" + ctx.attr.program] if ctx.attr.program else []
    args += ["--verify-only"] if ctx.attr.verify_only else []
    args += ["--expected-output"] if ctx.attr.expected_output else []
    return command_script(ctx, args, ctx.files.expected_output + [ctx.attr.bundle[0][PnaclBundleInfo].archive], qemu = not ctx.attr.verify_only)

pnacl_bundle_test = rule(
    implementation = _test_impl,
    doc = "Verifies a bundle's archive, and runs a program from it on each ISA as a user would.",
    attrs = HOST_ATTRS | _BUNDLE_ATTRS | {
        "archs": attr.string_list(),
        "expected_output": attr.label(allow_single_file = True),
        "program": attr.string(),
        "verify_only": attr.bool(),
    },
    test = True,
    toolchains = [TOOLCHAIN_TYPE],
)

def pnacl_bundle(name, binary, format = "tar.gz", stamp = -1, **attrs):
    """Bundles programs and sandboxed libraries, as a folder and as an archive, and adds the targets NAME.*.

    Args:
      name: The target's name.
      binary: The main program or library.
      format: "tar.gz" or "zip".
      stamp: Whether to replace each {KEY} in the version: 1, 0, or -1 to follow --stamp.
      **attrs: See docs/bazel-releases.md.
    """
    version = attrs.get("version") or ""
    stamps = stamp == -1 and (type(version) != "string" or "{" in version)
    if stamp == -1:
        native.config_setting(name = name + ".stamping", values = {"stamp": "1"}, visibility = ["//visibility:private"])
        stamp = select({":%s.stamping" % name: 1, "//conditions:default": 0})
    _bundle(name = name, binary = binary, format = format, stamp = stamp, **attrs)

    shared = {key: attrs[key] for key in ("compatible_with", "target_compatible_with", "visibility") if key in attrs} | {"bundle": name, "tags": ["manual"]}
    pnacl_bundle_test(name = name + ".test", verify_only = True, size = "small", **shared)
    shared["testonly"] = attrs.get("testonly")

    # Signing is no build action, so that no key enters a cache.
    signed = "%s-signed.%s" % (name.rpartition("/")[2], format)
    allowed = ["--allow-secret-key=" + path for path in attrs.get("allow_secret_keys") or []]
    _command(name = name + ".sign", command = ["sign", "-o", signed] + allowed, stamps = stamps, **shared)
    _command(name = name + ".verify", command = ["release", "verify", "--signed=" + signed], retranslates = True, stamps = stamps, **shared)
    _command(name = name + ".export", command = ["export"] + allowed + (["--zip"] if format == "zip" else []), stamps = stamps, **shared)
    _command(name = name + ".inspect", command = ["inspect"], **shared)
    _command(name = name + ".run", command = ["release", "run"], **shared)
    for group in ("archives", "debug", "oci"):
        _part(name = name + "." + group, group = group, stamps = stamps, **shared)
