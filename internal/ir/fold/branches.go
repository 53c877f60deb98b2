package fold

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Branches turns each branch or switch on a constant into a jump, and each select on a constant into its choice.
// It then removes the blocks that cannot be reached. No label of f may have its address taken.
func Branches(f *ir.Global) {
	for _, b := range f.Blocks {
		end := b.Terminator()
		if len(end.Args) == 0 {
			continue
		}
		if to := destination(end, literal(end.Args[0])); to != nil {
			end.Op, end.Args, end.Targets = ir.OpBr, nil, []*ir.Block{to}
			end.Meta = slices.DeleteFunc(slices.Clone(end.Meta), func(a ir.Attachment) bool { return a.Kind != "llvm.loop" })
		}
	}
	f.Prune()
	replaced := map[*ir.Value]*ir.Value{}
	for v := range f.Instructions() {
		// A choice of pointers stays: it may be a callee, and a direct call must have its function's type.
		switch {
		case v.Type == ir.Ptr:
		case v.Op == ir.OpPhi && len(v.Args) == 1:
			replaced[v] = v.Args[0]
		case v.Op == ir.OpSelect && literal(v.Args[0]) != nil:
			replaced[v] = v.Args[2-v.Args[0].Int]
		}
	}
	if len(replaced) > 0 {
		f.Replace(replaced)
		f.RemoveValues(func(v *ir.Value) bool { return replaced[v] != nil })
	}
}

// destination is where a terminator goes if its first operand is the constant on. It is nil if that is unknown.
func destination(end, on *ir.Value) *ir.Block {
	switch {
	case on == nil:
	case end.Op == ir.OpBr:
		return end.Targets[1-on.Int]
	case end.Op == ir.OpSwitch:
		match := slices.IndexFunc(end.Args[1:], func(c *ir.Value) bool { return c.Int == on.Int })
		return end.Targets[match+1]
	}
	return nil
}
