"""Rules that build C and C++ into portable executables. docs/bazel.md describes them."""

load("//rules/private:archs.bzl", _ARCHS = "ARCHS")
load("//rules/private:compile_commands.bzl", _pnacl_compile_commands = "pnacl_compile_commands")
load(
    "//rules/private:macros.bzl",
    _pnacl_cc_bindings = "pnacl_cc_bindings",
    _pnacl_go_bindings = "pnacl_go_bindings",
    _pnacl_import = "pnacl_import",
)
load(
    "//rules/private:providers.bzl",
    _PnaclBinaryInfo = "PnaclBinaryInfo",
    _PnaclBundleInfo = "PnaclBundleInfo",
    _PnaclInfo = "PnaclInfo",
    _PnaclSandboxedLibraryInfo = "PnaclSandboxedLibraryInfo",
)
load("//rules/private:release.bzl", _pnacl_bundle = "pnacl_bundle", _pnacl_bundle_test = "pnacl_bundle_test")
load(
    "//rules/private:source_macros.bzl",
    _pnacl_binary = "pnacl_binary",
    _pnacl_library = "pnacl_library",
    _pnacl_sandboxed_library = "pnacl_sandboxed_library",
    _pnacl_test = "pnacl_test",
)

pnacl_binary = _pnacl_binary
pnacl_bundle = _pnacl_bundle
pnacl_bundle_test = _pnacl_bundle_test
pnacl_cc_bindings = _pnacl_cc_bindings
pnacl_compile_commands = _pnacl_compile_commands
pnacl_go_bindings = _pnacl_go_bindings
pnacl_import = _pnacl_import
pnacl_library = _pnacl_library
pnacl_sandboxed_library = _pnacl_sandboxed_library
pnacl_test = _pnacl_test

PnaclBinaryInfo = _PnaclBinaryInfo
PnaclBundleInfo = _PnaclBundleInfo
PnaclInfo = _PnaclInfo
PnaclSandboxedLibraryInfo = _PnaclSandboxedLibraryInfo

PNACL_ARCHS = _ARCHS
