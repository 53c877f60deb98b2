package optimize

import (
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

// TestPasses runs each pass alone on the cases in the folder of its name, and fails if there are none.
func TestPasses(t *testing.T) {
	for _, pass := range passes {
		t.Run(pass.name, func(t *testing.T) {
			irtest.Golden(t, filepath.Join("testdata", pass.name), func(m *ir.Module) error {
				pass.run(&program{Module: m, exported: map[string]bool{"main": true}})
				return nil
			})
		})
	}
}

func TestTogether(t *testing.T) {
	irtest.Golden(t, filepath.Join("testdata", "together"), func(m *ir.Module) error {
		return Run(m, Options{Exported: map[string]bool{"main": true}, Level: 2})
	})
}
