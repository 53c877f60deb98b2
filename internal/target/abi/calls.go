package abi

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// ResultFits reports whether, since version 2, a call that uses a result of one type can reach a function with another.
// An integer is 0 if there is none, and the low half of one that is too long. Pointers count as i32.
func ResultFits(wanted, given *ir.Type) bool {
	return wanted == given || wanted.Kind == ir.IntKind && given == ir.Void || wanted == ir.I32 && given == ir.I64
}

// ParametersRead counts a function's parameters up to the last that it reads. A call may leave out the rest.
func ParametersRead(f *ir.Global) int {
	n := len(f.Params)
	if n == 0 {
		return 0
	}
	uses := f.Uses()
	usedBy := func(v *ir.Value, counts func(user *ir.Value) bool) bool {
		return slices.ContainsFunc(uses[v.ID], func(user *ir.Value) bool { return !user.Op.IsDebug() && counts(user) })
	}
	// Unoptimized code keeps each parameter in a variable, and loads it for "(void)x". With -g it also clears the bytes after a pointer.
	isSink := func(slot *ir.Value) bool {
		return slot.Op == ir.OpAlloca && !usedBy(slot, func(user *ir.Value) bool {
			if user.Op == ir.OpGEP {
				return usedBy(user, func(next *ir.Value) bool { return next.Op != ir.OpStore || next.Args[0] == user })
			}
			return (user.Op != ir.OpStore || user.Args[0] == slot) && (user.Op != ir.OpLoad || usedBy(user, func(*ir.Value) bool { return true }))
		})
	}
	for n > 0 && !usedBy(f.Params[n-1], func(user *ir.Value) bool { return user.Op != ir.OpStore || !isSink(user.Args[1]) }) {
		n--
	}
	return n
}
