"""The repositories of the sysroot and of libc++: a pinned source archive, or a prebuilt folder."""

# A test keeps these equal to the driver's own pins. In a --distdir, Bazel looks for both `file` and the URL's name.
_MUSL = [struct(
    file = "musl_1.2.6.orig.tar.gz",
    sha256 = "d585fd3b613c66151fc3249e8ed44f77020cb5e6c1e635a616d3f9f82460512a",
    urls = ["https://musl.libc.org/releases/musl-1.2.6.tar.gz"],
)]

_LLVM = [
    # Debian packs it differently, and only --distdir can serve that.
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
    "libcxx": struct(archives = _LLVM, attrs = {
        "mnemonic": "PnaclLibcxx",
        "output_flag": "--libcxx-output",
        "parts": ["include", "lib"],
        "sysroot": str(Label("@pnacl_sysroot//:tree")),
        "title": "libc++",
    }),
    "sysroot": struct(archives = _MUSL, attrs = {
        "mnemonic": "PnaclSysroot",
        "output_flag": "--output",
        "parts": ["include", "lib", "runtime", "share"],
        "title": "libc",
    }),
}

_BUILT = """load({bzl}, "library_tree")

library_tree(name = "tree", source = {source}, visibility = ["//visibility:public"], {attrs})
"""

_PREBUILT = """load({bzl}, "source_tree")

source_tree(name = "tree", parts = {{part: glob([part + "/**"]) for part in {parts}}})
"""

def user_path(ctx, path):
    """Returns a path that the user gave, which may be relative to the workspace."""
    return ctx.path(path) if path.startswith("/") else ctx.workspace_root.get_child(path)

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
        ctx.file("BUILD.bazel", _PREBUILT.format(bzl = repr(str(Label(":tree.bzl"))), parts = library.attrs["parts"]))
        return
    for archive in library.archives:
        if ctx.download(archive.urls, archive.file, sha256 = archive.sha256, allow_fail = archive != library.archives[-1]).success:
            attrs = ", ".join(["%s = %r" % item for item in library.attrs.items()])
            ctx.file("BUILD.bazel", _BUILT.format(bzl = repr(str(Label(":libraries.bzl"))), source = repr(archive.file), attrs = attrs))
            return

library_repository = repository_rule(
    implementation = _library_repository_impl,
    attrs = {
        "library": attr.string(mandatory = True, values = _LIBRARIES.keys()),
        "prebuilt": attr.string(),
    },
)
