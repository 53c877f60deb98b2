"""Bazel 9 has no C++ rules of its own. Their targets, and those that depend on them, are skipped."""

CcInfo = provider("Only the pnacl_* rules give it, and nothing reads it.", fields = ["compilation_context", "linking_context"])

cc_common = struct(
    create_compilation_context = struct,
    create_library_to_link = lambda **_: None,
    create_linker_input = lambda owner, **_: owner,
    create_linking_context = struct,
)

def _skipped(name, visibility = None, **_attrs):
    # The pnacl_* rules depend on a cc_library that is never built, to learn of --per_file_copt. Here they learn nothing.
    constraints = [] if name.endswith(".flags") else [Label("@platforms//:incompatible")]
    native.filegroup(name = name, target_compatible_with = constraints, visibility = visibility)

cc_binary = _skipped
cc_import = _skipped
cc_library = _skipped
cc_test = _skipped
cc_toolchain = _skipped
