package leak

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
	LoopHazard     = &Hazard{"a secret decides how long this loop runs", "link with -fsecret=linearize, which runs it to a public bound" + OrDeclassify}
	ConstantHazard = &Hazard{"a secret is divided, which takes a time that depends on it", "link with -fsecret=linearize, which multiplies instead" + OrDeclassify}
	DivisionHazard = &Hazard{"a division takes a time that depends on a secret", "link with -fsecret=linearize, which divides in constant time" + OrDeclassify}
	AddressHazard  = &Hazard{"a secret decides the address of this access", "link with -fsecret=linearize, which scans the array" + OrDeclassify}
	SizeHazard     = &Hazard{"a secret decides how much memory is used here", "use the largest size" + OrDeclassify}
	CalleeHazard   = &Hazard{"a secret decides which function is called", "call each function under its own condition" + OrDeclassify}
	FloatHazard    = &Hazard{"floating-point arithmetic takes a time that depends on a secret", "use integers" + OrDeclassify}
	OutputHazard   = &Hazard{"input, output or another request to the system depends on a secret condition", "it cannot be hidden; move it out of the condition" + OrDeclassify}
	ExchangeHazard = &Hazard{"a secret decides a branch inside this atomic operation", "use a lock, and plain accesses" + OrDeclassify}
	RequestHazard  = &Hazard{"a secret is an argument of a request to the system", "keep descriptors, addresses and lengths public" + OrDeclassify}
)

// MarkedConstantHazard is no leak, but hides them.
var MarkedConstantHazard = &Hazard{"a constant is marked as secret, but its value may have been copied into the code, where it is not followed",
	"make it an array that is not const, or mark it by its name in the file that defines it"}

// hazards are in the order of how much they say. One call of a library may have most of them.
var hazards = []*Hazard{
	OutputHazard, RequestHazard, SizeHazard, LoopHazard, CalleeHazard, AddressHazard, DivisionHazard, FloatHazard, ExchangeHazard, ConstantHazard, BranchHazard,
}

// Call is a function, and the calls that lead to it from an entry point.
type Call struct {
	Function *ir.Global
	At       *ir.Value // in the caller
	Caller   *Call     // nil for an entry point
}

// Leak is one instruction at which a secret shows.
type Leak struct {
	*Hazard
	At  *ir.Value
	Why *Step
	In  *Call
	// IsCoarse says that the call was too costly to follow in order, so the report is more likely to be false.
	IsCoarse bool
}

// Function is the one in which the secret shows.
func (l Leak) Function() *ir.Global { return l.In.Function }

// HazardAt says how a secret may show at v, and which secret does. operand gives the secrecy of each of v's operands,
// own is that of its result, and dependence says whether a secret decides that v runs.
func HazardAt(v *ir.Value, flow *cfg.Info, operand func(int) Secrecy, own, dependence Secrecy) (*Hazard, Secrecy) {
	operands := func(from int) (all Secrecy) {
		for i := from; i < len(v.Args); i++ {
			all = all.With(operand(i))
		}
		return all
	}
	name := v.CalleeName()
	switch kind, isMark := marks.Of(v); {
	case isMark && kind == abi.MarkCondition:
		return BranchHazard, operand(1)
	case cfg.IsBranch(v):
		if l := flow.CycleOf[v.Block.ID]; l != nil && slices.ContainsFunc(v.Targets, func(to *ir.Block) bool { return flow.Ends(l, to) }) {
			return LoopHazard, operand(0)
		}
		return BranchHazard, operand(0)
	case (v.Op == ir.OpCmpXchg || v.Op == ir.OpAtomicRMW && v.Int >= ir.RMWMax) && operand(0).Taint == 0:
		return ExchangeHazard, own.With(operand(1))
	case v.PointerIndex() >= 0:
		return AddressHazard, operand(v.PointerIndex())
	case v.Op == ir.OpExtractElement, v.Op == ir.OpInsertElement:
		return AddressHazard, operand(len(v.Args) - 1)
	case v.Op.IsDivision() && v.Args[1].IsConstant():
		return ConstantHazard, operand(0)
	case v.Op.IsDivision():
		return DivisionHazard, operands(0)
	case v.Op >= ir.OpFAdd && v.Op <= ir.OpFRem, v.Op >= ir.OpFPToUI && v.Op <= ir.OpFPExt, v.Op == ir.OpFCmp, strings.HasPrefix(name, "llvm.sqrt."):
		return FloatHazard, operands(0)
	case v.Op == ir.OpAlloca, marks.IsAllocator(name):
		return SizeHazard, operands(0)
	case marks.IsCopier(name) && len(v.Args) == 4:
		if name != "memset" && operand(2).Taint != 0 {
			return AddressHazard, operand(2)
		} else if operand(1).Taint != 0 {
			return AddressHazard, operand(1)
		}
		return SizeHazard, operand(3)
	case v.Op == ir.OpCall && abi.IsService(name):
		if dependence.Taint != 0 || name == "__pnacl_exit" { // a status is output, like the bytes of a write
			return OutputHazard, dependence
		}
		return RequestHazard, operands(1)
	case v.Op == ir.OpCall && name == "":
		return CalleeHazard, operand(0)
	}
	return nil, Secrecy{}
}
