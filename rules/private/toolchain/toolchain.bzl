"""The toolchain that the pnacl_* rules use."""

load(":cc_toolchain.bzl", "portable_cc_toolchain")
load(":tree.bzl", "TreeInfo")

def _toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(
        cc_library_libcxx = ctx.attr.cc_library_libcxx[TreeInfo] if ctx.attr.cc_library_libcxx else None,
        driver = ctx.executable._driver,
        llvm = ctx.attr._llvm[TreeInfo],
        qemu = ctx.attr._qemu[TreeInfo],
        sysroot = ctx.attr._sysroot[TreeInfo],
    )]

# All of it is in the exec configuration, so libc is built once whatever the platform and mode.
_pnacl_toolchain = rule(
    implementation = _toolchain_impl,
    attrs = {
        "cc_library_libcxx": attr.label(cfg = "exec"),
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
    _pnacl_toolchain(name = name, cc_library_libcxx = Label("@pnacl_libcxx//:tree") if cc_library_cxx else None)
    portable_cc_toolchain(name = cc_name, toolchain = name)
