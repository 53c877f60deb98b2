package linker

import (
	"context"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
)

// checkSignatures warns, once for each function and type, of the direct calls that lack something or will trap.
// Extra arguments and an ignored result are too common in old C to mention.
func (l *link) checkSignatures(context.Context) error {
	type kind struct {
		callee *ir.Global
		called *ir.Type
	}
	seen := map[kind]bool{}
	for _, m := range legalize.Mismatches(l.module) {
		caller, k := m.Call.Block.Func, kind{m.Callee, m.Call.Elem}
		isProbe := k.called.Elem == ir.I8 && len(m.Call.CallArgs()) == 0 || probeNames.MatchString(caller.Origin)
		if isProbe || seen[k] {
			continue
		}
		if seen[k] = true; len(seen) > maxErrors {
			l.warn("more functions are called with the wrong signature")
			break
		}
		effect := "the call will trap"
		if !m.Traps {
			effect = "the call works, with 0 for what is missing"
		}
		l.warn("%v", diag.Errorf(diag.Pos{}, "function signature mismatch: %s", readable(m.Callee.Name)).
			Note("called as %s %s, in function %s", spell(k.called), place(m.Call.Loc.Pos(), caller), readable(caller.Name)).
			Note("defined as %s %s", spell(m.Callee.Type), place(m.Callee.Pos(), m.Callee)).
			Note("%s; declare the function in a header that both files include", effect))
	}
	return nil
}

func place(pos diag.Pos, g *ir.Global) string {
	if pos.Column = 0; pos.Line == 0 {
		return "in " + g.Origin
	}
	return "at " + pos.String() + " (" + g.Origin + ")"
}

var cNames = map[*ir.Type]string{
	ir.I1: "bool", ir.I8: "char", ir.I16: "short", ir.I32: "int", ir.I64: "long long", ir.I128: "__int128", ir.Ptr: "void *",
}

// spell writes a type as C would, as far as bitcode still tells.
func spell(t *ir.Type) string {
	if name := cNames[t]; name != "" {
		return name
	} else if t.Kind != ir.FuncKind {
		return t.String()
	}
	var params []string
	for _, param := range t.Fields {
		params = append(params, spell(param))
	}
	if t.Variadic {
		params = append(params, "...")
	} else if params == nil {
		params = []string{"void"}
	}
	return spell(t.Elem) + " (" + strings.Join(params, ", ") + ")"
}
