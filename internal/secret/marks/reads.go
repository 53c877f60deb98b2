package marks

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// markReads hides the address of a secret variable wherever it may be read. The optimizer would otherwise replace
// the read by what was last stored there, and that need not be secret.
func markReads(m *ir.Module) {
	isSecret := map[*ir.Value]bool{}
	for _, f := range m.Functions() {
		for v := range f.Instructions() {
			mark, ok := Of(v)
			if !ok {
				continue
			}
			switch kind, variable := mark.Kind(), VariableOf(v.Args[1]); {
			case kind == abi.MarkObject, kind == abi.MarkPointerObject:
				isSecret[variable] = true
			case kind == abi.MarkField, kind == abi.MarkPointee && mark&abi.MarkMemory != 0:
				isSecret[variable] = isSecret[variable] || variable.Op == ir.OpAlloca || variable.Op == ir.OpGlobal
			}
		}
	}
	if len(isSecret) == 0 {
		return
	}
	symbols := m.Symbols()
	hide := func(b *ir.Builder, user *ir.Value, i int) {
		if address := user.Args[i]; address.Type == ir.Ptr && isSecret[VariableOf(address)] {
			user.Args[i] = Mark(symbols, b, address, abi.MarkRead)
		}
	}
	for _, f := range m.Functions() {
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			for i := range v.Args {
				if mayRead(v, i) {
					hide(b, v, i)
				}
			}
			for _, to := range v.Targets {
				if v.Op.IsTerminator() {
					hideInputs(b, to, hide)
				}
			}
			return v
		})
	}
}

// hideInputs does the same for the phis of a block. Those that come from one block must stay equal.
func hideInputs(b *ir.Builder, to *ir.Block, hide func(*ir.Builder, *ir.Value, int)) {
	from := b.Block
	for _, phi := range to.Phis() {
		var hidden *ir.Value
		for i := range phi.Args {
			if phi.Targets[i] == from && hidden == nil {
				hide(b, phi, i)
				hidden = phi.Args[i]
			} else if phi.Targets[i] == from {
				phi.Args[i] = hidden
			}
		}
	}
}

// mayRead reports whether memory may be read through operand i of v, by v itself or by way of it.
func mayRead(v *ir.Value, i int) bool {
	switch name := v.CalleeName(); {
	case v.Op == ir.OpStore:
		return i == 0
	case strings.HasPrefix(name, "llvm.memcpy."), strings.HasPrefix(name, "llvm.memmove."):
		return i == 2
	case strings.HasPrefix(name, "llvm."), abi.IsMark(name), strings.HasPrefix(name, abi.CapturePrefix):
		return false
	}
	return v.Op != ir.OpGEP && v.Op != ir.OpPhi && v.Op != ir.OpICmp && v.Op != ir.OpLandingPad && !v.Op.IsDebug()
}

// DescribesPlace reports whether v is a mark that only says where its address lies.
func DescribesPlace(v *ir.Value) bool {
	mark, ok := Of(v)
	return ok && mark.Kind() >= abi.MarkBeside
}

// VariableOf is what an address is computed from.
func VariableOf(address *ir.Value) *ir.Value {
	for address.Op == ir.OpGEP || DescribesPlace(address) {
		if address.Op == ir.OpGEP {
			address = address.Args[0]
		} else {
			address = address.Args[1]
		}
	}
	if address.Op == ir.OpGlobal {
		return address.Global.Ref()
	}
	return address
}
