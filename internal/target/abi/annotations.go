package abi

import (
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// AnnotationMetadata names the list that describes a module's annotations, each in one string of JSON.
const AnnotationMetadata = "pnacl.annotations"

// The calls that tie annotations to the code. T is i32, i64 or ptr.
const (
	// BarrierPrefix starts T @pnacl.barrier.T(T), which returns its argument, and of which nothing may be assumed.
	BarrierPrefix = "pnacl.barrier."
	// CapturePrefix starts void @pnacl.capture.T(T, i64 annotation, i32 variable). It gives a variable's value or,
	// with a ptr, its address.
	CapturePrefix = "pnacl.capture."
	// IntrinsicPoint is void (i64 annotation, i32 point, i32 counts). It is passed over if counts is zero.
	IntrinsicPoint = "pnacl.point"
	// OptimizationBarrierPrefix starts the barriers that only LLVM's optimizer sees. They are in stored objects,
	// which fixes the spelling, and never in a pexe.
	OptimizationBarrierPrefix = "pnacl.veil."
)

var carriers = map[string]*ir.Type{"i32": ir.I32, "i64": ir.I64, "p0": ir.Ptr}

// CanCarry reports whether a mark, a barrier or a capture can take a value of the type.
func CanCarry(t *ir.Type) bool { return t.Kind != ir.VectorKind && t.Width() > 0 && t.Width() <= 64 }

// Carried is such a value as an i32, an i64 or a ptr.
func Carried(b *ir.Builder, v *ir.Value) *ir.Value {
	if v.Type == ir.Ptr {
		return v
	}
	return b.Cast(ir.OpZExt, b.Cast(ir.OpBitcast, v, ir.Int(v.Type.Bits)), ir.Int(int(ir.AlignUp(uint64(v.Type.Bits), 32))))
}

// Through passes such a value through a call that returns its argument, and gives it its type back.
func Through(b *ir.Builder, v *ir.Value, call func(carried *ir.Value) *ir.Value) *ir.Value {
	result := call(Carried(b, v))
	if v.Type == ir.Ptr {
		return result
	}
	return b.Cast(ir.OpBitcast, b.Cast(ir.OpTrunc, result, ir.Int(v.Type.Bits)), v.Type)
}

// Point is a kind of place in annotated code.
type Point uint32

// The points. Their numbers are part of the ABI, and of the DWARF.
const (
	PointEnter Point = iota // the function or statement starts
	PointLeave              // it ends
	PointRound              // the body of the loop starts
	PointTest               // the invariants must hold

	PointQuiet Point = 4 // added to a point at which a run has nothing to evaluate; it then takes no instruction
)

// IsQuiet reports whether the point only bounds a region.
func (p Point) IsQuiet() bool { return p&PointQuiet != 0 }

// IsAnnotationCall reports whether a function's name is that of a barrier, a capture or a point.
func IsAnnotationCall(name string) bool {
	return name == IntrinsicPoint || strings.HasPrefix(name, BarrierPrefix) || strings.HasPrefix(name, CapturePrefix)
}

func verifyAnnotationCall(v *ir.Value, name string) error {
	isConstant := func(i int) bool { return i < len(v.Args) && v.Args[i].Op == ir.OpConst }
	switch {
	case name == IntrinsicPoint && (!isConstant(1) || !isConstant(2) || Point(v.Args[2].Int)&^PointQuiet > PointTest):
		return fmt.Errorf("%s takes a constant annotation and one of the points", name)
	case strings.HasPrefix(name, CapturePrefix) && (!isConstant(2) || !isConstant(3)):
		return fmt.Errorf("%.200q takes a constant annotation and variable", name)
	}
	return nil
}
