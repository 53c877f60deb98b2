"""The rules that translate a library pexe, and write bindings around its modules."""

load(":actions.bzl", "TOOLCHAIN_TYPE", "command_line", "mode", "run_driver", "translate_pexe")
load(":archs.bzl", "GOARCHS", "HOST_ATTRS", "LIBRARY_ARCHS", "host_arch", "resolve_archs")
load(":info.bzl", "data_runfiles")
load(":providers.bzl", "PnaclSandboxedLibraryInfo")

visibility("//rules/...")

def _library_archs(ctx):
    archs = resolve_archs(ctx)
    for arch in archs:
        if arch not in LIBRARY_ARCHS:
            fail("%s: archs has \"%s\", which runs only whole programs. Remove it." % (ctx.label, arch))
    return archs

def _sandboxed_library_impl(ctx):
    pexe = ctx.actions.declare_file(ctx.label.name + ".pexe")
    ctx.actions.symlink(output = pexe, target_file = ctx.file.pexe)

    # Bazel runs only the translations that something asks for. Bindings and bundles share them.
    opt_level = mode(ctx).opt_level
    modules = {arch: translate_pexe(ctx, pexe, arch, opt_level, ctx.label.name, "module") for arch in LIBRARY_ARCHS}
    chosen = [modules[arch] for arch in _library_archs(ctx)]
    data = data_runfiles(ctx, [ctx.attr.pexe])
    return [
        DefaultInfo(files = depset([pexe] + chosen), runfiles = data),
        OutputGroupInfo(pexe = [pexe], modules = chosen),
        PnaclSandboxedLibraryInfo(pexe = pexe, modules = modules, opt_level = opt_level, data = data.files, notices = depset(ctx.files.notices)),
    ]

pnacl_sandboxed_library = rule(
    implementation = _sandboxed_library_impl,
    attrs = HOST_ATTRS | {
        "archs": attr.string_list(default = ["host"]),
        "data": attr.label_list(allow_files = True),
        "notices": attr.label_list(allow_files = True),
        "outs": attr.output_list(doc = "Gives labels to some of the files."),
        "pexe": attr.label(mandatory = True, allow_single_file = [".pexe"]),
    },
    provides = [PnaclSandboxedLibraryInfo],
    toolchains = [TOOLCHAIN_TYPE],
)

def _package(ctx):
    return ctx.attr.package or ctx.attr.library.label.name.rpartition("/")[2].replace("-", "_")

def _declare(ctx, paths):
    return [ctx.actions.declare_file(ctx.label.name + "/" + path) for path in paths]

def _bind(ctx, language, archs, outputs, llvm):
    """Writes `outputs` into a folder named like the rule, and returns the licences that go with them."""
    library = ctx.attr.library[PnaclSandboxedLibraryInfo]
    modules = [library.modules[arch] for arch in archs]
    licenses = ctx.actions.declare_directory(ctx.label.name + "/licenses")
    args = command_line(ctx, "bind", "--lang=" + language, "--package=" + _package(ctx), "--arch=" + ",".join(archs), "-o", licenses.dirname)
    args.add_all(modules, format_each = "--module=%s")
    args.add_all(library.notices, format_each = "--notice=%s")
    args.add(library.pexe)
    run_driver(
        ctx,
        args,
        llvm = llvm,
        sysroot = ["share"],
        inputs = [depset([library.pexe] + modules), library.notices],
        outputs = outputs + [licenses],
        mnemonic = "PnaclBind" + language.capitalize(),
        progress_message = "Binding %s for %s" % (library.pexe.basename, language.capitalize()),
    )
    return licenses

def _cc_files_impl(ctx):
    name, arch = _package(ctx), host_arch(ctx)
    headers = _declare(ctx, [name + "_sandbox.h", name + "_sandbox.hpp", "pnacl_host.h", "pnacl_host.hpp"])
    archive = _declare(ctx, ["%s/lib%s_sandbox.a" % (arch, name)])
    licenses = _bind(ctx, "c", [arch], headers + archive, llvm = ["clang", "headers"])
    return [DefaultInfo(files = depset(headers + archive + [licenses])), OutputGroupInfo(hdrs = headers, srcs = archive)]

def _go_bindings_impl(ctx):
    archs = _library_archs(ctx)
    if "wasm32" in archs:
        fail("%s: archs has \"wasm32\", and Go bindings hold only machine code. Remove it." % ctx.label)
    sources = _declare(ctx, ["bindings.go", "module_other.go"] + ["module_%s.go" % GOARCHS[arch] for arch in archs])
    modules = _declare(ctx, [GOARCHS[arch] + ".module" for arch in archs])
    licenses = _bind(ctx, "go", archs, sources + modules, llvm = [])
    return [DefaultInfo(files = depset(sources)), OutputGroupInfo(embedsrcs = modules + [licenses])]

_BINDING_ATTRS = HOST_ATTRS | {
    "library": attr.label(mandatory = True, providers = [PnaclSandboxedLibraryInfo]),
    "package": attr.string(),
}

pnacl_cc_files = rule(
    implementation = _cc_files_impl,
    attrs = _BINDING_ATTRS,
    toolchains = [TOOLCHAIN_TYPE],
)

pnacl_go_bindings = rule(
    implementation = _go_bindings_impl,
    attrs = _BINDING_ATTRS | {"archs": attr.string_list(default = ["host"])},
    toolchains = [TOOLCHAIN_TYPE],
)
