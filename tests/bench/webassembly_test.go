package bench

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// This file builds the workloads for the peers that run WebAssembly.

// wasiClang builds with wasi-libc, and the features that our own modules use. That has neither exceptions nor setjmp, so it pays for neither.
func (p *program) wasiClang(flags ...string) []string {
	return append(p.clang("--target=wasm32-wasi", "-Wl,-z,stack-size=1048576,--compress-relocations", "-s", "-mcpu=mvp", "-mbulk-memory", "-msign-ext",
		"-mnontrapping-fptoint", "-msimd128", "-fno-exceptions", "-D_WASI_EMULATED_SIGNAL", "-D_WASI_EMULATED_GETPID", "-lwasi-emulated-getpid",
		"-I"+testdata(p.b, "wasm/include")), flags...)
}

// wasm is a module that exports the workload.
func (p *program) wasm() string {
	return p.build(".wasm", p.wasiClang("-mexec-model=reactor", "-Wl,--export=work")...)
}

// wasmCommand is the whole program, as the pexe is.
func (p *program) wasmCommand() string { return p.build(".command.wasm", p.wasiClang(p.main()...)...) }

var wasiImport = regexp.MustCompile(`(?m)^\w+ (w2c_wasi__snapshot__preview1_\w+)\(`)

// wasm2c turns a module into C, and builds that as native does, with the memory's base in a segment register.
// Each system call fails, as in wasm/run.js.
func (p *program) wasm2c(module string) string {
	wabt := filepath.Join(testenv.DevDir(p.b), "tools", "wabt-1.0.40")
	convert := []string{filepath.Join(wabt, "bin", "wasm2c"), module, "-n", "module", "-o", "module.c"}
	dir := kept(p.b, p.name+".c", convert, func(dir string) {
		run(p.b, dir, convert...)
		var imports []byte
		for _, match := range wasiImport.FindAllSubmatch(read(p.b, filepath.Join(dir, "module.h")), -1) {
			imports = fmt.Appendf(imports, "int %s(void) { return 8; }\n", match[1])
		}
		write(p.b, filepath.Join(dir, "imports.c"), imports)
	})
	words := slices.Concat([]string{
		testenv.Tool(p.b, "clang"), "-O2", "-flto", "-fuse-ld=lld", "-static", "-w", "-lm", "-ffp-contract=off",
		"-mfsgsbase", "-DWASM_RT_ALLOW_SEGUE=1", "-DWASM_RT_SEGUE_FREE_SEGMENT=1",
		"-I" + dir, "-I" + filepath.Join(wabt, "include"), "-I" + source(p.b, "simde"),
		testdata(p.b, "wasm/host.c"), testdata(p.b, "workloads/main.c"),
	}, files(p.b, wabt, "share/wabt/wasm2c/wasm-rt-impl.c share/wabt/wasm2c/wasm-rt-mem-impl.c"), files(p.b, dir, "module.c imports.c"))
	if len(read(p.b, filepath.Join(dir, "imports.c"))) > 0 {
		words = append(words, "-DHAS_IMPORTS")
	}
	return made(p.b, p.name+".wasm2c", words)
}

// wasmtime returns the command that runs a module, which has been compiled for this CPU.
func (p *program) wasmtime(module string) []string {
	engine := goBuild(p.b, peersDir(p.b), filepath.Join(testenv.Root(p.b), "build", "bench", "wasmtime"), "1", "./wasmtime")
	return []string{engine, made(p.b, p.name+".cwasm", []string{engine, module})}
}
