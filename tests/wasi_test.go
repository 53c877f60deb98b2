package tests

import (
	"flag"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var allWASI = flag.Bool("all-wasi", false, "run libc's suites and random calls on paths as WebAssembly")

// TestWASISuites goes further than Script/wasi.
func TestWASISuites(t *testing.T) {
	if !*allWASI {
		t.Skip("make wasm runs it")
	}
	testscript.Run(t, scriptParams(t, "testdata/wasi"))
}
