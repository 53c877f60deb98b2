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
