package irimport

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	llir "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"

	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func everything(t testing.TB) string {
	text, err := os.ReadFile("testdata/everything.ll")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestReadsAsLLVMDoes(t *testing.T) {
	text := everything(t)
	want := irtest.Disassemble(t, irtest.Assemble(t, text))
	for name, text := range map[string]string{"LF": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n")} {
		m, err := Parse("everything.ll", text)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, irtest.Print(t, m)); diff != "" {
			t.Errorf("%s: -LLVM +ours:\n%s", name, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"@x = global x86_fp80 zeroinitializer":                             "in @x: the portable machine has no type x86_fp80",
		"@x = global i8 addrspace(1)* null":                                "no type i8 addrspace(1)*",
		"%t = type { %t }\n@x = external global %t":                        "the type t contains itself",
		"@x = global double 0x7FF8000000000001":                            "the NaN 0x7FF8000000000001 would lose its payload",
		"declare x86_stdcallcc void @f()":                                  "the calling convention x86_stdcallcc is not portable",
		"@x = global i32 mul (i32 1, i32 2)":                               "LLVM no longer has the constant mul (i32 1, i32 2)",
		"define i32 @f() { ret i64 1 }":                                    "malformed IR in f: ret",
		"define void @f(i8* %p) { store i8 0, i8* %p, align 3\nret void }": "the alignment 3 is not a power of two",
	} {
		if _, err := Parse("t.ll", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %s", text, err, want)
		}
	}
}

func TestMistakesOfAFrontEnd(t *testing.T) {
	for want, build := range map[string]func(*llir.Block){
		"has no terminator": func(*llir.Block) {},
		"in @f: @elsewhere is not in the module": func(b *llir.Block) {
			b.NewRet(b.NewCall(llir.NewFunc("elsewhere", types.I32)))
		},
		"is not defined in the function": func(b *llir.Block) {
			b.NewRet(llir.NewAdd(constant.NewInt(types.I32, 1), constant.NewInt(types.I32, 2)))
		},
		"add of type i32 cannot have the operands [i32 i64]": func(b *llir.Block) {
			b.NewRet(b.NewAdd(constant.NewInt(types.I32, 1), constant.NewInt(types.I64, 2)))
		},
	} {
		m := llir.NewModule()
		build(m.NewFunc("f", types.I32).NewBlock("entry"))
		if _, err := Module(m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzParse checks that whatever is imported can be written.
func FuzzParse(f *testing.F) {
	f.Add(everything(f))
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := Parse("fuzz.ll", text); err == nil {
			if _, err := bitcode.Write(m); err != nil {
				t.Fatal(err)
			}
		}
	})
}
