"""The ISAs that a pexe is translated for."""

visibility("//rules/...")

ARCHS = ["x86-32", "x86-64", "arm", "aarch64", "riscv64"]

LIBRARY_ARCHS = ARCHS + ["wasm32"]

ALL_ARCHS = LIBRARY_ARCHS + ["wasm32-threads", "riscv32-ami"]

GOARCHS = {"aarch64": "arm64", "arm": "arm", "riscv64": "riscv64", "x86-32": "386", "x86-64": "amd64"}

# Bazel's name for a CPU, and ours.
_CPUS = {
    "aarch32": "arm",
    "aarch64": "aarch64",
    "armv7": "arm",
    "riscv64": "riscv64",
    "x86_32": "x86-32",
    "x86_64": "x86-64",
}

_MISSPELLINGS = _CPUS | {"amd64": "x86-64", "arm64": "aarch64", "i386": "x86-32", "i686": "x86-32", "k8": "x86-64", "wasm": "wasm32", "x86": "x86-32"}

HOST_ATTRS = {"_cpu_" + cpu: attr.label(default = "@platforms//cpu:" + cpu) for cpu in _CPUS}

def translation_name(name, arch, kind):
    """Names the file of a "nexe" or a "module"."""
    return "%s.%s.%s" % (name, arch, "wasm" if arch.startswith("wasm32") else kind)

def host_arch(ctx):
    """Returns the ISA of the platform that the build is for.

    Args:
      ctx: The context of a rule that has HOST_ATTRS.

    Returns:
      One of ARCHS.
    """
    for cpu, arch in _CPUS.items():
        if ctx.target_platform_has_constraint(getattr(ctx.attr, "_cpu_" + cpu)[platform_common.ConstraintValueInfo]):
            return arch
    fail(("%s is built for a platform whose CPU is none of %s. Leave --platforms alone: the rules choose the portable one " +
          "themselves. A program belongs in the `data` of a binary or test, not of a library.") % (ctx.label, ", ".join(ARCHS)))

def resolve_archs(ctx):
    """Checks the rule's `archs`.

    Args:
      ctx: The context of a rule that has `archs` and HOST_ATTRS.

    Returns:
      The ISAs without repeats, and with "host" replaced.
    """
    if not ctx.attr.archs:
        fail("%s: archs is empty. Name at least one of %s, or \"host\"." % (ctx.label, ", ".join(ALL_ARCHS)))
    for arch in ctx.attr.archs:
        if arch != "host" and arch not in ALL_ARCHS:
            hint = " Did you mean \"%s\"?" % _MISSPELLINGS[arch.lower()] if arch.lower() in _MISSPELLINGS else ""
            fail("%s: archs has \"%s\", which is no ISA.%s Choose from %s and \"host\"." % (ctx.label, arch, hint, ", ".join(ALL_ARCHS)))
    return {host_arch(ctx) if arch == "host" else arch: None for arch in ctx.attr.archs}.keys()
