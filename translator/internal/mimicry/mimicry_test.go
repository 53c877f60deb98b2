package mimicry

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func TestGoldens(t *testing.T) {
	irtest.Golden(t, "testdata", func(m *ir.Module) error {
		Apply(m)
		return nil
	})
}
