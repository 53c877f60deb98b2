package instrument

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// An isolated region must run as it is written, and on the real values of its variables. So the optimizer may know
// nothing of them, from inside the region or from outside:
//
//   - A local that the region reads is protected in the whole function. Each value that is stored in it passes a
//     barrier, so no counter is folded or merged with its copy. Each value that is read passes an optimization
//     barrier, so no earlier test tells what it holds. That one costs nothing, since the link removes it.
//   - In the region, each read of such a local and each result of arithmetic passes a barrier too, so nothing is shared
//     with code outside, and nothing is reassociated.
//   - What is in memory is read and written as if it were volatile. An address passes a barrier before a call in the
//     region gets it, and that of a protected variable before anything else can keep it.
//   - A fence precedes each call in the region, so the callee reads its globals again, also once it is inlined.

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
	if abi.CanCarry(v.Type) {
		return u.hide(to, abi.BarrierPrefix, abi.OpaqueCall, v)
	}
	// A vector or a wide integer passes in words.
	count := v.Type.Width() / 32
	words := to.Cast(ir.OpBitcast, v, ir.Vector(count, ir.I32))
	for i := range count {
		words = to.InsertElement(words, u.barrier(to, to.ExtractElement(words, i)), i)
	}
	return to.Cast(ir.OpBitcast, words, v.Type)
}

var touchesNothing = abi.OpaqueCallWith(0)

// protect places an instruction with its barriers, and returns what stands for it.
func (b *body) protect(to *ir.Builder, v *ir.Value) *ir.Value {
	isIsolated := b.isolated[to.Block]
	switch {
	case v.Op == ir.OpLoad || v.Op == ir.OpStore:
		return b.protectAccess(to, v, isIsolated)
	case isIsolated && v.Op.IsBinary() && (abi.CanCarry(v.Type) || v.Type.Width()%32 == 0):
		return b.barrier(to, to.Emit(new(*v)))
	case strings.HasPrefix(v.CalleeName(), "llvm.mem") && len(v.Args) == 5:
		if isIsolated || b.isWatched(v.Args[1]) {
			v.Args[4] = ir.Bool(true) // volatile
		}
	case isOrdinaryCall(v):
		for i, a := range v.CallArgs() {
			v.CallArgs()[i] = b.hideAddress(to, a, isIsolated)
		}
		if isIsolated {
			to.CompilerFence()
		}
	}
	return to.Keep(v)
}

func (b *body) isWatched(address *ir.Value) bool {
	base := baseOf(address)
	return b.protected[base] || b.volatile[base.Global]
}

func (b *body) protectAccess(to *ir.Builder, v *ir.Value, isIsolated bool) *ir.Value {
	address := v.Args[v.PointerIndex()]
	if v.Op == ir.OpStore {
		v.Args[0] = b.hideAddress(to, v.Args[0], false)
	}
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
	return b.hide(to, abi.OptimizationBarrierPrefix, touchesNothing, value)
}

// staysPlain spares the locals that only pass through a region, and those that clang made for itself.
func (b *body) staysPlain(address *ir.Value) bool {
	if _, isKnown := b.plain[address]; !isKnown {
		b.plain[address] = b.fitsRegister(address)
	}
	return b.plain[address]
}

// hideAddress keeps the optimizer from knowing where a pointer leads. So it can neither find a write through it dead,
// as that of a wipe in a helper, nor answer a read from an earlier one, as that of a second comparison.
func (b *body) hideAddress(to *ir.Builder, pointer *ir.Value, isIsolated bool) *ir.Value {
	if pointer.Type != ir.Ptr {
		return pointer
	}
	base := baseOf(pointer)
	isData := base.IsLocal() || base.Global != nil && base.Global.Kind == ir.Variable && !base.Global.Constant
	if isData && (isIsolated || b.isWatched(pointer)) {
		return b.barrier(to, pointer)
	}
	return pointer
}

// isOrdinaryCall leaves out the calls that the toolchain reads, and whose arguments it must see through.
func isOrdinaryCall(v *ir.Value) bool {
	return v.Op.IsCall() && v.Args[0].Op != ir.OpAsm && !strings.HasPrefix(v.CalleeName(), "llvm.") &&
		!strings.HasPrefix(strings.TrimLeft(v.CalleeName(), "_"), "pnacl")
}
