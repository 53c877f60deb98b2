package abi_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// message leaves out what most refusals start with.
func message(err error) string {
	if err == nil {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(err.Error(), "not a valid pexe: "), `in "f": `)
}

// TestRules adds a version, and a _start, to a module that lacks them.
func TestRules(t *testing.T) {
	irtest.Variants(t, "testdata/rules/*.txtar", func(t *testing.T, _, text string) string {
		if !strings.Contains(text, "@_start") {
			text += "define void @_start() { ret void }\n"
		}
		if !strings.Contains(text, "!pnacl.abi") {
			text += "!pnacl.abi = !{!99}\n!99 = !{i32 2}\n"
		}
		_, err := abi.ReadPexe(irtest.Assemble(t, text))
		return message(err)
	})
}

func TestAProgramHasNoInterface(t *testing.T) {
	_, err := abi.InterfaceOf(irtest.Parse(t, "define void @_start() { ret void }"))
	if want := "this pexe is a program, not a library; link it with pnacl cc --library"; message(err) != want {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestWhatAFrameCanHold(t *testing.T) {
	words := slices.Repeat([]*ir.Type{ir.I32}, cdecl.MaxSlots+1)
	variadic := irtest.Parse(t, "declare void @f(...)").Find("f").Type
	for signature, want := range map[*ir.Type]bool{
		ir.Func(ir.F64, words[1:]...): true, ir.Func(ir.F64, words...): false, variadic: false,
		ir.Func(ir.Void, abi.VariadicMark, ir.Ptr): true, ir.Func(abi.VariadicMark): false,
		ir.Func(ir.Int(128)): false, ir.Func(ir.Void, ir.Int(128)): false,
	} {
		if _, got := abi.FrameSignature(signature); got != want {
			t.Errorf("%v: got %v", signature, got)
		}
	}
}
