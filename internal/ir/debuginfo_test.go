package ir_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func debugSample(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("bitcode/testdata/debug.ll")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPositions(t *testing.T) {
	m := irtest.Parse(t, debugSample(t))
	got := map[string]string{"counter": m.Find("counter").Pos().String(), "outer": m.Find("outer").Pos().String()}
	var frames []ir.Frame
	for v := range m.Find("outer").Instructions() {
		if v.Name() != "" {
			got[v.Name()] = v.Pos().String()
		}
		if v.Name() == "sum" {
			frames = v.Loc.Frames()
		}
	}
	want := map[string]string{
		"counter": "main.c:5", "outer": "main.c:7", "sum": "inner.h:3:12",
		"product": "main.c:9:10",                   // on line 0, so the call's
		"slot":    "main.c:7", "plain": "main.c:7", // without a location, so the function's
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]ir.Frame{
		{Function: "inner", Pos: diag.Pos{File: "inner.h", Line: 3, Column: 12}},
		{Function: "outer", Pos: diag.Pos{File: "main.c", Line: 9, Column: 10}},
	}, frames); diff != "" {
		t.Error(diff)
	}
}

func TestPositionsSurviveCycles(t *testing.T) {
	scope := ir.NewDistinctDI(ir.DILexicalBlock, nil)
	scope.Set(ir.FieldScope, scope)
	call := (&ir.Loc{Scope: scope}).Node()
	call.Set(ir.FieldInlinedAt, call)
	if pos := (&ir.Value{Loc: call.Loc()}).Pos(); pos != (diag.Pos{}) || scope.Subprogram() != nil {
		t.Errorf("a cycle has the position %v", pos)
	}
}

func TestStripDebugAgreesWithLLVM(t *testing.T) {
	data := irtest.Assemble(t, debugSample(t))
	want := irtest.Disassemble(t, irtest.Filter(t, data, "opt", "-strip-debug"))
	want, _, _ = strings.Cut(want, "!llvm.module.flags") // LLVM keeps the flags
	for _, read := range []func([]byte) (*ir.Module, error){bitcode.Read, bitcode.ReadLazy} {
		m, err := read(data)
		if err != nil {
			t.Fatal(err)
		}
		m.StripDebug()
		if err := m.Load(); err != nil {
			t.Fatal(err)
		}
		got := irtest.Print(t, m)
		const metadata = `!llvm.module.flags = !{!0}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
`
		if diff := cmp.Diff(strings.Replace(want, "!llvm.loop !2", "!llvm.loop !1", 1)+metadata, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestNewDebugNodes(t *testing.T) {
	file := ir.NewDI(ir.DIFile, ir.DI{ir.FieldFilename: "a.c", ir.FieldDirectory: "/"})
	number := ir.NewDI(ir.DIBasicType, ir.DI{ir.FieldTag: 0x24, ir.FieldName: "int", ir.FieldSize: 32, ir.FieldEncoding: 5})
	member := ir.NewDI(ir.DIDerivedType, ir.DI{ir.FieldTag: 0x0d, ir.FieldName: "x", ir.FieldBaseType: number, ir.FieldOffset: 64})
	record := ir.NewDistinctDI(ir.DICompositeType, ir.DI{ir.FieldTag: 0x13, ir.FieldFile: file, ir.FieldLine: 3, ir.FieldElements: ir.Tuple(member)})
	m := &ir.Module{}
	m.SetNamed("nodes", record, ir.NewExpression(0x23, 8))
	const want = `!nodes = !{!0, !DIExpression(DW_OP_plus_uconst, 8)}

!0 = distinct !DICompositeType(tag: DW_TAG_structure_type, file: !1, line: 3, elements: !2)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{!3}
!3 = !DIDerivedType(tag: DW_TAG_member, name: "x", baseType: !4, offset: 64)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
`
	if diff := cmp.Diff(want, irtest.Print(t, m)); diff != "" {
		t.Error(diff)
	}
	if first := record.Get(ir.FieldElements).Members()[0]; first.Uint(ir.FieldOffset) != 64 || first.Get(ir.FieldUnit) != nil {
		t.Error("the fields do not read back")
	}
}
