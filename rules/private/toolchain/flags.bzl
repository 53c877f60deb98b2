"""What the rules and the cc_toolchain both pass to the driver."""

# Nothing about the day or the folder reaches an object.
COMPILE_FLAGS = [
    "-no-canonical-prefixes",
    "-ffile-compilation-dir=.",
    "-Wno-builtin-macro-redefined",
    "-D__DATE__=\"redacted\"",
    "-D__TIME__=\"redacted\"",
    "-D__TIMESTAMP__=\"redacted\"",
]

# For each --compilation_mode: the compiler's flags, and the level for linking and translating.
MODES = {
    "dbg": struct(compile = ["-O0", "-g"], opt_level = 0),
    "fastbuild": struct(compile = ["-O0"], opt_level = 0),
    "opt": struct(compile = ["-O2", "-DNDEBUG"], opt_level = 2),
}

def _sanitizer(name):
    # A report names lines, and fails the test.
    return struct(compile = ["-fsanitize=" + name, "-fno-sanitize-recover=all", "-g"], link = ["-fsanitize=" + name])

# What --features and the attribute `features` turn on, by the names that Bazel's own toolchains use.
# The driver refuses tsan and msan, so that no test seems to have passed under them.
FEATURES = {
    "asan": _sanitizer("address"),
    "lsan": _sanitizer("leak"),
    "msan": _sanitizer("memory"),
    "treat_warnings_as_errors": struct(compile = ["-Werror"], link = ["-Wl,--fatal-warnings"]),
    "tsan": _sanitizer("thread"),
    "ubsan": _sanitizer("undefined"),
}

def gcov_flags(notes):
    """Returns the flags that count an object's lines. A test finds the counts by the path of `notes`, the .gcno file."""
    return ["--coverage", "-Xclang", "-coverage-notes-file=" + notes, "-Xclang", "-coverage-data-file=/coverage/%s.gcda" % notes]

def toolchain_env(llvm, sysroot = None, libcxx = None, root = "root"):
    """Tells the driver where its inputs are, so that it looks in no PATH, home folder or cache.

    Args:
      llvm: A TreeInfo.
      sysroot: A TreeInfo, or None.
      libcxx: A TreeInfo, or None.
      root: The field of TreeInfo to use.

    Returns:
      The whole environment.
    """
    trees = {"PNACL_LIBCXX": libcxx, "PNACL_LLVM": llvm, "PNACL_SYSROOT": sysroot}
    return {name: getattr(tree, root) for name, tree in trees.items() if tree}
