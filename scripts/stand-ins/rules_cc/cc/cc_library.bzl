"""Where newer releases of rules_cc keep cc_library."""

load(":defs.bzl", _cc_library = "cc_library")

cc_library = _cc_library
