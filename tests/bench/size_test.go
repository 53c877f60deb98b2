package bench

import (
	"bytes"
	"compress/gzip"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// BenchmarkSize compares each pexe with the same program as a WASI command, and with a module that holds only the
// workload, without main or printf.
func BenchmarkSize(b *testing.B) {
	t := newTable("Size of the stripped pexe, over that of the stripped .wasm", "gzipped", "plain", "gzipped, over the workload alone")
	measure := func(b testing.TB, name, pexe, command, module string) {
		ours, theirs := read(b, made(b, name+".stripped", []string{testenv.Driver(b), "strip", pexe})), read(b, command)
		packed := gzippedSize(b, ours)
		ratios := []float64{ratio(packed, gzippedSize(b, theirs)), ratio(len(ours), len(theirs))}
		if module != "" {
			ratios = append(ratios, ratio(packed, gzippedSize(b, read(b, module))))
		}
		t.add(name, ratios...)
	}
	b.Run("hello", func(b *testing.B) {
		source := testdata(b, "workloads/hello.c")
		measure(b, "hello", made(b, "hello.pexe", []string{testenv.Driver(b), "cc", "-O2", source}),
			made(b, "hello.wasm", []string{testenv.Tool(b, "clang"), "--target=wasm32-wasi", "-w", "-O2", "-flto", "-s", source}), "")
	})
	each(b, func(p *program) {
		if p.hasWasm() {
			measure(p.b, p.name, p.pexe(), p.wasmCommand(), p.wasm())
		}
	})
	t.print(b)
}

func gzippedSize(b testing.TB, data []byte) int {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	check(b, err)
	_, err = w.Write(data)
	check(b, err)
	check(b, w.Close())
	return packed.Len()
}
