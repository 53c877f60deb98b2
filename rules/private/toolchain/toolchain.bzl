"""The toolchain that the pnacl_* rules use."""

load(":cc_toolchain.bzl", "portable_cc_toolchain")
load(":probe_toolchain.bzl", "probe_cc_toolchain")
load(":tree.bzl", "TreeInfo")

def _toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(
        coverage_libcxx = ctx.attr.coverage_libcxx[TreeInfo] if ctx.attr.coverage_libcxx else None,
        driver = ctx.executable._driver,
        llvm = ctx.attr._llvm[TreeInfo],
        qemu = ctx.attr._qemu[TreeInfo],
        sysroot = ctx.attr._sysroot[TreeInfo],
    )]

# All of it is in the exec configuration, so libc is built once whatever the platform and mode.
_pnacl_toolchain = rule(
    implementation = _toolchain_impl,
    attrs = {
        "coverage_libcxx": attr.label(cfg = "exec", doc = "The profiling library lies beside libc++."),
        "_driver": attr.label(default = "@pnacl_driver//:driver", allow_files = True, executable = True, cfg = "exec"),
        "_llvm": attr.label(default = "@pnacl_llvm//:tree", cfg = "exec"),
        "_qemu": attr.label(default = "@pnacl_qemu//:tree", cfg = "exec"),
        "_sysroot": attr.label(default = "@pnacl_sysroot//:tree", cfg = "exec"),
    },
)

def define_toolchains(name, cc_name, cc_library_cxx):
    """Defines the toolchain, and a cc_toolchain that uses the same tools.

    Args:
      name: The toolchain's name.
      cc_name: The cc_toolchain's name.
      cc_library_cxx: Whether the latter compiles C++.
    """
    libcxx = Label("@pnacl_libcxx//:tree")
    _pnacl_toolchain(name = name, coverage_libcxx = select({Label("//rules/private:coverage"): libcxx, "//conditions:default": None}))

    native.filegroup(name = "no_libcxx")
    native.alias(name = "cc_libcxx", actual = libcxx if cc_library_cxx else "no_libcxx", visibility = ["//visibility:public"])
    portable_cc_toolchain(name = cc_name + "_portable", toolchain = name, libcxx = "cc_libcxx")
    probe_cc_toolchain(name = cc_name + "_probe")
    native.alias(name = cc_name, actual = select({Label("//rules/private:probing"): cc_name + "_probe", "//conditions:default": cc_name + "_portable"}))
