package linearize

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// TestBranches shows the selects, before they become masks. tests/secrets runs such code, and compares its traces.
func TestBranches(t *testing.T) {
	irtest.Golden(t, "testdata/branches", func(m *ir.Module) error {
		_, err := Try(m)
		return err
	})
}

func TestLower(t *testing.T) {
	target, err := isa.Lookup("x86-64")
	if err != nil {
		t.Fatal(err)
	}
	irtest.Golden(t, "testdata/lower", func(m *ir.Module) error {
		Lower(m, taint.Analyse(m), target)
		return nil
	})
}
