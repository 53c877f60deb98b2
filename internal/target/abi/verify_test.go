package abi_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// refusedExamples assembles testdata/refused.txtar.
func refusedExamples(t testing.TB) []txtar.File {
	examples := txtar.Parse(readFile(t, "testdata/refused.txtar")).Files
	for i, example := range examples {
		text := string(example.Data)
		if !strings.Contains(text, "@_start") {
			text += "define void @_start() { ret void }\n"
		}
		if !strings.Contains(text, "!pnacl.abi") {
			text += "!pnacl.abi = !{!99}\n!99 = !{i32 1}\n"
		}
		examples[i].Data = irtest.Assemble(t, text)
	}
	return examples
}

func wantRefusal(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want an error with %q", err, message)
	}
}

func TestAllowed(t *testing.T) {
	for name, pexe := range map[string][]byte{
		"frozen":    readFile(t, "testdata/everything.pexe"),
		"from LLVM": irtest.Assemble(t, string(readFile(t, "testdata/everything.ll"))),
	} {
		if _, err := abi.ReadPexe(pexe); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRefused(t *testing.T) {
	for _, example := range refusedExamples(t) {
		_, err := abi.ReadPexe(example.Data)
		wantRefusal(t, err, example.Name)
	}
}

// TestRefusedDamage covers the rules whose examples LLVM will not assemble, or that are too large to write down.
func TestRefusedDamage(t *testing.T) {
	testenv.Long(t)
	find := func(m *ir.Module, op ir.Op) *ir.Value {
		for _, f := range m.Functions() {
			for v := range f.Instructions() {
				if v.Op == op {
					return v
				}
			}
		}
		t.Fatalf("the example has no %v", op)
		return nil
	}
	subprogram := func(m *ir.Module) *ir.MD { return m.Find("_start").DebugNode() }
	for message, damage := range map[string]func(*ir.Module){
		"more than 4194304 globals": func(m *ir.Module) { m.Globals = slices.Repeat(m.Globals[:1], abi.MaxGlobals+1) },
		"a name has at most":        func(m *ir.Module) { m.Find("text").Name = strings.Repeat("x", abi.MaxNameLength+1) },
		"none of them zero":         func(m *ir.Module) { m.Find("text").Name = "a\x00b" },
		"at most 4096 parameters": func(m *ir.Module) {
			m.Find("numbers").Type = ir.Func(ir.Void, slices.Repeat([]*ir.Type{ir.I32}, abi.MaxParameters+1)...)
		},
		"of type i64 (i64, i1)": func(m *ir.Module) {
			call := find(m, ir.OpCall)
			call.Args[1] = ir.Const32(0)
			call.Elem = ir.Func(ir.I64, ir.I32, ir.I1)
			call.Callee().Type = call.Elem
		},
		`"llvm.bswap.i8": only`:     func(m *ir.Module) { m.Find("llvm.ctlz.i64").Name = "llvm.bswap.i8" },
		`"llvm.ctlz.i064": only`:    func(m *ir.Module) { m.Find("llvm.ctlz.i64").Name = "llvm.ctlz.i064" },
		"optnone needs noinline":    func(m *ir.Module) { m.Find("numbers").Attrs = &ir.AttrList{Func: ir.AttrSet{{Kind: ir.AttrOptNone}}} },
		"two values from one block": func(m *ir.Module) { find(m, ir.OpPhi).Args[1] = ir.Const32(4) },
		"the case 0 twice":          func(m *ir.Module) { find(m, ir.OpSwitch).Args[2] = ir.Const32(0) },
		"must name a lane":          func(m *ir.Module) { find(m, ir.OpShuffle).Args[2] = ir.Const(ir.Vector(2, ir.I32), 8) },
		"switch: the only attach":   func(m *ir.Module) { find(m, ir.OpSwitch).Meta = ir.Rarely },
		"dbg_assign: this instruc":  func(m *ir.Module) { find(m, ir.OpDbgDeclare).Op = ir.OpDbgAssign },
		"has a source location":     func(m *ir.Module) { find(m, ir.OpDbgDeclare).Loc = nil },
		"locates only instructions": func(m *ir.Module) { find(m, ir.OpDbgDeclare).Args[0] = m.Find("text").Ref() },
		"only values in metadata":   func(m *ir.Module) { subprogram(m).Set(ir.FieldName, ir.Wrap(m.Find("text").Ref())) },
		"metadata of kind 12":       func(m *ir.Module) { subprogram(m).Set(ir.FieldName, &ir.MD{Kind: 12}) },
	} {
		m, err := abi.ReadPexe(readFile(t, "testdata/everything.pexe"))
		if err != nil {
			t.Fatal(err)
		}
		damage(m)
		wantRefusal(t, abi.Verify(m), message)
	}
}

func TestRefusedSizes(t *testing.T) {
	testenv.Long(t)
	_, err := abi.ReadPexe(make([]byte, abi.MaxFileSize+1)) // never touched, so never in memory
	wantRefusal(t, err, "larger than 1024 MiB")

	m := irtest.Parse(t, "define void @_start() {\nfence seq_cst\nret void\n}\n!pnacl.abi = !{!0}\n!0 = !{i32 1}")
	entry := m.Find("_start").Blocks[0]
	entry.Values = append(slices.Repeat(entry.Values[:1], abi.MaxInstructions), entry.Values[1])
	wantRefusal(t, abi.Verify(m), "instructions")
}

// FuzzReadPexe asks that any bytes are refused or accepted without a panic, and that what is accepted stays so
// when it is written again.
func FuzzReadPexe(f *testing.F) {
	f.Add(readFile(f, "testdata/everything.pexe"))
	for _, example := range refusedExamples(f) {
		// Our own writer's files are a fraction of LLVM's, so more mutations land in the module.
		if m, err := bitcode.Read(example.Data); err == nil {
			if small, err := bitcode.Write(m); err == nil {
				f.Add(small)
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := abi.ReadPexe(data)
		if err != nil {
			return
		}
		again, err := bitcode.Write(m)
		if err != nil {
			t.Fatalf("a valid pexe cannot be written: %v", err)
		}
		if _, err := abi.ReadPexe(again); err != nil {
			t.Fatalf("a valid pexe, written again: %v", err)
		}
	})
}
