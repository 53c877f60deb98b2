load("@rules_cc//cc:cc_library.bzl", "cc_library")
load("@rules_pnacl//rules:defs.bzl", "pnacl_library")

package(default_visibility = ["//visibility:public"])

exports_files([
    "LICENSE",
    "test/example.c",
    "zlib.h",
])

SOURCES = glob([
    "*.c",
    "*.h",
])

# The two take the same attributes, and either serves as a dependency.
pnacl_library(
    name = "z",
    srcs = SOURCES,
    hdrs = ["zlib.h"],
    copts = ["-Wno-deprecated-non-prototype"],
    defines = ["HAVE_UNISTD_H"],
    includes = ["."],
)

cc_library(
    name = "z_cc",
    srcs = SOURCES,
    hdrs = ["zlib.h"],
    copts = ["-Wno-deprecated-non-prototype"],
    defines = ["HAVE_UNISTD_H"],
    includes = ["."],
)
