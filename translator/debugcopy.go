package translator

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A debugCopy is one shard's copy of the debug information. Its keys and lists are nodes of the original.
type debugCopy struct {
	copies      map[*ir.MD]*ir.MD
	units       []*ir.MD
	hasCode     map[*ir.MD]bool // the units of the shard's functions
	subprograms map[*ir.MD]bool // those that its code refers to
}

// copyDebugInfo makes a shard's functions refer to a copy, whose compile units list nothing yet.
func copyDebugInfo(shard *ir.Module) *debugCopy {
	c := &debugCopy{copies: map[*ir.MD]*ir.MD{}, hasCode: map[*ir.MD]bool{}, subprograms: map[*ir.MD]bool{}}
	for _, f := range shard.Globals {
		c.hasCode[unitOf(f)] = true
		f.Meta = ir.SetMeta(f.Meta, "dbg", c.of(f.DebugNode()))
		var last, lastCopy *ir.Loc
		for v := range f.Instructions() {
			if v.Loc != nil {
				if v.Loc != last {
					last, lastCopy = v.Loc, new(*v.Loc)
					lastCopy.Scope, lastCopy.InlinedAt = c.of(last.Scope), c.of(last.InlinedAt)
				}
				v.Loc = lastCopy
			}
			if v.Op.IsDebug() {
				v.Extra = &ir.Extra{MD: slices.Clone(v.Extra.MD)}
				for i, md := range v.Extra.MD {
					v.Extra.MD[i] = c.of(md)
				}
			}
		}
	}
	for md := range c.copies {
		if md.Is(ir.DISubprogram) {
			c.subprograms[md] = true
		}
	}
	return c
}

// of copies a node, and all that it reaches. md may be nil.
func (c *debugCopy) of(md *ir.MD) *ir.MD {
	var work []*ir.MD
	shallow := func(md *ir.MD) *ir.MD {
		if md == nil || md.Kind == ir.MDString || md.Kind == ir.MDValue || md.Kind == ir.DIExpression {
			return md
		}
		made := c.copies[md]
		if made == nil {
			made = c.start(md)
			c.copies[md], work = made, append(work, made)
		}
		return made
	}
	result := shallow(md)
	for len(work) > 0 {
		made := work[len(work)-1]
		work = work[:len(work)-1]
		for i, field := range made.Fields {
			made.Fields[i].Ref = shallow(field.Ref)
		}
	}
	return result
}

// start copies one node, but for what would tie the shard to all the rest of its source file.
func (c *debugCopy) start(md *ir.MD) *ir.MD {
	made := &ir.MD{Kind: md.Kind, Distinct: md.Distinct, Fields: slices.Clone(md.Fields)}
	switch md.Kind {
	case ir.DICompileUnit:
		c.units = append(c.units, md)
		for _, list := range []ir.Field{ir.FieldEnums, ir.FieldRetainedTypes, ir.FieldImports, ir.FieldMacros, ir.FieldGlobals} {
			made.Set(list, nil)
		}
	case ir.DIFile:
		const checksumKind, checksum = 3, 4
		made.Fields[checksumKind], made.Fields[checksum] = ir.MDField{}, ir.MDField{}
	}
	return made
}
