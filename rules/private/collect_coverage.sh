#!/bin/sh
# Bazel runs this after a test under `bazel coverage`. The test has written its whole report, so no Java is needed to merge it.
exec cat "$COVERAGE_DIR/pnacl.dat" >"$COVERAGE_OUTPUT_FILE"
