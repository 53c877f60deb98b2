"""Where newer releases of rules_cc keep cc_test."""

load(":defs.bzl", _cc_test = "cc_test")

cc_test = _cc_test
