package taint

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Hazard is a way in which a secret shows.
type Hazard struct{ What, WayOut string }

// OrDeclassify ends each way out.
const OrDeclassify = ", or pass the value through pnacl_declassify if it may be known"

// The hazards.
var (
	BranchHazard   = &Hazard{"a secret decides this branch", "link with -fsecret=linearize" + OrDeclassify}
	LoopHazard     = &Hazard{"a secret decides how long this loop runs", "give the loop a public bound and link with -fsecret=linearize" + OrDeclassify}
	ConstantHazard = &Hazard{"a secret is divided, which takes a time that depends on it", "link with -fsecret=linearize, which multiplies instead" + OrDeclassify}
	DivisionHazard = &Hazard{"a division takes a time that depends on a secret", "divide by a constant" + OrDeclassify}
	AddressHazard  = &Hazard{"a secret decides the address of this access", "go over every element and keep the one that is wanted" + OrDeclassify}
	SizeHazard     = &Hazard{"a secret decides how much memory is used here", "use the largest size" + OrDeclassify}
	CalleeHazard   = &Hazard{"a secret decides which function is called", "call each function under its own condition" + OrDeclassify}
	FloatHazard    = &Hazard{"floating-point arithmetic takes a time that depends on a secret", "use integers" + OrDeclassify}
	OutputHazard   = &Hazard{"input, output or another request to the system depends on a secret condition", "it cannot be hidden; move it out of the condition" + OrDeclassify}
	ExchangeHazard = &Hazard{"a secret decides a branch inside this atomic operation", "use a lock, and plain accesses" + OrDeclassify}
	RequestHazard  = &Hazard{"a secret is an argument of a request to the system", "keep descriptors, addresses and lengths public" + OrDeclassify}
)

// hazards are in the order of how much they say. One call of a library may have most of them.
var hazards = []*Hazard{
	OutputHazard, RequestHazard, SizeHazard, LoopHazard, CalleeHazard, AddressHazard, DivisionHazard, FloatHazard, ExchangeHazard, ConstantHazard, BranchHazard,
}

// Leak is one instruction at which a secret shows.
type Leak struct {
	*Hazard
	in  *instance
	At  *ir.Value
	why *Step
}

// Function is the one in which the secret shows.
func (l Leak) Function() *ir.Global { return l.in.function }

// Leaks lists the places where a secret shows, once for each context.
func (a *Analysis) Leaks() (found []Leak) {
	for _, in := range a.instances {
		for v := range in.function.Instructions() {
			if h, why := in.hazardAt(v); why.taint != 0 {
				found = append(found, Leak{h, in, v, why.why})
			}
		}
	}
	return found
}

// LeaksAtLink adds the atomic operations that compare, of which most ISAs make a loop with a branch.
// A translator does not look for them, since it must take the pexes of every release.
func (a *Analysis) LeaksAtLink() []Leak {
	found := a.Leaks()
	for _, in := range a.instances {
		for v := range in.function.Instructions() {
			if v.Op != ir.OpCmpXchg && (v.Op != ir.OpAtomicRMW || v.Int < ir.RMWMax) {
				continue
			}
			if compared := in.values[v.ID].with(in.operand(v, 1).secrecy); compared.taint != 0 {
				found = append(found, Leak{ExchangeHazard, in, v, compared.why})
			}
		}
	}
	return found
}

func (in *instance) hazardAt(v *ir.Value) (*Hazard, secrecy) {
	operand := func(i int) secrecy { return in.operand(v, i).secrecy }
	name := v.CalleeName()
	switch kind, isMark := marks.Of(v); {
	case isMark && kind == abi.MarkCondition:
		return BranchHazard, operand(1)
	case cfg.IsBranch(v):
		if l := in.control.CycleOf[v.Block.ID]; l != nil && slices.ContainsFunc(v.Targets, func(to *ir.Block) bool { return in.control.Ends(l, to) }) {
			return LoopHazard, operand(0)
		}
		return BranchHazard, operand(0)
	case v.PointerIndex() >= 0:
		return AddressHazard, operand(v.PointerIndex())
	case v.Op == ir.OpExtractElement, v.Op == ir.OpInsertElement:
		return AddressHazard, operand(len(v.Args) - 1)
	case v.Op.IsDivision() && v.Args[1].IsConstant():
		return ConstantHazard, operand(0)
	case v.Op.IsDivision():
		return DivisionHazard, in.operands(v, 0).secrecy
	case v.Op >= ir.OpFAdd && v.Op <= ir.OpFRem, v.Op >= ir.OpFPToUI && v.Op <= ir.OpFPExt, v.Op == ir.OpFCmp, strings.HasPrefix(name, "llvm.sqrt."):
		return FloatHazard, in.operands(v, 0).secrecy
	case v.Op == ir.OpAlloca, marks.IsAllocator(name):
		return SizeHazard, in.operands(v, 0).secrecy
	case marks.IsCopier(name) && len(v.Args) == 4:
		if name != "memset" && operand(2).taint != 0 {
			return AddressHazard, operand(2)
		} else if operand(1).taint != 0 {
			return AddressHazard, operand(1)
		}
		return SizeHazard, operand(3)
	case v.Op == ir.OpCall && abi.IsService(name):
		if dependence := in.dependence(v); dependence.taint != 0 || name == "__pnacl_exit" { // a status is output, like the bytes of a write
			return OutputHazard, dependence
		}
		return RequestHazard, in.operands(v, 1).secrecy
	case v.Op == ir.OpCall && in.mayCallHost(v) && in.dependence(v).taint != 0:
		return OutputHazard, in.dependence(v)
	case v.Op == ir.OpCall && name == "":
		return CalleeHazard, operand(0)
	}
	return nil, secrecy{}
}
