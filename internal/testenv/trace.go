package testenv

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

// Trace is the count and the hash of the instruction addresses and of the data addresses of one run.
type Trace struct {
	Instructions, Code, Accesses, Data uint64
}

// Tracer runs single-threaded programs under qemu-user with a plugin that watches every instruction.
type Tracer struct{ plugin string }

// NewTracer builds the plugin.
func NewTracer(t testing.TB) *Tracer {
	t.Helper()
	plugin := filepath.Join(t.TempDir(), "trace.so")
	source := filepath.Join(Root(t), "internal", "testenv", "testdata", "qemu-trace.c")
	build := exec.Command(Tool(t, "clang"), "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", "-shared", "-fPIC", source, "-o", plugin)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the qemu plugin: %v\n%s", err, out)
	}
	return &Tracer{plugin}
}

// Run runs a program, which must succeed, under the named qemu. It returns the trace and the standard output.
func (r *Tracer) Run(t testing.TB, qemu string, stdin []byte, program ...string) (Trace, string) {
	t.Helper()
	cmd := exec.Command(Tool(t, qemu), append([]string{"-plugin", r.plugin}, program...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	var trace Trace
	_, report, _ := bytes.Cut(stderr.Bytes(), []byte("trace: "))
	if _, err := fmt.Sscanf(string(report), "instructions=%d code=%x accesses=%d data=%x", &trace.Instructions, &trace.Code, &trace.Accesses, &trace.Data); err != nil {
		t.Fatalf("%s printed no trace: %v\n%s", cmd, err, &stderr)
	}
	return trace, string(out)
}
