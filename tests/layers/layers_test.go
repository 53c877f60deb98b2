// Package layers states which package may import which, and which are trusted. A new package needs a line here.
package layers

import (
	"os"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// layers lists every package, from the bottom up. A package may import those above it in its own layer, those of the
// layers that its layer uses, and whatever these may import.
//
// A package is trusted if a mistake in it could let code out of its sandbox, or get code run that was not validated.
// The others make what the validator checks, or they only report.
// docs/security.md has the whole model.
const layers = `
base:
	internal/base/lazy             trusted
	internal/base/diag
	internal/base/timing
	internal/base/endpoint         trusted
	internal/base/memexec          trusted

native: base
	internal/target/validate       trusted
	internal/target/isa            trusted
	internal/target/cdecl          trusted
	internal/target/lines
	internal/target/wasm
	internal/target/nexe           trusted
	internal/target/embedded       trusted

host: native
	host                           trusted

tools: base
	internal/base/cache            trusted
	internal/base/download
	internal/base/llvm             trusted
	internal/base/sdk              trusted

ir: base
	internal/ir
	internal/ir/bitcode
	internal/ir/fold
	internal/ir/pass
	archive

abi: ir native
	internal/target/abi

toolchain: ir native tools
	toolchain

annotations: abi
	internal/annotation/ctoken
	internal/annotation/acsl
	internal/annotation
	internal/secret/cfg
	internal/secret/marks

front-end: annotations
	internal/annotation/instrument

secrets: annotations
	internal/secret/leak
	internal/secret/interval
	internal/secret/flow
	internal/secret/shadow
	internal/secret/taint
	internal/secret/ranges
	internal/secret/linearize
	internal/secret

dwarf: annotations tools
	internal/annotation/dwarf

linker: secrets toolchain
	linker/internal/ctypes
	linker/internal/headers
	linker/internal/legalize
	linker/internal/irimport
	linker/internal/optimize
	linker

lowering: abi
	translator/internal/repair
	translator/internal/leakcheck
	translator/internal/widen
	translator/internal/lower
	translator/internal/sfi
	translator/internal/mimicry

translator: lowering secrets dwarf toolchain
	translator/internal/elf
	translator/internal/wasm
	translator

simulator: native
	internal/run/trace
	internal/run/rv32              trusted

interfaces: native
	internal/bind                  trusted

bindings: interfaces toolchain
	internal/bind/c                trusted
	internal/bind/golang           trusted
	internal/bind/js               trusted

run: secrets dwarf simulator host interfaces
	internal/annotation/gdbremote
	internal/annotation/monitor
	internal/run/keyscan
	internal/run/wasi              trusted
	internal/run/web
	internal/run/bundle            trusted
	internal/run/launch            trusted
	internal/run/oci
	internal/run/call
	internal/run/leaks
	internal/run/profile
	internal/run/symbolize

driver: front-end linker translator run bindings
	driver/internal/jobs
	driver/internal/cli            trusted
	driver/internal/binutils
	driver/internal/cc
	driver/internal/bazel
	driver/internal/sources
	driver                         trusted
	cmd/pnacl                      trusted

development: driver
	internal/base/testenv
	internal/ir/irtest
	internal/bind/bindtest
	internal/target/embedded/generate trusted
	scripts/...
	examples/...
	tests/...
`

var rules = ruleSet{
	layers: layers,

	// Whatever becomes of the table, these must hold.
	neverReaches: []separation{
		{"host", "a host needs nothing of the compiler", "internal/ir/... internal/base/llvm internal/base/cache toolchain linker/... translator/..."},
		{"internal/annotation/instrument", "the C front end knows no back end", "translator/... internal/target/nexe internal/annotation/dwarf"},
		{"internal/target/validate", "the validator stands alone", "internal/base/... internal/target/isa internal/target/nexe internal/target/cdecl"},
	},

	onlyImportedBy: map[string]string{
		"testing":   "internal/base/testenv internal/ir/irtest tests/...",
		"debug/elf": "internal/target/nexe internal/target/isa driver/internal/cc tests/...", // isa only names machines; cc reads the assembler's data
	},

	// No exported name of these may mention an internal package, which their users could not import.
	public: "archive driver host linker toolchain translator",
}

func TestLayers(t *testing.T) {
	for _, fault := range rules.check(readTree(t, os.DirFS(testenv.Root(t)))) {
		t.Error(fault)
	}
}
