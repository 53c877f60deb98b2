"""The repository of the SDK: one archive with the driver, LLVM, the libraries and qemu. It runs no program of the host."""

load(":library_repositories.bzl", "prebuilt_build_file")
load(":llvm_repository.bzl", "LLVM_BUILD_FILE")
load(":npm_repository.bzl", "NPM_BUILD_FILE")
load(":release.bzl", "VERSION")
load(":tool_repositories.bzl", "QEMU_BUILD_FILE")

# The CPU in an SDK's name, and Bazel's name for it.
SDK_CPUS = {"arm64": "aarch64", "x86-64": "x86_64"}

def host_cpu(ctx):
    """Returns the name in @platforms//cpu of the machine that Bazel runs on."""
    return {"amd64": "x86_64"}.get(ctx.os.arch, ctx.os.arch)

def sdk_arch(ctx, archs):
    """Chooses the SDK for this machine's CPU, or else the first, which only remote execution can run."""
    return ([arch for arch in archs if SDK_CPUS[arch] == host_cpu(ctx)] + archs)[0]

def _sdk_repository_impl(ctx):
    arch = sdk_arch(ctx, ctx.attr.sha256.keys())
    ctx.download_and_extract(
        [url.replace("{arch}", arch) for url in ctx.attr.urls],
        sha256 = ctx.attr.sha256[arch],
        stripPrefix = "pnacl-sdk-%s-%s" % (VERSION, arch),
    )
    ctx.file("BUILD.bazel", 'exports_files(["bin/pnacl"])\n')
    ctx.file("llvm/BUILD.bazel", LLVM_BUILD_FILE)
    ctx.file("npm/BUILD.bazel", NPM_BUILD_FILE)
    ctx.file("qemu/BUILD.bazel", QEMU_BUILD_FILE)
    for library in ["libcxx", "sysroot"]:
        ctx.file(library + "/BUILD.bazel", prebuilt_build_file(library))

sdk_repository = repository_rule(
    implementation = _sdk_repository_impl,
    attrs = {
        "sha256": attr.string_dict(mandatory = True),
        "urls": attr.string_list(mandatory = True),
    },
)

def _sdk_part_impl(ctx):
    ctx.file("BUILD.bazel", "alias(name = %r, actual = %r, visibility = [\"//visibility:public\"])\n" % (ctx.attr.target, "@pnacl_sdk" + ctx.attr.actual))

# Stands in for the repository that would otherwise find or build that part.
sdk_part = repository_rule(
    implementation = _sdk_part_impl,
    attrs = {
        "actual": attr.string(mandatory = True),
        "target": attr.string(default = "tree"),
    },
)
