package secret

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// hazard is a way in which a secret shows.
type hazard struct{ what, wayOut string }

const orDeclassify = ", or pass the value through pnacl_declassify if it may be known"

var (
	branchHazard   = &hazard{"a secret decides this branch", "link with -fsecret=linearize" + orDeclassify}
	loopHazard     = &hazard{"a secret decides how long this loop runs", "give the loop a public bound and link with -fsecret=linearize" + orDeclassify}
	constantHazard = &hazard{"a secret is divided, which takes a time that depends on it", "link with -fsecret=linearize, which multiplies instead" + orDeclassify}
	divisionHazard = &hazard{"a division takes a time that depends on a secret", "divide by a constant" + orDeclassify}
	addressHazard  = &hazard{"a secret decides the address of this access", "go over every element and keep the one that is wanted" + orDeclassify}
	sizeHazard     = &hazard{"a secret decides how much memory is used here", "use the largest size" + orDeclassify}
	targetHazard   = &hazard{"a secret decides which function is called", "call each function under its own condition" + orDeclassify}
	floatHazard    = &hazard{"floating-point arithmetic takes a time that depends on a secret", "use integers" + orDeclassify}
	outputHazard   = &hazard{"input, output or another request to the system depends on a secret condition", "it cannot be hidden; move it out of the condition" + orDeclassify}
	exchangeHazard = &hazard{"a secret decides a branch inside this atomic operation", "use a lock, and plain accesses" + orDeclassify}
	requestHazard  = &hazard{"a secret is an argument of a request to the system", "keep descriptors, addresses and lengths public" + orDeclassify}
)

// hazards are in the order of how much they say. One call of a library may have most of them.
var hazards = []*hazard{
	outputHazard, requestHazard, sizeHazard, loopHazard, targetHazard, addressHazard, divisionHazard, floatHazard, exchangeHazard, constantHazard, branchHazard,
}

// leak is one instruction at which a secret shows.
type leak struct {
	*hazard
	in  *instance
	at  *ir.Value
	why *step
}

func (a *analysis) leaks() (found []leak) {
	for _, in := range a.instances {
		for v := range in.function.Instructions() {
			if h, why := in.hazardAt(v); why.taint != 0 {
				found = append(found, leak{h, in, v, why.why})
			}
		}
	}
	return found
}

// leaksAtLink adds the atomic operations that compare, of which most ISAs make a loop with a branch.
// A translator does not look for them, since it must take the pexes of every release.
func (a *analysis) leaksAtLink() []leak {
	found := a.leaks()
	for _, in := range a.instances {
		for v := range in.function.Instructions() {
			if v.Op != ir.OpCmpXchg && (v.Op != ir.OpAtomicRMW || v.Int < ir.RMWMax) {
				continue
			}
			if compared := in.facts[v.ID].with(in.operand(v, 1).secrecy); compared.taint != 0 {
				found = append(found, leak{exchangeHazard, in, v, compared.why})
			}
		}
	}
	return found
}

func (in *instance) hazardAt(v *ir.Value) (*hazard, secrecy) {
	operand := func(i int) secrecy { return in.operand(v, i).secrecy }
	name := v.CalleeName()
	switch kind, isMark := markOf(v); {
	case isMark && kind == abi.MarkCondition:
		return branchHazard, operand(1)
	case isBranch(v):
		if l := in.control.cycleOf[v.Block.ID]; l != nil && slices.ContainsFunc(v.Targets, func(to *ir.Block) bool { return in.control.ends(l, to) }) {
			return loopHazard, operand(0)
		}
		return branchHazard, operand(0)
	case v.PointerIndex() >= 0:
		return addressHazard, operand(v.PointerIndex())
	case v.Op == ir.OpExtractElement, v.Op == ir.OpInsertElement:
		return addressHazard, operand(len(v.Args) - 1)
	case v.Op.IsDivision() && v.Args[1].IsConstant():
		return constantHazard, operand(0)
	case v.Op.IsDivision():
		return divisionHazard, in.operands(v, 0).secrecy
	case v.Op >= ir.OpFAdd && v.Op <= ir.OpFRem, v.Op >= ir.OpFPToUI && v.Op <= ir.OpFPExt, v.Op == ir.OpFCmp, strings.HasPrefix(name, "llvm.sqrt."):
		return floatHazard, in.operands(v, 0).secrecy
	case v.Op == ir.OpAlloca, slices.Contains(allocators, name):
		return sizeHazard, in.operands(v, 0).secrecy
	case slices.Contains(copiers, name) && len(v.Args) == 4:
		if name != "memset" && operand(2).taint != 0 {
			return addressHazard, operand(2)
		} else if operand(1).taint != 0 {
			return addressHazard, operand(1)
		}
		return sizeHazard, operand(3)
	case v.Op == ir.OpCall && isService(name):
		if whether := in.whether(v); whether.taint != 0 || name == "__pnacl_exit" { // a status is output, like the bytes of a write
			return outputHazard, whether
		}
		return requestHazard, in.operands(v, 1).secrecy
	case v.Op == ir.OpCall && name == "":
		return targetHazard, operand(0)
	}
	return nil, secrecy{}
}
