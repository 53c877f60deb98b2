"""Bazel 9 has no C++ rules of its own. Their targets, and those that depend on them, are skipped."""

CcInfo = provider("Never provided.", fields = [])

cc_common = struct()

def _skipped(name, visibility = None, **_attrs):
    native.filegroup(name = name, target_compatible_with = [Label("@platforms//:incompatible")], visibility = visibility)

cc_binary = _skipped
cc_import = _skipped
cc_library = _skipped
cc_test = _skipped
cc_toolchain = _skipped
