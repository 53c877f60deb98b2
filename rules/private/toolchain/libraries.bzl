"""Builds the sysroot and libc++. They are ordinary actions, so caches share them like any other."""

load(":flags.bzl", "toolchain_env")
load(":tree.bzl", "TreeInfo")

def _all_cores(_os, _inputs):
    return {"cpu": 8, "memory": 2048}

def _library_tree_impl(ctx):
    parts = {part: ctx.actions.declare_directory("%s/%s" % (ctx.label.name, part)) for part in ctx.attr.parts}
    some = parts.values()[0]
    llvm = ctx.attr._llvm[TreeInfo]
    sysroot = ctx.attr.sysroot[TreeInfo] if ctx.attr.sysroot else None
    tools = [llvm.parts["clang"], llvm.parts["headers"]] + ([sysroot.parts["include"]] if sysroot else [llvm.parts["opt"], llvm.parts["backend"]])
    ctx.actions.run(
        executable = ctx.executable._driver,
        # Under `bazel run`, what an action prints would come before the program's own output.
        arguments = ["setup", "--quiet", "%s=%s" % (ctx.attr.output_flag, some.dirname)],
        env = toolchain_env(llvm, sysroot) | {"PNACL_DISTDIR": ctx.files.sources[0].dirname},
        inputs = depset(ctx.files.sources, transitive = tools),
        outputs = parts.values(),
        resource_set = _all_cores,
        mnemonic = ctx.attr.mnemonic,
        progress_message = "Building %s as portable bitcode" % ctx.attr.title,
    )
    return [
        DefaultInfo(files = depset(parts.values())),
        TreeInfo(
            parts = {part: depset([folder]) for part, folder in parts.items()},
            root = some.dirname,
            short_root = some.short_path.rpartition("/")[0],
        ),
    ]

library_tree = rule(
    implementation = _library_tree_impl,
    attrs = {
        "mnemonic": attr.string(mandatory = True),
        "output_flag": attr.string(mandatory = True, doc = "The flag of `pnacl setup` that writes the tree."),
        "parts": attr.string_list(mandatory = True, doc = "Its top folders."),
        "sources": attr.label_list(mandatory = True, allow_files = True, doc = "Archives, all in one folder."),
        "sysroot": attr.label(providers = [TreeInfo], cfg = "exec"),
        "title": attr.string(mandatory = True),
        "_driver": attr.label(default = "@pnacl_driver//:driver", allow_files = True, executable = True, cfg = "exec"),
        "_llvm": attr.label(default = "@pnacl_llvm//:tree", cfg = "exec"),
    },
)
