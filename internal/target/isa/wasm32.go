package isa

// Wasm lists the targets that a WebAssembly engine runs. They are built only when they are named.
var Wasm = []*Target{wasm32, wasm32Threads}

const wasmName = "wasm32"

// wasm32 uses what every current browser has.
var wasm32 = &Target{
	Name: wasmName, Bits: 32,
	Triple:     "wasm32-unknown-unknown",
	DataLayout: "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
	Registers:  &Registers{},
	CPU:        "mvp",
	Required:   []string{"+bulk-memory", "+mutable-globals", "+nontrapping-fptoint", "+sign-ext", "+simd128"},
	clangFlags: []string{"-mcpu=mvp", "-mbulk-memory", "-mmutable-globals", "-mnontrapping-fptoint", "-msign-ext", "-msimd128"},

	Features: map[string]string{"simd128": "", "popcount": "", "clz": "", "divide": "", "unaligned": ""},
}

// wasm32Threads follows wasi-threads. It is a variant, since a host without threads cannot load it at all.
var wasm32Threads = func() *Target {
	t := wasm32.variant("wasm32-threads", wasm32.CPU, nil, "+atomics")
	t.WasmThreads, t.clangFlags = true, append([]string{"-matomics"}, t.clangFlags...)
	return t
}()

// IsWasm reports whether the target is WebAssembly, with or without threads.
func (t *Target) IsWasm() bool { return t.Name == wasmName }
