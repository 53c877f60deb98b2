package secret

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// Present reports whether a program has a secret.
func Present(m *ir.Module) bool { return marks.Present(m) }

// AfterOpt drops the marks that only held the optimizer back.
func AfterOpt(m *ir.Module) { marks.AfterOpt(m) }
