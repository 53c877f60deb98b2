package bench

import (
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func (p *program) translatedCommand() string {
	module := made(p.b, p.name+".ours.wasm", []string{testenv.Driver(p.b), "translate", "--arch", "wasm32", p.pexe()})
	return made(p.b, p.name+".stripped.wasm", []string{testenv.Tool(p.b, "llvm-strip"), "--strip-all", module})
}

func BenchmarkWasm32(b *testing.B) {
	t := newTable("A pexe translated for wasm32, over the same sources built with clang and wasi-libc", "time in V8", "time in wazero", "size, gzipped")
	each(b, func(p *program) {
		if !p.hasWasm() {
			return
		}
		ours, theirs := p.translatedCommand(), p.wasmCommand()
		var commands [][]string
		for _, engine := range [][]string{
			{testenv.Tool(p.b, "node"), "--no-warnings", "--no-liftoff", testdata(p.b, "wasm/command.mjs")},
			{testenv.Driver(p.b), "run"},
		} {
			for _, module := range []string{ours, theirs} {
				commands = append(commands, append(slices.Clip(engine), module))
			}
		}
		m := p.race(commands...)
		t.add(p.name, ratio(m[0].wall, m[1].wall), ratio(m[2].wall, m[3].wall), ratio(gzippedSize(p.b, read(p.b, ours)), gzippedSize(p.b, read(p.b, theirs))))
	})
	t.withMean().print(b)
}
