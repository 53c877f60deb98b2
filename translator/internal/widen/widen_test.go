package widen

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func TestGoldens(t *testing.T) {
	irtest.Golden(t, "testdata", func(m *ir.Module) error {
		for _, f := range m.Functions() {
			Function(f)
		}
		return nil
	})
}
