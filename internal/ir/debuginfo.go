package ir

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// maxChain bounds walks along scopes and inlined-at links, which a damaged file can bend into a cycle.
const maxChain = 1 << 10

// Pos is where a debug node says that it is declared. md may be nil.
func (md *MD) Pos() diag.Pos {
	if md.Is(DILocation) {
		return md.Loc().Pos()
	}
	return diag.Pos{File: md.filename(), Line: int(md.Uint(FieldLine)), Column: int(md.Uint(FieldColumn))}
}

func (md *MD) filename() string { return md.Get(FieldFile).Get(FieldFilename).Text() }

// Subprogram is the function around a scope, or nil. md may be nil.
func (md *MD) Subprogram() *MD {
	for i := 0; md != nil && i < maxChain; i++ {
		if md.Kind == DISubprogram {
			return md
		}
		md = md.Get(FieldScope)
	}
	return nil
}

// Loc converts a DILocation node. It is nil for anything else.
func (md *MD) Loc() *Loc {
	if !md.Is(DILocation) {
		return nil
	}
	return &Loc{
		Line: uint32(md.Uint(FieldLine)), Column: uint32(md.Uint(FieldColumn)),
		Scope: md.Get(FieldScope), InlinedAt: md.Get(FieldInlinedAt), Implicit: md.Uint(FieldImplicit) != 0,
		AtomGroup: md.Uint(FieldAtomGroup), AtomRank: uint8(md.Uint(FieldAtomRank)),
	}
}

// Node converts l to a new DILocation node.
func (l *Loc) Node() *MD {
	return &MD{Kind: DILocation, Fields: []MDField{
		{}, {Int: uint64(l.Line)}, {Int: uint64(l.Column)}, {Ref: l.Scope}, {Ref: l.InlinedAt},
		{Int: uint64(flag(l.Implicit))}, {Int: l.AtomGroup}, {Int: uint64(l.AtomRank)},
	}}
}

// Pos is the place in the source; after inlining, in the function that was inlined. l may be nil.
func (l *Loc) Pos() diag.Pos {
	if l == nil {
		return diag.Pos{}
	}
	return diag.Pos{File: l.Scope.filename(), Line: int(l.Line), Column: int(l.Column)}
}

// Frame is a place in a function of the source.
type Frame struct {
	Function string
	Pos      diag.Pos
}

// Frames lists l and then each call that it was inlined into, innermost first. l may be nil.
func (l *Loc) Frames() []Frame {
	var frames []Frame
	for ; l != nil && len(frames) < maxChain; l = l.InlinedAt.Loc() {
		frames = append(frames, Frame{l.Scope.Subprogram().Get(FieldName).Text(), l.Pos()})
	}
	return frames
}

// Pos is the best known place of an instruction: its own line, that of a call it was inlined into, or its function's.
// Without debug information it is the zero Pos.
func (v *Value) Pos() diag.Pos {
	for _, frame := range v.Loc.Frames() {
		if frame.Pos.Line != 0 {
			return frame.Pos
		}
	}
	if v.Block == nil || v.Block.Func == nil {
		return diag.Pos{}
	}
	return v.Block.Func.Pos()
}

// DebugNode is a function's DISubprogram or a variable's DIGlobalVariable, or nil.
// That of a defined function is known only once its body is loaded.
func (g *Global) DebugNode() *MD {
	md := FindMeta(g.Meta, "dbg")
	if md.Is(DIGlobalExpression) {
		return md.Get(FieldVar)
	}
	return md
}

// Pos is where g is declared. Without debug information it is the zero Pos.
func (g *Global) Pos() diag.Pos { return g.DebugNode().Pos() }

// SetDebugUnits lists the module's compile units, and makes their versions its only flags.
func (m *Module) SetDebugUnits(units ...*MD) {
	const warning, dwarfVersion, debugInfoVersion = 2, 5, 3
	flag := func(name string, value int64) *MD {
		return Tuple(Wrap(Const32(warning)), Text(name), Wrap(Const32(value)))
	}
	m.SetNamed("llvm.dbg.cu", units...)
	m.SetNamed("llvm.module.flags", flag("Dwarf Version", dwarfVersion), flag("Debug Info Version", debugInfoVersion))
}

// StripDebug removes all debug information. Bodies that are still waiting lose theirs when they are loaded.
func (m *Module) StripDebug() {
	m.SetNamed("llvm.dbg.cu")
	m.SetNamed("llvm.module.flags", slices.DeleteFunc(slices.Clone(m.NamedNodes("llvm.module.flags")), func(flag *MD) bool {
		name := flag.Ref(1).Text()
		return name == "Debug Info Version" || name == "Dwarf Version" || name == "debug-info-assignment-tracking"
	})...)
	for _, g := range m.Globals {
		g.StripDebug()
	}
}

// StripDebug removes the debug information of one global.
func (g *Global) StripDebug() {
	if decode := g.Lazy; decode != nil {
		g.Lazy = func(g *Global) error {
			defer g.StripDebug()
			return decode(g)
		}
	}
	loops := map[*MD]*MD{}
	g.Meta = withoutDebug(g.Meta, loops)
	for _, b := range g.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool { return v.Op.IsDebug() })
		for _, v := range b.Values {
			v.Loc, v.Meta = nil, withoutDebug(v.Meta, loops)
		}
	}
}

func withoutDebug(list []Attachment, loops map[*MD]*MD) []Attachment {
	if !slices.ContainsFunc(list, func(a Attachment) bool { return a.MD.Kind != MDTuple || a.Kind == "llvm.loop" }) {
		return list
	}
	var kept []Attachment
	for _, a := range list {
		if a.Kind == "llvm.loop" {
			a.MD = withoutLocations(a.MD, loops, 0)
		}
		if a.MD.Is(MDTuple) {
			kept = append(kept, a)
		}
	}
	return kept
}

// withoutLocations copies a loop's properties, which name the loop's first and last line, in follow-up loops too.
func withoutLocations(md *MD, copies map[*MD]*MD, depth int) *MD {
	if !md.Is(MDTuple) || depth > maxChain {
		return md
	}
	if copies[md] == nil {
		made := &MD{Kind: MDTuple, Distinct: md.Distinct}
		copies[md] = made
		for _, f := range md.Fields {
			if !f.Ref.Is(DILocation) {
				made.Fields = append(made.Fields, MDField{Ref: withoutLocations(f.Ref, copies, depth+1)})
			}
		}
	}
	return copies[md]
}
