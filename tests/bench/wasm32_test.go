package bench

import (
	"slices"
	"strconv"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// wasiCommand builds the same whole program as pexe does, with wasi-libc and with the features that our modules use.
func (p *program) wasiCommand() string {
	return p.build(".command.wasm", slices.Concat(p.clang("--target=wasm32-wasi", "-Wl,-z,stack-size=1048576,--compress-relocations", "-s",
		"-mcpu=mvp", "-mbulk-memory", "-msign-ext", "-mnontrapping-fptoint", "-msimd128",
		"-fno-exceptions", "-D_WASI_EMULATED_SIGNAL", "-I"+testdata(p.b, "wasm/include")), p.main())...)
}

func (p *program) translatedCommand() string {
	module := made(p.b, p.name+".ours.wasm", []string{testenv.Driver(p.b), "translate", "--arch", "wasm32", p.pexe()})
	return made(p.b, p.name+".stripped.wasm", []string{testenv.Tool(p.b, "llvm-strip"), "--strip-all", module})
}

func BenchmarkWasm32(b *testing.B) {
	t := newTable("A pexe translated for wasm32, over the same sources built with clang and wasi-libc", "time in V8", "time in wazero", "size, gzipped")
	each(b, func(p *program) {
		scale, ours, theirs := strconv.Itoa(p.scale), p.translatedCommand(), p.wasiCommand()
		var contenders []contender
		for _, engine := range [][]string{
			{testenv.Tool(p.b, "node"), "--no-warnings", "--no-liftoff", testdata(p.b, "wasm/command.mjs")},
			{testenv.Driver(p.b), "run"},
		} {
			for _, module := range []string{ours, theirs} {
				contenders = append(contenders, command(p.b, "", append(slices.Clip(engine), module, scale)...))
			}
		}
		m := race(p.b, contenders...)
		t.add(p.name, ratio(m[0].wall, m[1].wall), ratio(m[2].wall, m[3].wall), ratio(gzippedSize(p.b, read(p.b, ours)), gzippedSize(p.b, read(p.b, theirs))))
	})
	t.withMean().print(b)
}
