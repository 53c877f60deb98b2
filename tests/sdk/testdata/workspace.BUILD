load("@rules_cc//cc:defs.bzl", "cc_binary")
load("@rules_pnacl//rules:defs.bzl", "PNACL_ARCHS", "pnacl_binary", "pnacl_bundle", "pnacl_cc_bindings", "pnacl_go_bindings", "pnacl_library", "pnacl_sandboxed_library", "pnacl_test")

pnacl_binary(
    name = "hello",
    srcs = ["hello.c"],
)

pnacl_bundle(
    name = "release",
    binary = ":hello",
    split_debug = True,
)

pnacl_test(
    name = "words_test",
    srcs = ["words.cc"],
    archs = PNACL_ARCHS,
    same_output = True,
)

pnacl_test(
    name = "vectors_test",
    srcs = ["vectors.c"],
    copts = [
        "-msimd128",
        "-msse2",
        "-mfpu=neon",
    ],
)

cc_binary(
    name = "words_cc",
    srcs = ["words.cc"],
    tags = ["manual"],
)

pnacl_binary(
    name = "words",
    cc_target = ":words_cc",
)

pnacl_test(
    name = "sanitized_test",
    srcs = ["hello.c"],
    features = ["asan"],
)

pnacl_sandboxed_library(
    name = "sum",
    srcs = ["sum.c"],
    exports = ["add"],
)

pnacl_cc_bindings(
    name = "sum_cc",
    library = ":sum",
    tags = ["manual"],  # its cc_library needs a native compiler
)

filegroup(
    name = "bindings",
    srcs = [":sum_cc.files"],
)

pnacl_go_bindings(
    name = "sum_go",
    library = ":sum",
)

pnacl_library(
    name = "reads_undeclared",
    srcs = ["sum.c"],
    copts = ["-include/etc/hosts"],
    tags = ["manual"],
)
