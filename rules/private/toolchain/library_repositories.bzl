"""The repositories of the sysroot and of libc++: a pinned source archive, or a prebuilt folder."""

# A test keeps these equal to the driver's own pins. In a --distdir, Bazel looks for both `file` and the URL's name.
_MUSL = [struct(
    file = "musl_1.2.6.orig.tar.gz",
    sha256 = "d585fd3b613c66151fc3249e8ed44f77020cb5e6c1e635a616d3f9f82460512a",
    urls = ["https://musl.libc.org/releases/musl-1.2.6.tar.gz"],
)]

# Debian packs these two differently, and only --distdir can serve its files.
_SIMDE = [
    struct(
        file = "simde_0.8.2.orig.tar.xz",
        sha256 = "f2bae058deef71f59420def3e754e09c0b2b73adede3f23908823fe98a7b2641",
        urls = ["file:///simde_0.8.2.orig.tar.xz"],
    ),
    struct(
        file = "v0.8.2.tar.gz",
        sha256 = "ed2a3268658f2f2a9b5367628a85ccd4cf9516460ed8604eed369653d49b25fb",
        urls = ["https://github.com/simd-everywhere/simde/archive/refs/tags/v0.8.2.tar.gz"],
    ),
]

_LLVM = [
    struct(
        file = "llvm-toolchain-22_22.1.8.orig.tar.xz",
        sha256 = "b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe",
        urls = ["file:///llvm-toolchain-22_22.1.8.orig.tar.xz"],
    ),
    struct(
        file = "llvm-project-22.1.8.src.tar.xz",
        sha256 = "922f1817a0df7b1489272d18134ee0087a8b068828f87ac63b9861b1a9965888",
        urls = ["https://github.com/llvm/llvm-project/releases/download/llvmorg-22.1.8/llvm-project-22.1.8.src.tar.xz"],
    ),
]

_LIBRARIES = {
    "libcxx": struct(sources = [_LLVM], attrs = {
        "mnemonic": "PnaclLibcxx",
        "output_flag": "--libcxx-output",
        "parts": ["include", "lib"],
        "sysroot": str(Label("@pnacl_sysroot//:tree")),
        "title": "libc++",
    }),
    "sysroot": struct(sources = [_MUSL, _SIMDE], attrs = {
        "mnemonic": "PnaclSysroot",
        "output_flag": "--output",
        "parts": ["include", "lib", "runtime", "share"],
        "title": "libc",
    }),
}

_BUILT = """load({bzl}, "library_tree")

library_tree(name = "tree", sources = {sources}, visibility = ["//visibility:public"], {attrs})
"""

_PREBUILT = """load({bzl}, "source_tree")

source_tree(name = "tree", parts = {{part: glob([part + "/**"]) for part in {parts}}})
"""

def user_path(ctx, path):
    """Returns a path that the user gave, which may be relative to the workspace."""
    return ctx.path(path) if path.startswith("/") else ctx.workspace_root.get_child(path)

def prebuilt_build_file(library):
    """Returns the BUILD file for a folder that `pnacl setup` wrote."""
    return _PREBUILT.format(bzl = repr(str(Label(":tree.bzl"))), parts = _LIBRARIES[library].attrs["parts"])

def _download_any(ctx, archives):
    for archive in archives[:-1]:
        if ctx.download(archive.urls, archive.file, sha256 = archive.sha256, allow_fail = True).success:
            return archive.file
    ctx.download(archives[-1].urls, archives[-1].file, sha256 = archives[-1].sha256)
    return archives[-1].file

def _library_repository_impl(ctx):
    library = _LIBRARIES[ctx.attr.library]
    if ctx.attr.prebuilt:
        for part in library.attrs["parts"]:
            folder = user_path(ctx, ctx.attr.prebuilt).get_child(part)
            if not folder.exists:
                fail("%s_path: %s is missing. `pnacl setup %s DIR` writes the folder." % (ctx.attr.library, folder, library.attrs["output_flag"]))

            # A link would dangle in Bazel's sandbox if the folder is under /tmp.
            ctx.watch_tree(folder)
            copy = ctx.execute(["cp", "-RL", folder, part])
            if copy.return_code:
                fail(copy.stderr)
        ctx.file("BUILD.bazel", prebuilt_build_file(ctx.attr.library))
        return
    sources = [_download_any(ctx, archives) for archives in library.sources]
    attrs = ", ".join(["%s = %r" % item for item in library.attrs.items()])
    ctx.file("BUILD.bazel", _BUILT.format(bzl = repr(str(Label(":libraries.bzl"))), sources = sources, attrs = attrs))

library_repository = repository_rule(
    implementation = _library_repository_impl,
    attrs = {
        "library": attr.string(mandatory = True, values = _LIBRARIES.keys()),
        "prebuilt": attr.string(),
    },
)
