"""A bundle, and the targets that sign and check it."""

load(":bundle.bzl", _bundle = "pnacl_bundle")
load(":command.bzl", "driver_command")

visibility("//rules/...")

def pnacl_bundle(name, binary, format = "tar.gz", **attrs):
    """Bundles programs and sandboxed libraries, as a folder and as an archive, and adds NAME.sign, NAME.verify and NAME.inspect.

    Args:
      name: The target's name.
      binary: The main program or library.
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
