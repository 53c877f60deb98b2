"""Moves targets between the build's own platform and the portable one.

No transition here sets a Starlark flag. That would reach the exec configuration too, and build libc twice.
"""

visibility("//rules/...")

_PLATFORMS = "//command_line_option:platforms"
_HOST_PLATFORM = "//command_line_option:host_platform"
_COVERAGE = "//command_line_option:collect_code_coverage"
_COPTS = ["//command_line_option:" + name for name in ("copt", "conlyopt", "cxxopt")]
_FLAG_LISTS = _COPTS + ["//command_line_option:linkopt"]

_NATIVE_PREFIXES = ("-m", "--target=", "--sysroot=", "--gcc-toolchain=", "--gcc-install-dir=", "-stdlib=", "-Wa,-m")
_NATIVE_PAIRS = ("-target", "--sysroot")
_PORTABLE_PREFIXES = ("-mllvm", "-msimd128", "-mno-simd128", "-mrelaxed-simd", "-mms-bitfields", "-mno-ms-bitfields")

# With -msimd128, these choose the intrinsics of a CPU for every ISA.
_INTRINSICS_PREFIXES = ("-msse", "-mssse3", "-mavx2", "-mno-sse", "-mno-avx", "-mfpu=neon")

def without_native_flags(flags, others = []):
    """Drops the flags that choose a CPU or a native toolchain. On Bazel's command line, they are meant for the other targets.

    Args:
      flags: A list of a compiler's flags.
      others: More flags of the same command.

    Returns:
      The rest of `flags`.
    """
    has_simd = "-msimd128" in flags + others
    kept = []
    for before, flag in zip([""] + flags, flags):
        is_portable = flag.startswith(_PORTABLE_PREFIXES) or (has_simd and (flag == "-mavx" or flag.startswith(_INTRINSICS_PREFIXES)))
        is_native = (flag.startswith(_NATIVE_PREFIXES) and not is_portable) or flag in _NATIVE_PAIRS or before in _NATIVE_PAIRS
        if before in ("-mllvm", "-Xclang", "-Xlinker") or not is_native:
            kept.append(flag)
    return kept

def _portable_impl(settings, _attr):
    flags = {name: without_native_flags(settings[name], settings[_COPTS[0]]) for name in _FLAG_LISTS}
    return flags | {_PLATFORMS: str(Label("//rules/platforms:portable"))}

# Every rule that compiles moves itself to this one configuration, so each file is compiled once.
to_portable = transition(implementation = _portable_impl, inputs = _FLAG_LISTS, outputs = _FLAG_LISTS + [_PLATFORMS])

def _uncounted_impl(settings, attr):
    return _portable_impl(settings, attr) | {_COVERAGE: False}

# A sandboxed library has no folder for its counts.
to_portable_without_coverage = transition(implementation = _uncounted_impl, inputs = _FLAG_LISTS, outputs = _FLAG_LISTS + [_PLATFORMS, _COVERAGE])

def _host_impl(settings, _attr):
    return {_PLATFORMS: str(settings[_HOST_PLATFORM])}

to_host = transition(implementation = _host_impl, inputs = [_HOST_PLATFORM], outputs = [_PLATFORMS])

def _probe_impl(_settings, _attr):
    return {name: [] for name in _COPTS} | {_PLATFORMS: str(Label(":probe"))}

to_probe = transition(implementation = _probe_impl, inputs = [], outputs = _COPTS + [_PLATFORMS])
