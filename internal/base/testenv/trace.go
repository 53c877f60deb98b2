package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/run/rv32"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// Trace is the count and the hash of the instruction addresses and of the data addresses of one run.
type Trace = trace.Summary

// Tracer runs single-threaded programs, and watches every instruction.
type Tracer struct{ trace.Plugin }

// NewTracer builds the plugin for qemu-user.
func NewTracer(t testing.TB) *Tracer {
	t.Helper()
	source, flags, err := trace.PluginBuild(t.Context(), Tool(t, isa.All[0].Qemu))
	if err != nil {
		t.Fatal(err)
	}
	plugin := filepath.Join(t.TempDir(), "trace.so")
	build := exec.Command(Tool(t, "clang"), append(flags, "-o", plugin)...)
	build.Stdin = bytes.NewReader(source)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the qemu plugin: %v\n%s", err, out)
	}
	return &Tracer{trace.Plugin(plugin)}
}

// Run runs a program, which must succeed, under the named qemu. It returns the trace and the standard output.
func (r *Tracer) Run(t testing.TB, qemu string, stdin []byte, program ...string) (Trace, string) {
	t.Helper()
	cmd := exec.Command(Tool(t, qemu), program...)
	var stdout bytes.Buffer
	cmd.Stdin, cmd.Stdout = bytes.NewReader(stdin), &stdout
	summary, err := r.Summarize(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return summary, stdout.String()
}

// RunOn is Run for any target: on the simulator if it needs that, and otherwise under its qemu.
func (r *Tracer) RunOn(t testing.TB, target *isa.Target, stdin []byte, program ...string) (Trace, string) {
	t.Helper()
	if !target.Simulated {
		return r.Run(t, target.Qemu, stdin, program...)
	}
	var summary Trace
	exit, stdout, stderr := Simulate(t, summary.Observe, stdin, program...)
	if exit != (rv32.Exit{}) {
		t.Fatalf("%v on the simulator: %+v\n%s", program, exit, stderr)
	}
	return summary, stdout
}

// Simulate runs a program on the simulator. observe may be nil.
func Simulate(t testing.TB, observe trace.Observer, stdin []byte, program ...string) (exit rv32.Exit, stdout, stderr string) {
	t.Helper()
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatalf("%v on the simulator: %v", program, err)
		}
	}
	nexe, err := os.ReadFile(program[0])
	check(err)
	process := rv32.Process{Executable: nexe, Args: slices.Clone(program), Observe: observe}
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "0"), stdin, 0o600))
	for i, name := range []string{"0", "1", "2"} {
		process.Streams[i], err = os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE, 0o600)
		check(err)
		defer func() { check(process.Streams[i].Close()) }()
	}
	exit, err = process.Run(t.Context())
	check(err)
	written := func(stream int) string {
		data, err := os.ReadFile(process.Streams[stream].Name())
		check(err)
		return string(data)
	}
	return exit, written(1), written(2)
}
