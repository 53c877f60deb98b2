package bench

import (
	"bytes"
	"compress/gzip"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func BenchmarkSize(b *testing.B) {
	t := newTable("Size of the stripped pexe, over that of the stripped .wasm", "gzipped", "plain")
	each(b, func(p *program) {
		pexe := read(p.b, made(p.b, p.name+".stripped", []string{testenv.Driver(p.b), "strip", p.pexe()}))
		wasm := read(p.b, p.wasm())
		t.add(p.name, ratio(gzippedSize(p.b, pexe), gzippedSize(p.b, wasm)), ratio(len(pexe), len(wasm)))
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
