"""The repository of LLVM: an archive with a hash, or the host's own. Either way its files are inputs."""

load(":library_repositories.bzl", "user_path")

_MAJOR = "22"

_RELEASE = struct(
    sha256 = "df0e1ecf16caf3489a272a5eea4eec9b0d82878f6477fa309504f918a0006384",
    strip_prefix = "LLVM-22.1.8-Linux-X64",
    urls = ["https://github.com/llvm/llvm-project/releases/download/llvmorg-22.1.8/LLVM-22.1.8-Linux-X64.tar.xz"],
)

# The programs of each part.
_PROGRAMS = {
    "backend": ["llc", "llvm-mc", "ld.lld", "llvm-objcopy"],
    "clang": ["clang"],
    "coverage": ["llvm-cov", "llvm-profdata"],
    "opt": ["opt"],
    "symbolizer": ["llvm-dis", "llvm-objdump", "llvm-symbolizer"],
}

# Every build needs these.
_TOOLS = _PROGRAMS["clang"] + _PROGRAMS["opt"] + _PROGRAMS["backend"]

LLVM_BUILD_FILE = """load({bzl}, "source_tree")

# In the SDK, a file in bin only starts its namesake in lib/programs, and lib holds just what those load.
IS_SDK = glob(["lib/ld.so"], allow_empty = True)

LIBCLANG = glob(["lib/libclang-cpp.so.*"], allow_empty = True)

LIBLLVM = glob(["lib/*.so*"], exclude = LIBCLANG) if IS_SDK else glob(["lib/libLLVM.so.*", "lib/libLLVM-*.so"], allow_empty = True)

PROGRAMS = {programs}

# The rest of clang's 280 headers are for particular CPUs.
HEADERS = glob(
    ["lib/clang/{major}/include/" + name for name in ["std*.h", "__std*.h", "float.h", "__float*.h", "inttypes.h", "iso646.h", "limits.h", "mm_malloc.h", "ptrauth.h", "tgmath.h", "unwind.h", "varargs.h", "wasm_simd128.h"]],
    allow_empty = True,
)

source_tree(
    name = "tree",
    parts = {{"headers": HEADERS}} | {{
        part: glob([folder + name for folder in ["bin/", "lib/programs/"] for name in names], allow_empty = True) +
              LIBLLVM + (LIBCLANG if part == "clang" else [])
        for part, names in PROGRAMS.items()
    }},
)
""".format(bzl = repr(str(Label(":tree.bzl"))), major = _MAJOR, programs = _PROGRAMS)

def _host_prefix(ctx):
    chosen = ctx.attr.path or ctx.getenv("PNACL_LLVM")
    if chosen:
        folder = user_path(ctx, chosen)
        return folder.dirname if folder.basename == "bin" else folder
    debian = ctx.path("/usr/lib/llvm-" + _MAJOR)
    return debian if debian.get_child("bin/clang").exists else None

def _check(ctx, prefix):
    for tool in _TOOLS:
        if not prefix.get_child("bin", tool).exists:
            fail("%s has no bin/%s. On Debian, install clang-%s, lld-%s and llvm-%s; or set llvm_path or llvm_urls in pnacl.toolchain()." %
                 (prefix, tool, _MAJOR, _MAJOR, _MAJOR))
    result = ctx.execute([prefix.get_child("bin/clang"), "-dumpversion"])
    if result.stdout.partition(".")[0] != _MAJOR:
        fail("rules_pnacl needs LLVM %s, but %s/bin/clang says: %s. Set llvm_path or llvm_urls in pnacl.toolchain()." %
             (_MAJOR, prefix, (result.stdout + result.stderr).strip()))

def _link_host(ctx, prefix):
    if prefix.get_child("lib/programs").exists:
        fail("%s is part of an SDK. Name the SDK's archive in sdk_urls instead, which may be a file:// URL." % prefix)
    for names in _PROGRAMS.values():
        for name in names:
            if prefix.get_child("bin", name).exists:
                ctx.symlink(prefix.get_child("bin", name), "bin/" + name)
    ctx.symlink(prefix.get_child("lib/clang", _MAJOR, "include"), "lib/clang/%s/include" % _MAJOR)

    # The tools are thin: nearly all of their code, and so of the actions' keys, is in these libraries.
    for line in ctx.execute(["ldd", prefix.get_child("bin/clang")]).stdout.splitlines():
        name, _, place = line.strip().partition(" => ")
        if name.startswith(("libLLVM", "libclang-cpp")):
            ctx.symlink(place.rpartition(" (")[0], "lib/" + name)

def _llvm_repository_impl(ctx):
    if ctx.attr.urls and not ctx.attr.sha256:
        fail("llvm_urls needs llvm_sha256, or the build would depend on whatever the server sends")
    prefix = None if ctx.attr.urls else _host_prefix(ctx)
    if prefix:
        _check(ctx, prefix)
        _link_host(ctx, prefix)
    else:
        if not ctx.attr.urls and ctx.os.arch != "amd64":
            fail("LLVM %s is not installed. Set llvm_path or llvm_urls in pnacl.toolchain()." % _MAJOR)
        archive = ctx.attr if ctx.attr.urls else _RELEASE
        ctx.download_and_extract(archive.urls, sha256 = archive.sha256, stripPrefix = archive.strip_prefix)
        _check(ctx, ctx.path("."))
    ctx.file("BUILD.bazel", LLVM_BUILD_FILE)

llvm_repository = repository_rule(
    implementation = _llvm_repository_impl,
    attrs = {
        "path": attr.string(),
        "sha256": attr.string(),
        "strip_prefix": attr.string(),
        "urls": attr.string_list(),
    },
    configure = True,
)
