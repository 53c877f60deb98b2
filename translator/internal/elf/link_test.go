package elf

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// No ISA probes the arguments that a call puts on the native stack, so a module with too many could step over its guard.
func TestModuleCannotStepOverItsGuard(t *testing.T) {
	target, err := isa.All[0].ForModule()
	if err != nil {
		t.Fatal(err)
	}
	for size, refused := range map[uint64]bool{nexe.MaxUnprobedStep - 1: false, nexe.MaxUnprobedStep: true} {
		_, err := (&BackEnd{Config: Config{Target: target}, argumentsSize: size}).linkFlags(nil)
		if (err != nil) != refused {
			t.Errorf("a step of %d bytes: %v", size, err)
		}
	}
}
