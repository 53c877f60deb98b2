package abi_test

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A specimen is testdata/everything.pexe.
type specimen struct{ *ir.Module }

func (s specimen) first(op ir.Op) *ir.Value {
	for _, f := range s.Functions() {
		for v := range f.Instructions() {
			if v.Op == op {
				return v
			}
		}
	}
	return nil
}

func (s specimen) hint(kinds ...ir.AttrKind) {
	list := &ir.AttrList{}
	for _, kind := range kinds {
		list.Func = append(list.Func, ir.Attr{Kind: kind})
	}
	s.Find("numbers").Attrs = list
}

func (s specimen) phi(a, b *ir.Value) {
	phi := s.first(ir.OpPhi)
	phi.Type, phi.Args = a.Type, []*ir.Value{a, b}
}

func (s specimen) weights() *ir.MD { return s.first(ir.OpSwitch).Meta[0].MD }

func (s specimen) flag() *ir.MD { return s.NamedNodes("llvm.module.flags")[0] }

// TestDamage covers the conditions whose examples LLVM will not assemble.
func TestDamage(t *testing.T) {
	const attachments = "the only attachments are !dbg and branch weights"
	pair := ir.Vector(2, ir.I8)
	stray := func(s specimen) *ir.MD { return ir.Wrap(s.Find("text").Ref()) }
	for want, damages := range map[string][]func(specimen){
		`in "llvm.text": services and intrinsics cannot be defined`: {
			func(s specimen) { s.Find("text").Name = "llvm.text" },
		},
		`in "numbers": optnone needs noinline, and excludes optsize and minsize`: {
			func(s specimen) { s.hint(ir.AttrOptNone) },
			func(s specimen) { s.hint(ir.AttrOptNone, ir.AttrNoInline, ir.AttrOptSize) },
			func(s specimen) { s.hint(ir.AttrOptNone, ir.AttrNoInline, ir.AttrMinSize) },
		},
		`in "_start": this entry point must be an external function of type void ()`: {
			func(s specimen) { s.Find("_start").Kind, s.Find("_start").Init = ir.Variable, ir.Const32(0) },
		},
		`in "__pnacl_exit": it must be declared as an external function of type i32 (i32)`: {
			func(s specimen) { s.Find("__pnacl_exit").Kind = ir.Variable },
		},
		`in "numbers": shufflevector: each index of the mask must name a lane`: {
			func(s specimen) { s.first(ir.OpShuffle).Args[2] = ir.Const(ir.Vector(2, ir.I32), 8) },
			func(s specimen) { s.first(ir.OpShuffle).Args[2] = s.Find("numbers").Params[1] },
		},
		`in "_start": phi: it takes two values from one block`: {
			func(s specimen) { s.phi(ir.Const32(1), ir.Const32(2)) },
			func(s specimen) { s.phi(ir.Const32(0), s.first(ir.OpSwitch).Args[0]) },
			func(s specimen) { s.phi(s.first(ir.OpSwitch).Args[0], ir.Const32(0)) },
			func(s specimen) { s.phi(s.Find("text").Ref(), s.Find("zeros").Ref()) },
			func(s specimen) { s.phi(ir.Const(pair, 1), ir.Const(pair, 2)) },
			func(s specimen) { s.phi(ir.Zero(ir.Array(1, ir.I8)), ir.Zero(ir.Array(1, ir.I8))) },
		},
		`in "numbers": mul: it has a flag that is not allowed`: {
			func(s specimen) { s.first(ir.OpMul).Flags = ir.InBounds },
		},
		`in "numbers": mul: the type i0 is not allowed`: {
			func(s specimen) { s.first(ir.OpMul).Type = ir.Int(0) },
		},
		`in "numbers": mul: the type <0 x i8> is not allowed`: {
			func(s specimen) { s.first(ir.OpMul).Type = ir.Vector(0, ir.I8) },
		},
		`in "_start": switch: it has the case 0 twice`: {
			func(s specimen) { s.first(ir.OpSwitch).Args[2] = ir.Const32(0) },
		},
		`in "_start": switch: ` + attachments: {
			func(s specimen) { s.weights().Fields = s.weights().Fields[:3] },
			func(s specimen) { s.weights().Fields[1] = s.weights().Fields[0] },
			func(s specimen) { s.weights().Kind = ir.DIFile },
			func(s specimen) { s.weights().Fields[0] = s.weights().Fields[1] },
			func(s specimen) {
				v := s.first(ir.OpSwitch)
				s.weights().Fields, v.Args, v.Targets = s.weights().Fields[:2], v.Args[:1], []*ir.Block{v.Targets[1]}
			},
		},
		`in "_start": phi: ` + attachments: {
			func(s specimen) { s.first(ir.OpPhi).Meta = ir.Rarely },
		},
		`in "_start": dbg_declare: a debug record has a source location, and no attachment`: {
			func(s specimen) { s.first(ir.OpDbgDeclare).Loc = nil },
			func(s specimen) { s.first(ir.OpDbgDeclare).Meta = ir.Rarely },
			func(s specimen) { s.first(ir.OpDbgDeclare).Flags = ir.Volatile },
		},
		`in "_start": dbg_declare: a debug record locates only instructions, parameters, literals and poison`: {
			func(s specimen) { s.first(ir.OpDbgDeclare).Args[0] = s.Find("text").Ref() },
			func(s specimen) { s.first(ir.OpDbgDeclare).Args[0] = ir.Zero(ir.Array(1, ir.I8)) },
		},
		"": {
			func(s specimen) { s.Find("_start").DebugNode().Set(ir.FieldName, s.Find("_start").DebugNode()) },
			func(s specimen) { s.first(ir.OpDbgDeclare).Args[0] = ir.Const32(1) },
			func(s specimen) { s.first(ir.OpDbgDeclare).Args[0] = &ir.Value{Op: ir.OpPoison, Type: ir.I32} },
		},
		"the only module flags are the versions of DWARF and of the debug information": {
			func(s specimen) { s.flag().Fields[0] = s.flag().Fields[1] },
			func(s specimen) { s.flag().Fields = append(s.flag().Fields, s.flag().Fields[0]) },
		},
		"the only values in metadata are numbers": {
			func(s specimen) { s.Find("_start").DebugNode().Set(ir.FieldName, stray(s)) },
			func(s specimen) { s.Find("_start").DebugNode().Set(ir.FieldName, &ir.MD{Kind: ir.MDValue}) },
			func(s specimen) { s.first(ir.OpDbgDeclare).Loc.InlinedAt = stray(s) },
			func(s specimen) { s.first(ir.OpDbgDeclare).Extra.MD[0] = stray(s) },
		},
	} {
		for i, damage := range damages {
			m, err := abi.ReadPexe(readFile(t, "testdata/everything.pexe"))
			if err != nil {
				t.Fatal(err)
			}
			damage(specimen{m})
			if got := message(abi.Verify(m)); got != want {
				t.Errorf("case %d: got %q, want %q", i, got, want)
			}
		}
	}
}

func TestMalformedIRIsNotVerified(t *testing.T) {
	m, err := abi.ReadPexe(readFile(t, "testdata/everything.pexe"))
	if err != nil {
		t.Fatal(err)
	}
	body := m.Find("numbers").Blocks[0].Values
	body[0], body[1] = body[1], body[0]
	data, err := bitcode.Write(m)
	if err != nil {
		t.Fatal(err)
	}
	const want = "malformed IR in numbers: mul uses the result of sext where that may not have run"
	if _, err := abi.ReadPexe(data); message(err) != want {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestWhatIsNotBitcode(t *testing.T) {
	_, want := bitcode.Read([]byte("text"))
	if _, err := abi.ReadPexe([]byte("text")); err == nil || message(err) != message(want) {
		t.Errorf("got %v, want %v", err, want)
	}
}
