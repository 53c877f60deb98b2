# Bazel would download these two Java programs.
package(default_visibility = ["//visibility:public"])

[genrule(
    name = name,
    srcs = ["join.sh"],
    outs = [name + ".sh"],
    cmd = "cp $< $@",
    executable = True,
) for name in ("coverage_report_generator", "lcov_merger")]
