package elf

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// A module's guard has a fixed size.
func TestModuleCannotStepOverItsGuard(t *testing.T) {
	target, err := isa.All[0].ForModule()
	if err != nil {
		t.Fatal(err)
	}
	for size, refused := range map[uint64]bool{validate.LargestLibraryFrame - 1024: false, validate.LargestLibraryFrame: true} {
		_, err := (&BackEnd{Config: Config{Target: target}, argumentsSize: size}).frameLimit(nil)
		if (err != nil) != refused {
			t.Errorf("a step of %d bytes: %v", size, err)
		}
	}
}
