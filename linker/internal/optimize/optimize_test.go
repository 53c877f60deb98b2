package optimize

import (
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
)

// TestPasses runs each pass alone on the cases in the folder of its name, and fails if there are none.
func TestPasses(t *testing.T) {
	for _, one := range passes {
		t.Run(one.Name, func(t *testing.T) {
			irtest.Golden(t, filepath.Join("testdata", one.Name), func(m *ir.Module) error {
				return one.Run(&program{Module: m, level: 2, exported: map[string]bool{"main": true}}, t.Context())
			})
		})
	}
}

func TestTogether(t *testing.T) {
	irtest.Golden(t, filepath.Join("testdata", "together"), func(m *ir.Module) error {
		return Run(pass.Verifying(t.Context()), m, Options{Exported: map[string]bool{"main": true}, Level: 2})
	})
}
