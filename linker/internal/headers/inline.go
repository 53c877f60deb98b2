package headers

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// TakeInlines returns an object that defines the inline functions which are wanted and which the link lacks, or nil.
// It leaves out one that needs a symbol which is not available, as the link leaves out any function that it lacks.
func (d *Declarations) TakeInlines(wanted func(*Declaration) bool, available func(symbol string) bool) *ir.Module {
	kept := map[*ir.Global]bool{}
	for _, s := range d.Symbols {
		if g := s.Global; s.isInline && wanted(s) && !g.IsDeclaration() && (g.Linkage.IsLocal() || !available(g.Name)) {
			if needs, ok := d.closure(g, available); ok {
				s.Inline = true
				for _, needed := range needs {
					kept[needed] = true
				}
			}
		}
	}
	if len(kept) == 0 {
		return nil
	}
	m := d.probe
	m.Remove(func(g *ir.Global) bool { return !kept[g] })
	m.StripDebug()
	for _, g := range m.Globals {
		if !isCopied(g, available) {
			g.Blocks, g.Params, g.Init, g.Personality, g.Comdat = nil, nil, nil, nil, nil
			if g.Linkage != ir.ExternWeak {
				g.Linkage = ir.External
			}
		} else if g.Linkage == ir.AvailableExternally {
			g.Linkage = ir.Internal
		}
	}
	for _, s := range d.Symbols {
		if g := s.Global; s.Inline {
			g.Name, g.Linkage, g.Comdat = s.Name+".inline", ir.External, nil
		}
	}
	return m
}

// isCopied reports whether each source that includes a header gets its own definition of g.
func isCopied(g *ir.Global, available func(string) bool) bool {
	return g.Linkage.IsLocal() || g.Linkage == ir.LinkOnceODR || g.Linkage == ir.AvailableExternally && !available(g.Name)
}

// closure lists f and all that it needs, and reports whether that is all there.
func (d *Declarations) closure(f *ir.Global, available func(string) bool) (needs []*ir.Global, ok bool) {
	constructs := d.probe.Find("llvm.global_ctors") != nil
	needs = []*ir.Global{f}
	for i := 0; i < len(needs); i++ { // the list grows
		switch g := needs[i]; {
		case !isCopied(g, available):
			if !available(g.Name) && g.Linkage != ir.ExternWeak {
				return nil, false
			}
		case g.Kind == ir.Variable && !g.Constant && constructs: // it may need a constructor, and those are not kept
			return nil, false
		default:
			g.References(func(used *ir.Global) {
				if !slices.Contains(needs, used) {
					needs = append(needs, used)
				}
			})
		}
	}
	return needs, true
}
