"""Declares the toolchain's repositories, for the module extension and for WORKSPACE alike."""

load(":library_repositories.bzl", "library_repository")
load(":llvm_repository.bzl", "llvm_repository")
load(":npm_repository.bzl", "npm_repository")
load(":release.bzl", "SDK_SHA256", "SDK_URLS")
load(":sdk_repository.bzl", "SDK_CPUS", "host_cpu", "sdk_arch", "sdk_part", "sdk_repository")
load(":tool_repositories.bzl", "driver_repository", "qemu_repository")

OPTIONS = {
    "cc_library_cxx": attr.bool(default = True, doc = "If False, cc_library targets hold only C, and do not wait for libc++."),
    "driver": attr.label(doc = "A prebuilt driver, or @rules_pnacl_go//cmd/pnacl to have rules_go build it."),
    "libcxx_path": attr.string(doc = "A prebuilt libc++."),
    "llvm_path": attr.string(doc = "The folder that holds bin/clang."),
    "llvm_sha256": attr.string(),
    "llvm_strip_prefix": attr.string(),
    "llvm_urls": attr.string_list(doc = "Where an archive of LLVM is."),
    "sdk_sha256": attr.string_dict(doc = "The hash of the SDK for each CPU."),
    "sdk_urls": attr.string_list(doc = "Where the SDK is. {arch} stands for the CPU."),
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
    cpu = SDK_CPUS[sdk_arch(ctx, ctx.attr.sdk_archs)] if ctx.attr.sdk_archs else host_cpu(ctx)
    ctx.file("BUILD.bazel", _HUB.format(
        host = [str(Label("@platforms//os:linux")), str(Label("@platforms//cpu:" + cpu))],
        portable = repr(str(Label("//rules/platforms:os"))),
        toolchain_type = repr(str(Label("//rules:toolchain_type"))),
    ))
    ctx.file("impl/BUILD.bazel", _IMPL.format(bzl = repr(str(Label(":toolchain.bzl"))), cxx = ctx.attr.cc_library_cxx))

_hub = repository_rule(implementation = _hub_impl, attrs = dict(cc_library_cxx = attr.bool(), sdk_archs = attr.string_list()))

def _check_sdk(urls, sha256):
    example = 'sdk_sha256 = {"x86-64": "HASH"}'
    if urls and not sha256:
        fail("sdk_urls needs a hash, or the build would depend on whatever the server sends. Add " + example)
    if sha256 and not urls:
        fail("sdk_sha256 needs sdk_urls")
    if type(sha256) != "dict" or [arch for arch in sha256 if arch not in SDK_CPUS or len(sha256[arch]) != 64]:
        fail("sdk_sha256 must give 64 hexadecimal digits for x86-64, arm64 or both, as in " + example)

# buildifier: disable=unnamed-macro
# buildifier: disable=function-docstring-args
def declare_repositories(
        cc_library_cxx = True,
        driver = None,
        libcxx_path = "",
        llvm_path = "",
        llvm_sha256 = "",
        llvm_strip_prefix = "",
        llvm_urls = [],
        sdk_sha256 = {},
        sdk_urls = [],
        sysroot_path = ""):
    """Declares the repositories, from OPTIONS. Nothing is fetched until a target needs it."""
    sdk_urls, sdk_sha256 = sdk_urls or SDK_URLS, sdk_sha256 or SDK_SHA256
    _check_sdk(sdk_urls, sdk_sha256)
    _hub(name = "pnacl_toolchains", cc_library_cxx = cc_library_cxx, sdk_archs = sdk_sha256.keys())
    if sdk_urls:
        sdk_repository(name = "pnacl_sdk", urls = sdk_urls, sha256 = sdk_sha256)
        sdk_part(name = "pnacl_qemu", actual = "//qemu:tree")
        sdk_part(name = "pnacl_npm", target = "archives", actual = "//npm:archives")
    else:
        npm_repository(name = "pnacl_npm")
        qemu_repository(name = "pnacl_qemu")

    # A part's own option wins over the SDK.
    if sdk_urls and not driver:
        sdk_part(name = "pnacl_driver", target = "driver", actual = "//:bin/pnacl")
    else:
        driver_repository(name = "pnacl_driver", driver = driver)
    if sdk_urls and not llvm_path and not llvm_urls:
        sdk_part(name = "pnacl_llvm", actual = "//llvm:tree")
    else:
        llvm_repository(name = "pnacl_llvm", path = llvm_path, urls = llvm_urls, sha256 = llvm_sha256, strip_prefix = llvm_strip_prefix)
    for library, path in [("libcxx", libcxx_path), ("sysroot", sysroot_path)]:
        if sdk_urls and not path:
            sdk_part(name = "pnacl_" + library, actual = "//%s:tree" % library)
        else:
            library_repository(name = "pnacl_" + library, library = library, prebuilt = path)
