"""What Bazel runs after a test under `bazel coverage`. The test has written its whole report, so no Java is needed to merge it."""

visibility("//rules/...")

def _collector_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(script, '#!/bin/sh\nexec cat "$COVERAGE_DIR/pnacl.dat" >"$COVERAGE_OUTPUT_FILE"\n', is_executable = True)
    return [DefaultInfo(executable = script)]

# Bazel would not put a source file among the test's inputs.
coverage_collector = rule(implementation = _collector_impl, executable = True)
