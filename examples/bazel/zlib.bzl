"""zlib's unmodified source."""

load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")

def zlib_source(name = "zlib_source"):
    http_archive(
        name = name,
        build_file = Label("//:zlib.BUILD"),
        sha256 = "71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1",
        strip_prefix = "zlib-1.2.13.dfsg",
        # Debian's archive, which --distdir finds by this name. scripts/setup downloads it.
        urls = ["file:///zlib_1.2.13.dfsg.orig.tar.bz2"],
    )

zlib = module_extension(implementation = lambda _ctx: zlib_source())
