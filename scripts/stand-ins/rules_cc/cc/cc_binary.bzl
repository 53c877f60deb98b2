"""Where newer releases of rules_cc keep cc_binary."""

load(":defs.bzl", _cc_binary = "cc_binary")

cc_binary = _cc_binary
