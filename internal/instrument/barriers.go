package instrument

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// An isolated region must run as it is written, and on the real values of its variables. So the optimizer may know
// nothing of them, from inside the region or from outside:
//
//   - A local that the region reads is protected in the whole function. Each value that is stored in it passes a
//     barrier, so no counter is folded or merged with its twin. Each value that is read passes a veil, so no earlier
//     test tells what it holds; a veil costs nothing, since the link lifts it.
//   - In the region, each read of such a local and each result of arithmetic passes a barrier too, so nothing is shared
//     with code outside, and nothing is reassociated.
//   - What is in memory is read and written as if it were volatile, and what a call was given counts as read afterwards.

func (b *body) chooseProtected() {
	for address, isAsked := range b.everywhere {
		b.protected[address] = isAsked
	}
	for block := range b.isolated {
		for _, v := range block.Values {
			if v.Op != ir.OpLoad || b.dropped[v] {
				continue
			}
			switch address := v.Args[0]; {
			case address.Global != nil && !address.Global.Constant:
				b.volatile[address.Global] = true
			case address.Op == ir.OpAlloca && b.variables[address] != nil && (v.Type != ir.Ptr || b.isTestedOrMoved(v)):
				b.protected[address] = true
			}
		}
	}
	for address, isProtected := range b.protected {
		b.inRegister[address] = isProtected && b.fitsRegister(address)
	}
}

// isTestedOrMoved tells the pointers that a check could rest on from those that only lead to data.
func (b *body) isTestedOrMoved(load *ir.Value) bool {
	stores := 0
	for _, v := range b.uses[load.Args[0].ID] {
		if v.Op == ir.OpStore {
			stores++
		}
	}
	return stores > 1 || slices.ContainsFunc(b.uses[load.ID], func(v *ir.Value) bool { return v.Op == ir.OpICmp || v.Op == ir.OpPtrToInt })
}

func (u *unit) hide(to *ir.Builder, prefix string, attributes *ir.AttrList, v *ir.Value) *ir.Value {
	return abi.Through(to, v, func(v *ir.Value) *ir.Value {
		return to.Call(u.declare(prefix+v.Type.Suffix(), ir.Func(v.Type, v.Type), attributes), v)
	})
}

func (u *unit) barrier(to *ir.Builder, v *ir.Value) *ir.Value {
	return u.hide(to, abi.BarrierPrefix, abi.OpaqueCall, v)
}

var (
	touchesNothing = abi.OpaqueCallWith(0)
	readsArgument  = abi.OpaqueCallWith(1 | 3<<2)
)

// protect places an instruction with its barriers, and returns what stands for it.
func (b *body) protect(to *ir.Builder, v *ir.Value) *ir.Value {
	isIsolated := b.isolated[to.Block]
	switch {
	case v.Op == ir.OpLoad || v.Op == ir.OpStore:
		return b.protectAccess(to, v, isIsolated)
	case isIsolated && v.Op.IsBinary() && abi.CanCarry(v.Type):
		return b.barrier(to, to.Emit(new(*v)))
	case strings.HasPrefix(v.CalleeName(), "llvm.mem") && len(v.Args) == 5:
		if isIsolated || b.isWatched(v.Args[1]) {
			v.Args[4] = ir.Bool(true) // volatile
		}
	case isIsolated && v.Op.IsCall() && !strings.HasPrefix(v.CalleeName(), "llvm."):
		to.Keep(v)
		b.keepWrites(to, v)
		return v
	}
	return to.Keep(v)
}

func (b *body) isWatched(address *ir.Value) bool {
	base := baseOf(address)
	return b.protected[base] || b.volatile[base.Global]
}

func (b *body) protectAccess(to *ir.Builder, v *ir.Value, isIsolated bool) *ir.Value {
	address := v.Args[v.PointerIndex()]
	switch {
	case !b.inRegister[address]:
		if b.isWatched(address) || isIsolated && !b.staysPlain(address) {
			v.Flags |= ir.Volatile
		}
		return to.Keep(v)
	case v.Op == ir.OpStore:
		if !strings.HasPrefix(v.Args[0].CalleeName(), abi.BarrierPrefix) {
			v.Args[0] = b.barrier(to, v.Args[0])
		}
		return to.Keep(v)
	}
	value := to.Emit(new(*v))
	if isIsolated || b.everywhere[address] {
		// The variable takes the barrier's result, so the old value dies here, and no register is copied.
		value = b.barrier(to, value)
		to.Store(value, address, v.Align())
	}
	return b.hide(to, abi.VeilPrefix, touchesNothing, value)
}

// staysPlain spares the locals that only pass through a region, and those that clang made for itself.
func (b *body) staysPlain(address *ir.Value) bool {
	if _, isKnown := b.plain[address]; !isKnown {
		b.plain[address] = b.fitsRegister(address)
	}
	return b.plain[address]
}

// keepWrites keeps what a call writes through its arguments, such as a wipe, from being dead once the call is inlined.
func (b *body) keepWrites(to *ir.Builder, call *ir.Value) {
	keep := func(to *ir.Builder) {
		for _, a := range call.CallArgs() {
			if a.Type == ir.Ptr && a.IsLocal() {
				b.hide(to, abi.VeilPrefix+"read.", readsArgument, a)
			}
		}
	}
	if call.Op == ir.OpCall {
		keep(to)
	} else if next := call.Targets[0]; len(next.Phis()) == 0 { // clang gives each invoke a block to go on in
		b.before[next.Values[0]] = slices.Insert(b.before[next.Values[0]], 0, keep)
	}
}
