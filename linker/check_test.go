package linker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

func TestCheckObject(t *testing.T) {
	const cpu, wrong = "t.c:2:1: CPU assembly is not portable: ", "t.c:2:1: the LLVM IR of an asm expression is wrong: "
	for statement, want := range map[string]string{
		`asm("%0 = add i32 %1, 1" : "=r"(n) : "r"(x));`:     "",
		`asm volatile("/* barrier */\n\t# too" : "+r"(x));`: "",
		`asm("rdtsc");`: cpu + `"rdtsc"`,
		`asm("movl %1, %0\n\tincl %0" : "=r"(n) : "r"(x));`:   cpu + `"movl %1, %0"`,
		`asm("add %w0, %w1, 1" : "=r"(n) : "r"(x));`:          cpu + `"add %w0, %w1, 1"`,
		`asm("fence rw, rw");`:                                cpu + `"fence rw, rw"`,
		`asm("local.get %1\ni32.popcnt" : "=r"(n) : "r"(x));`: cpu + `"local.get %1"`,

		`asm("%%t = add i32 %1, 1\n%0 = plus i32 %%t, 1" : "=r"(n) : "r"(x));`: wrong + `cannot parse "%0 = plus i32 %t, 1"`,
		`asm("%0 = zext i8 %1 to i32" : "=r"(n) : "r"(x));`:                    wrong + "it uses %1 as i8, but that has type i32",
		`asm("%0 = zext i32 %1 to i64" : "=r"(n) : "r"(x));`:                   wrong + "it gives %0 a value of type i64, but that operand has type i32",
		`asm("%0 = add i32 %1, %2" : "=r"(n) : "r"(x), "r"(1.0));`:             wrong + "add of type i32 cannot have the operands [i32 double]",
		`asm("%%t = add i32 %1, 1" : "=r"(n) : "r"(x));`:                       wrong + "it never assigns to the output %0",
		`asm("%1 = add i32 1, 1" : "=r"(n) : "r"(x));`:                         wrong + "it assigns to %1, which is an input",
		`asm("%0 = add i32 %%nothing, 1" : "=r"(n));`:                          wrong + "%nothing is not defined",
		`asm("%0 = call i32 @llvm.ctpop.i64(i32 %1)" : "=r"(n) : "r"(x));`:     wrong + "@llvm.ctpop.i64 has the type i64 (i64), but is called as i32 (i32)",
		`asm("%0 = call i32 @llvm.popcount.i32(i32 %1)" : "=r"(n) : "r"(x));`:  wrong + "the portable machine has no intrinsic @llvm.popcount.i32",
		`asm("%0 = call i32 @llvm.lround.i32.f32(double 1.0)" : "=r"(n));`:     wrong + "@llvm.lround.i32.f32 is for f32, but is called as i32 (double)",
		`asm("ret void");`: wrong + "it cannot return",
	} {
		source := fmt.Sprintf("int f(int x) { int n = 0;\n%s\nreturn n + x; }\n", statement)
		got := ""
		if err := CheckObject("t.o", compile(t, "t.c", source, "-gline-tables-only")); err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s\n got: %s\nwant: %s", statement, got, want)
		}
	}
}

func TestCheckObjectWithoutLines(t *testing.T) {
	for source, want := range map[string]string{
		`void spin(void) { asm("pause"); }`: `t.c: CPU assembly is not portable: "pause" in function spin`,
		`asm(".globl x");`:                  "t.c: assembly outside a function is not portable",
	} {
		if err := CheckObject("t.o", compile(t, "t.c", source)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", source, err, want)
		}
	}
	if bitcode.MayHoldAsm(compile(t, "t.c", "int f(void) { return 1; }", "-g")) {
		t.Error("an object without asm would be decoded")
	}
}
