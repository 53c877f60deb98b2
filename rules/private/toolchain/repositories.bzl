"""Declares the toolchain's repositories, for the module extension and for WORKSPACE alike."""

load(":library_repositories.bzl", "library_repository")
load(":llvm_repository.bzl", "llvm_repository")
load(":tool_repositories.bzl", "driver_repository", "qemu_repository")

OPTIONS = {
    "cc_library_cxx": attr.bool(doc = "Lets cc_library targets hold C++. Then they all wait for libc++."),
    "driver": attr.label(doc = "A prebuilt driver, or @rules_pnacl//cmd/pnacl to have rules_go build it."),
    "libcxx_path": attr.string(doc = "A prebuilt libc++."),
    "llvm_path": attr.string(doc = "The folder that holds bin/clang."),
    "llvm_sha256": attr.string(),
    "llvm_strip_prefix": attr.string(),
    "llvm_urls": attr.string_list(doc = "Where an archive of LLVM is."),
    "sysroot_path": attr.string(doc = "A prebuilt sysroot."),
}

# Bazel loads this for every build, so it names the toolchains without depending on them.
_HUB = """toolchain(
    name = "pnacl",
    exec_compatible_with = {host},
    toolchain = "//impl:pnacl",
    toolchain_type = {toolchain_type},
)

toolchain(
    name = "cc",
    exec_compatible_with = {host},
    target_compatible_with = [{portable}],
    toolchain = "//impl:cc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
"""

_IMPL = """load({bzl}, "define_toolchains")

define_toolchains(name = "pnacl", cc_name = "cc", cc_library_cxx = {cxx})
"""

def _hub_impl(ctx):
    cpu = {"amd64": "x86_64"}.get(ctx.os.arch, ctx.os.arch)
    ctx.file("BUILD.bazel", _HUB.format(
        host = [str(Label("@platforms//os:linux")), str(Label("@platforms//cpu:" + cpu))],
        portable = repr(str(Label("//rules/platforms:os"))),
        toolchain_type = repr(str(Label("//rules:toolchain_type"))),
    ))
    ctx.file("impl/BUILD.bazel", _IMPL.format(bzl = repr(str(Label(":toolchain.bzl"))), cxx = ctx.attr.cc_library_cxx))

_hub = repository_rule(implementation = _hub_impl, attrs = {"cc_library_cxx": attr.bool()})

# buildifier: disable=unnamed-macro
# buildifier: disable=function-docstring-args
def declare_repositories(
        cc_library_cxx = False,
        driver = None,
        libcxx_path = "",
        llvm_path = "",
        llvm_sha256 = "",
        llvm_strip_prefix = "",
        llvm_urls = [],
        sysroot_path = ""):
    """Declares the repositories, from OPTIONS. Nothing is fetched until a target needs it."""
    _hub(name = "pnacl_toolchains", cc_library_cxx = cc_library_cxx)
    driver_repository(name = "pnacl_driver", driver = driver)
    llvm_repository(name = "pnacl_llvm", path = llvm_path, urls = llvm_urls, sha256 = llvm_sha256, strip_prefix = llvm_strip_prefix)
    library_repository(name = "pnacl_sysroot", library = "sysroot", prebuilt = sysroot_path)
    library_repository(name = "pnacl_libcxx", library = "libcxx", prebuilt = libcxx_path)
    qemu_repository(name = "pnacl_qemu")
