"""The repositories of the driver and of qemu."""

DRIVER_GO_FOLDERS = ["archive", "cmd", "driver", "host", "internal", "linker", "toolchain", "translator"]

# Whatever the user's own Go settings are, one Go release gives one binary, and so one cache key.
_GO_ENV = {
    "CGO_ENABLED": "0",
    "GOAMD64": "v1",
    "GOARM64": "v8.0",
    "GOEXPERIMENT": "",
    "GOFLAGS": "-mod=readonly",
    "GOOS": "linux",
    "GOWORK": "off",
}

def _go_build(ctx):
    go = ctx.which("go")
    if not go:
        fail("rules_pnacl builds its driver with Go, which is not in PATH. Install Go, or name the SDK with pnacl.toolchain(sdk_urls = ..., sdk_sha256 = ...).")
    module = ctx.path(Label("//:go.mod")).dirname
    ctx.watch(module.get_child("go.mod"))
    for folder in DRIVER_GO_FOLDERS:
        ctx.watch_tree(module.get_child(folder))
    ctx.report_progress("Building the pnacl driver")
    result = ctx.execute(
        [go, "build", "-trimpath", "-buildvcs=false", "-o", ctx.path("pnacl"), "./cmd/pnacl"],
        environment = _GO_ENV | {"GOARCH": {"aarch64": "arm64"}.get(ctx.os.arch, ctx.os.arch)},
        timeout = 3600,
        working_directory = str(module),
    )
    if result.return_code:
        fail("go build of the pnacl driver failed:\n" + result.stderr)

def _driver_repository_impl(ctx):
    if not ctx.attr.driver:
        _go_build(ctx)
    actual = str(ctx.attr.driver) if ctx.attr.driver else ":pnacl"
    ctx.file("BUILD.bazel", "alias(name = \"driver\", actual = %r, visibility = [\"//visibility:public\"])\n" % actual)

driver_repository = repository_rule(implementation = _driver_repository_impl, attrs = {"driver": attr.label()})

QEMU_BUILD_FILE = """load({bzl}, "source_tree")

source_tree(name = "tree", parts = {{"bin": glob(["bin/*", "lib/**"], allow_empty = True)}})
""".format(bzl = repr(str(Label(":tree.bzl"))))

def _qemu_repository_impl(ctx):
    for cpu in ["i386", "x86_64", "arm", "aarch64", "riscv64"]:
        # A missing one fails only the tests that need it. Watching its usual place notices its arrival.
        ctx.watch("/usr/bin/qemu-" + cpu)
        path = ctx.which("qemu-" + cpu) or ctx.which("qemu-%s-static" % cpu)
        if path:
            ctx.symlink(path, "bin/qemu-" + cpu)
    ctx.file("BUILD.bazel", QEMU_BUILD_FILE)

qemu_repository = repository_rule(implementation = _qemu_repository_impl, configure = True)
