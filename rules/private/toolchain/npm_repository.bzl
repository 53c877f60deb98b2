"""The repository of the npm packages that a bundle for wasm32 ships. No other target fetches it."""

# A test keeps these equal to the driver's own pins. The driver checks the hashes too.
_PACKAGES = [
    struct(
        file = "bjorn3-browser_wasi_shim-0.4.2.tgz",
        name = "@bjorn3/browser_wasi_shim@0.4.2",
        sha256 = "9c0281520d0e99f027ec7c1c79b4036c0f8168ed9bf98aba19db4737a1333782",
    ),
    struct(
        file = "js-yaml-5.6.2.tgz",
        name = "js-yaml@5.6.2",
        sha256 = "068063ea689ace4d35a6dfdbacfa6750594e71a854e8235656adc022c37a6e2d",
    ),
]

NPM_BUILD_FILE = """filegroup(name = "archives", srcs = %r, visibility = ["//visibility:public"])
""" % [package.file for package in _PACKAGES]

def _npm_repository_impl(ctx):
    for package in _PACKAGES:
        # Only --distdir or the repository cache can serve this URL.
        if ctx.download("file:///" + package.file, package.file, sha256 = package.sha256, allow_fail = True).success:
            continue
        advice = "Put %s in a --distdir, or set the bundle's `web = False`." % package.file
        if not ctx.which("npm"):
            fail("A bundle for wasm32 ships %s, and npm is not in PATH. %s" % (package.name, advice))
        packed = ctx.execute(["npm", "pack", "--ignore-scripts", "--loglevel=error", package.name])
        if packed.return_code:
            fail("npm pack %s failed. %s\n%s" % (package.name, advice, packed.stderr))
    ctx.file("BUILD.bazel", NPM_BUILD_FILE)

npm_repository = repository_rule(implementation = _npm_repository_impl)
