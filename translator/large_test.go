package translator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/translator"
)

const generatedCases, generatedSteps = 2100, 8500

// generatedProgram takes each case of a wide switch once, and then goes through one long block. It exits with 100.
func generatedProgram() string {
	var cases, bodies, inputs, steps strings.Builder
	want := uint32(1)
	for i := range uint32(generatedCases) {
		fmt.Fprintf(&cases, "i32 %d, label %%case%[1]d\n", i)
		fmt.Fprintf(&bodies, "case%d:\n%%a%[1]d = xor i32 %%x, %[1]d\n%%b%[1]d = add i32 %%a%[1]d, %%step\nbr label %%join\n", i)
		fmt.Fprintf(&inputs, ", [%%b%d, %%case%[1]d]", i)
		want = want ^ i + 77
	}
	for i := uint32(0); i < generatedSteps; i += 2 {
		fmt.Fprintf(&steps, "%%s%d = xor i32 %%s%d, %[2]d\n%%s%d = add i32 %%s%[1]d, 77\n", i+1, i, i+2)
		want = want ^ i + 77
	}
	return fmt.Sprintf(`declare i32 @__pnacl_exit(i32)
define internal i32 @generated(i32 %%step) noinline {
entry:
br label %%loop
loop:
%%i = phi i32 [0, %%entry], [%%next, %%join]
%%x = phi i32 [1, %%entry], [%%s0, %%join]
switch i32 %%i, label %%join [%s]
%s
join:
%%s0 = phi i32 [%%x, %%loop]%s
%%next = add i32 %%i, 1
%%more = icmp ule i32 %%next, %d
br i1 %%more, label %%loop, label %%straight
straight:
%s
ret i32 %%s%d
}
define void @_start() {
%%got = call i32 @generated(i32 77)
%%right = icmp eq i32 %%got, %d
%%status = select i1 %%right, i32 100, i32 1
%%never = call i32 @__pnacl_exit(i32 %%status)
unreachable
}
!pnacl.abi = !{!0}
!0 = !{i32 2}
`, &cases, &bodies, &inputs, generatedCases, &steps, generatedSteps, int32(want))
}

// llc needs a time that grows with the square of each of these sizes.
func TestLLCGetsNoLongBlockOrWidelyUsedValue(t *testing.T) {
	sandboxed, err := translator.Translate(t.Context(), irtest.Assemble(t, generatedProgram()), translator.Config{Arch: "x86-64", EmitBitcode: true})
	if err != nil {
		t.Fatal(err)
	}
	m, err := bitcode.Read(sandboxed)
	if err == nil {
		err = m.Load()
	}
	if err != nil {
		t.Fatal(err)
	}
	const most = 1000
	total := 0
	for _, f := range m.Functions() {
		uses := f.Uses()
		for _, param := range f.Params {
			if len(uses[param.ID]) > most {
				t.Errorf("a parameter has %d uses", len(uses[param.ID]))
			}
		}
		for v := range f.Instructions() {
			if total++; len(v.Block.Values) > most || v.Op == ir.OpPhi && len(v.Args) > most || v.Op != ir.OpAlloca && len(uses[v.ID]) > most {
				t.Fatalf("%v has %d operands and %d uses, in a block of %d", v.Op, len(v.Args), len(uses[v.ID]), len(v.Block.Values))
			}
		}
	}
	if total < generatedSteps+3*generatedCases {
		t.Errorf("only %d instructions are left", total)
	}
}

func TestGeneratedCodeKeepsItsMeaning(t *testing.T) {
	for _, arch := range testenv.Arches(t) {
		runOn(t, arch, generatedProgram(), 2)
	}
}
