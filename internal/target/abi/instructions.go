package abi

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

func verifyFunction(f *ir.Global) error {
	if err := verifySignature(f.Type); err != nil {
		return err
	}
	if len(f.ReversePostorder()) != len(f.Blocks) {
		return errors.New("a block cannot be reached")
	}
	count := 0
	for v := range f.Instructions() {
		if count++; count > MaxInstructions {
			return fmt.Errorf("a function has at most %d instructions", MaxInstructions)
		}
		if err := verifyInstruction(v); err != nil {
			return fmt.Errorf("%v: %w", v.Op, err)
		}
	}
	return nil
}

var errNotListed = errors.New("this instruction is not allowed")

func verifyInstruction(v *ir.Value) error {
	if v.Op.IsDebug() {
		return verifyDebugRecord(v)
	}
	if err := verifyOperation(v); err != nil {
		return err
	}
	if v.Type != ir.Void && !IsValueType(v.Type) && !yieldsPair(v) {
		return fmt.Errorf("the type %v is not allowed", v.Type)
	}
	if v.Flags&^allowedFlags(v) != 0 {
		return errors.New("it has a flag that is not allowed")
	}
	if len(v.Meta) > 1 || len(v.Meta) == 1 && (v.Meta[0].Kind != "prof" || !AreBranchWeights(v, v.Meta[0].MD)) {
		return errors.New("the only attachments are !dbg and branch weights")
	}
	for i, a := range v.Args {
		if v.Op == ir.OpExtractValue || i == 0 && v.Callee() != nil {
			continue
		}
		if err := verifyOperand(a); err != nil {
			return err
		}
	}
	return nil
}

// yieldsPair reports whether v is a cmpxchg or calls an intrinsic, whose type has been checked with its name.
func yieldsPair(v *ir.Value) bool {
	return v.Op == ir.OpCmpXchg || v.Callee() != nil && v.Callee().IsDeclaration()
}

func allowedFlags(v *ir.Value) ir.Flags {
	switch {
	case v.Op == ir.OpGEP && v.Flags&ir.InBounds != 0:
		return ir.InBounds | ir.NSW | ir.NUW
	case v.Op == ir.OpGEP:
		return ir.NUW
	case v.Op == ir.OpFence:
		return ir.SingleThread
	case v.PointerIndex() >= 0:
		return ir.Volatile
	}
	return 0
}

func verifyOperand(a *ir.Value) error {
	switch {
	case !IsValueType(a.Type):
		return fmt.Errorf("an operand of type %v is not allowed", a.Type)
	case a.Op == ir.OpGlobal && a.Global.IsDeclaration():
		return errAddressOfImport
	case a.IsLocal(), a.Op == ir.OpGlobal, isLiteral(a):
		return nil
	}
	return errors.New("a constant operand is a number, null, a vector of numbers or a global: no expression, undef or poison")
}

func isLiteral(v *ir.Value) bool {
	if v.Op == ir.OpAggregate {
		return !slices.ContainsFunc(v.Args, func(lane *ir.Value) bool { return lane.Op != ir.OpConst })
	}
	return v.Op == ir.OpConst || v.Op == ir.OpZero || v.Op == ir.OpData
}

// verifyOperation holds the list of instructions, and what is particular to each.
func verifyOperation(v *ir.Value) error {
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpAnd, ir.OpOr, ir.OpXor,
		ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFNeg, ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpFPTrunc, ir.OpFPExt,
		ir.OpICmp, ir.OpFCmp, ir.OpSelect, ir.OpExtractElement, ir.OpInsertElement, ir.OpFence, ir.OpRet, ir.OpBr, ir.OpUnreachable:
		return nil
	case ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem, ir.OpFPToUI, ir.OpFPToSI, ir.OpUIToFP, ir.OpSIToFP:
		return require(max(v.Type.Scalar().Bits, v.Args[0].Type.Scalar().Bits) <= 64, "it is allowed on at most 64 bits")
	case ir.OpPtrToInt, ir.OpIntToPtr:
		return require(v.Type == ir.I32 || v.Args[0].Type == ir.I32, "pointers convert only to and from i32")
	case ir.OpBitcast:
		return require(v.Type != ir.Ptr, "it is not allowed on pointers")
	case ir.OpGEP:
		return require(len(v.Args) == 2 && v.Args[1].Type == ir.I32 && (v.Elem == ir.I8 || isByteArray(v.Elem) && v.Elem.Len <= MemorySize),
			"it takes one i32 index, over i8 or an array of at most 2^30 i8")
	case ir.OpExtractValue:
		return require(v.Args[0].IsLocal() && yieldsPair(v.Args[0]), "it takes only the result of cmpxchg or of an intrinsic")
	case ir.OpShuffle:
		return verifyShuffle(v)
	case ir.OpAlloca:
		return require(v.Elem == ir.I8 && v.Args[0].Type == ir.I32 && v.Align() <= MaxAlign,
			"it takes an i32 count of i8, and an alignment of at most 65536")
	case ir.OpLoad, ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg:
		return verifyAccess(v)
	case ir.OpCall:
		return verifyCall(v)
	case ir.OpPhi:
		return verifyPhi(v)
	case ir.OpSwitch:
		return verifySwitch(v)
	}
	return errNotListed
}

