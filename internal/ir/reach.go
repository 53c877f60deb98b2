package ir

// Reachable finds the roots, and all globals that they refer to, directly or not. A root may be nil.
// Bodies that are not loaded count as empty.
func Reachable(roots ...*Global) map[*Global]bool {
	reached := map[*Global]bool{}
	var work []*Global
	mark := func(g *Global) {
		if g != nil && !reached[g] {
			reached[g], work = true, append(work, g)
		}
	}
	for _, g := range roots {
		mark(g)
	}
	for len(work) > 0 {
		g := work[len(work)-1]
		work = work[:len(work)-1]
		g.References(mark)
	}
	return reached
}

// AddressTaken finds the globals that are used other than as the callee of a direct call. Only those functions can be
// called through a pointer. Debug records and metadata do not count.
func (m *Module) AddressTaken() map[*Global]bool {
	taken := map[*Global]bool{}
	m.eachConstant(func(user *Value, i int) bool { return !user.Op.IsDebug() && (i > 0 || user.Callee() == nil) }, func(v *Value) {
		if v.Op == OpGlobal {
			taken[v.Global] = true
		}
	})
	return taken
}

// EachConstant visits each constant in m's initializers and loaded bodies, and all its parts, perhaps several times.
func (m *Module) EachConstant(visit func(*Value)) {
	m.eachConstant(func(*Value, int) bool { return true }, visit)
}

func (m *Module) eachConstant(counts func(user *Value, operand int) bool, visit func(*Value)) {
	seen := map[*Value]bool{}
	for _, g := range m.Globals {
		if g.Init != nil {
			g.Init.Leaves(seen, visit)
		}
		for v := range g.Instructions() {
			for i, a := range v.Args {
				if !a.IsLocal() && counts(v, i) {
					a.Leaves(seen, visit)
				}
			}
		}
	}
}
