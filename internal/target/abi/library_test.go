package abi_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

const smallestLibrary = `
@__pnacl_exports = constant [20 x i8] zeroinitializer
define void @_start() { ret void }
define void @__pnacl_call(ptr %frame) { ret void }
!pnacl.abi = !{!0}
!pnacl.interface = !{!1}
!0 = !{i32 2}
!1 = !{!"{\22version\22:1}"}
`

func TestLibraryRules(t *testing.T) {
	if m := irtest.Parse(t, smallestLibrary); abi.Verify(m) != nil || !abi.IsLibrary(m) {
		t.Fatalf("the smallest library is none: %v", abi.Verify(m))
	}
	for _, c := range []struct {
		message string
		edits   []string
	}{
		{"all but the entry points must be internal", []string{"i32 2", "i32 1"}},
		{"all but the entry points must be internal", []string{"void @__pnacl_call", "void @call"}},
		{"only a library has", []string{"void @__pnacl_call", "internal void @__pnacl_call", "= constant", "= internal constant"}},
		{"external function of type void (ptr)", []string{"ptr %frame", "i64 %frame"}},
		{"must be an external constant", []string{"= constant", "= global"}},
		{"with 5 addresses", []string{"20 x", "16 x"}},
		{"with 5 addresses", []string{"@__pnacl_exports =", "@table = internal"}},
		{"one string in !pnacl.interface", []string{"!{!1}", "!{!1, !1}"}},
		{"interface is not valid", []string{":1}", ":1"}},
	} {
		wantRefusal(t, abi.Verify(irtest.Parse(t, strings.NewReplacer(c.edits...).Replace(smallestLibrary))), c.message)
	}
}

func TestPointersAvoidTheHosts(t *testing.T) {
	m := irtest.Parse(t, smallestLibrary+`
@taken = internal constant <{ ptr }> <{ ptr @far }>
define internal void @far() align 65536 { ret void }`)
	if groups, _ := abi.NumberFunctions(m, abi.Version); groups[0].First != abi.HostFunctions+abi.MaxHostFunctions {
		t.Errorf("the function's pointer is %#x", groups[0].First)
	}
}

func TestFrameSignature(t *testing.T) {
	if got, ok := abi.FrameSignature(ir.Func(ir.F64, ir.Ptr, ir.I64, ir.F32, abi.VariadicMark, ir.I32)); !ok || got != 0o153214 {
		t.Errorf("got %o, %v", got, ok)
	}
	for _, f := range []*ir.Type{
		ir.Func(ir.Int(128)), ir.Func(abi.VariadicMark), ir.Func(ir.Void, ir.Vector(4, ir.I32)), ir.Func(ir.Void, slices.Repeat([]*ir.Type{ir.I32}, 21)...),
	} {
		if _, ok := abi.FrameSignature(f); ok {
			t.Errorf("a frame holds %v", f)
		}
	}
}
