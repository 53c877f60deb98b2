package hostc

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// BenchmarkEmptyCall compares a call from C into a sandbox with an indirect call.
func BenchmarkEmptyCall(b *testing.B) {
	dir, pnacl := b.TempDir(), testenv.Driver(b)
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		b.Fatal(err)
	}
	writeFile(b, filepath.Join(dir, "empty.c"), "void nothing(void) {}")
	run(b, dir, pnacl, "cc", "-O2", "-g", "--library", "-Wl,--export=nothing", "empty.c", "-o", "empty.pexe")
	run(b, dir, pnacl, "bind", "--lang", "c", "--arch", "host", "-o", ".", "empty.pexe")
	run(b, dir, "sh", "-c", "gcc -O2 -pthread -o bench bench.c */libempty_sandbox.a")
	var ours, native float64
	for b.Loop() {
		if _, err := fmt.Sscan(run(b, dir, filepath.Join(dir, "bench")), &ours, &native); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(ours, "ns/op")
	b.ReportMetric(ours/native, "x-indirect")
}
