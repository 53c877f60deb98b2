package abi

import (
	"strconv"
	"strings"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// ImportType is the type with which a pexe may declare a name: that of a service or an intrinsic. It is nil for any other name.
func ImportType(name string) *ir.Type {
	if t := fixedImports()[name]; t != nil {
		return t
	}
	if feature, found := strings.CutPrefix(name, FeaturePrefix); found && featureName.MatchString(feature) {
		return ir.Func(ir.I32)
	}
	rest, found := strings.CutPrefix(name, "llvm.")
	dot := strings.LastIndexByte(rest, '.')
	if !found || dot < 0 {
		return nil
	}
	if t := parseSuffix(rest[dot+1:]); t != nil {
		return overloadedType(rest[:dot], t)
	}
	return nil
}

var (
	featureName = lazy.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)
	typeSuffix  = lazy.MustCompile(`^(?:v([1-9][0-9]{0,3}))?([if])([1-9][0-9]{0,3})$`)
)

var fixedImports = sync.OnceValue(func() map[string]*ir.Type {
	types := map[string]*ir.Type{
		IntrinsicThreadPointer:    ir.Func(ir.Ptr),
		IntrinsicSetThreadPointer: ir.Func(ir.Void, ir.Ptr),
		IntrinsicUnwinding:        ir.Func(ir.I32),
		IntrinsicSetUnwinding:     ir.Func(ir.Void, ir.I32),
		IntrinsicTrap:             ir.Func(ir.Void, ir.I32),
		IntrinsicPoint:            ir.Func(ir.Void, ir.I64, ir.I32, ir.I32),
		SecretBytes:               ir.Func(ir.Void, ir.Ptr, ir.I32),
		PublicBytes:               ir.Func(ir.Void, ir.Ptr, ir.I32),
		"llvm.stacksave.p0":       ir.Func(ir.Ptr),
		"llvm.stackrestore.p0":    ir.Func(ir.Void, ir.Ptr),
		"llvm.trap":               ir.Func(ir.Void),
	}
	for name, t := range markTypes {
		types[name] = ir.Func(t, t, ir.I32)
	}
	for suffix, t := range carriers {
		types[BarrierPrefix+suffix], types[CapturePrefix+suffix] = ir.Func(t, t), ir.Func(ir.Void, t, ir.I64, ir.I32)
	}
	for _, s := range Services {
		types[s.Name] = s.Type
	}
	return types
})

// parseSuffix is the inverse of ir.Type.Suffix, for the integers, floats and vectors of the ABI.
func parseSuffix(suffix string) *ir.Type {
	parts := typeSuffix.FindStringSubmatch(suffix)
	if parts == nil {
		return nil
	}
	lanes, _ := strconv.ParseUint(parts[1], 10, 64) // 0 if there are none
	bits, _ := strconv.Atoi(parts[3])
	t := ir.Int(bits)
	if parts[2] == "f" {
		t = map[int]*ir.Type{32: ir.F32, 64: ir.F64}[bits]
	}
	if t != nil && lanes > 0 {
		t = ir.Vector(lanes, t)
	}
	if t == nil || !IsValueType(t) {
		return nil
	}
	return t
}

func overloadedType(intrinsic string, t *ir.Type) *ir.Type {
	if t.Scalar().Kind == ir.FloatKind {
		switch intrinsic {
		case "sqrt", "fabs":
			return ir.Func(t, t)
		case "copysign":
			return ir.Func(t, t, t)
		}
		return nil
	}
	switch intrinsic {
	case "ctpop", "bitreverse":
		return ir.Func(t, t)
	case "bswap":
		if t.Scalar().Bits%16 == 0 {
			return ir.Func(t, t)
		}
	case "ctlz", "cttz", "abs":
		return ir.Func(t, t, ir.I1)
	case "fshl", "fshr":
		return ir.Func(t, t, t, t)
	case "smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat":
		return ir.Func(t, t, t)
	case "sadd.with.overflow", "uadd.with.overflow", "ssub.with.overflow", "usub.with.overflow", "smul.with.overflow", "umul.with.overflow":
		if t.Kind == ir.IntKind && t.Bits <= 64 {
			return ir.Func(ir.Struct(t, ir.I1), t, t)
		}
	}
	return nil
}