func require(holds bool, rule string) error {
	if holds {
		return nil
	}
	return errors.New(rule)
}

func verifyShuffle(v *ir.Value) error {
	mask := v.Args[2]
	if err := verifyOperand(ir.Zero(v.Type)); err != nil { // before a walk over what may be 2^32 lanes
		return err
	}
	for lane := range mask.Type.Len {
		if index := mask.Member(lane); index == nil || index.Op != ir.OpConst || index.Int >= 2*v.Args[0].Type.Len {
			return errors.New("each index of the mask must name a lane")
		}
	}
	return nil
}

func verifyAccess(v *ir.Value) error {
	t := v.AccessType()
	if v.Order == ir.NotAtomic {
		return require(t.Scalar().Bits%8 == 0, "it moves only whole bytes, and no vector of i1")
	}
	switch {
	case t != ir.I8 && t != ir.I16 && t != ir.I32 && t != ir.I64 && (t != ir.Ptr || v.Op == ir.OpAtomicRMW):
		return fmt.Errorf("it cannot be atomic on %v", t)
	case v.Align() < t.Size():
		return errors.New("an atomic access must state its natural alignment")
	case v.Order == ir.Unordered:
		return errors.New("the ordering unordered is not allowed")
	}
	return require(v.Op != ir.OpAtomicRMW || v.Int <= ir.RMWUMin, "only the integer operations from xchg to umin are allowed")
}

func verifyCall(v *ir.Value) error {
	callee := v.Callee()
	switch {
	case v.Args[0].Op == ir.OpAsm:
		return errors.New("assembly is not allowed")
	case v.Int != ir.CallC || hasAttributes(v.Attrs) || v.Extra != nil && len(v.Extra.Bundles) > 0:
		return errors.New("a call has no convention, attribute or operand bundle")
	case callee == nil:
		return verifySignature(v.Elem)
	case callee.Type != v.Elem:
		return fmt.Errorf("it calls %.200q as %v, but that has type %v", callee.Name, v.Elem, callee.Type)
	}
	if IsMark(callee.Name) && (len(v.Args) != 3 || v.Args[2].Op != ir.OpConst || !Mark(v.Args[2].Int).isInPexes()) {
		return fmt.Errorf("the second argument of %s must be one of the marks", callee.Name)
	}
	if err := verifyAnnotationCall(v, callee.Name); err != nil {
		return err
	}
	for _, prefix := range [...]string{"llvm.ctlz.", "llvm.cttz.", "llvm.abs."} {
		if strings.HasPrefix(callee.Name, prefix) && (len(v.Args) != 3 || !v.Args[2].IsZero()) {
			return fmt.Errorf("the second argument of %.200q must be false", callee.Name)
		}
	}
	return nil
}

func verifyPhi(v *ir.Value) error {
	inputs := make(map[*ir.Block]*ir.Value, len(v.Args))
	for i, from := range v.Targets {
		if earlier := inputs[from]; earlier != nil && !sameOperand(earlier, v.Args[i]) {
			return errors.New("it takes two values from one block")
		}
		inputs[from] = v.Args[i]
	}
	return nil
}

func sameOperand(a, b *ir.Value) bool {
	switch {
	case a == b:
		return true
	case !IsValueType(a.Type) || !isLiteral(a) || !isLiteral(b):
		return a.Op == ir.OpGlobal && a.Global == b.Global
	case a.Op == ir.OpConst:
		return a.Big().Cmp(b.Big()) == 0
	}
	for lane := range a.Type.Len {
		if a.Member(lane).Int != b.Member(lane).Int {
			return false
		}
	}
	return true
}

func verifySwitch(v *ir.Value) error {
	if err := verifyOperand(v.Args[0]); err != nil {
		return err
	}
	cases := make(map[string]bool, len(v.Args))
	for _, when := range v.Args[1:] {
		key := string(when.Big().Bytes())
		if cases[key] {
			return fmt.Errorf("it has the case %v twice", when.Big())
		}
		cases[key] = true
	}
	return nil
}
