package tests

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// These tables are docs/flags.md as a test: each flag, attribute and pragma works, is harmless, or says so.

// working lists programs that end with status 0 only if what they use is honoured. Each is built with its flags,
// and then without them, when it must fail.
var working = []struct{ flags, program string }{
	{"-fshort-enums -fpack-struct -funsigned-char -fshort-wchar -w", `enum e { X }; struct s { char c; int i; };
		int main(void) { return sizeof(enum e) != 1 || sizeof(struct s) != 5 || (char)200 != 200 || sizeof L"" != 2; }`},
	{"-fshort-wchar -w", `#include <stdint.h>
		#include <stdlib.h>
		#include <wchar.h>
		wchar_t text[] = L"ab";
		int main(void) { return sizeof text != 6 || WCHAR_MIN != 0 || WCHAR_MAX != 65535; }`},
	{"-ftrapv -ftrapv-handler=overflowed", `long long overflowed(long long a, long long b, char op, char bits) { return 0; }
		int main(int argc, char **argv) { return argc + __INT_MAX__ != 0; }`},
	{"-ftrivial-auto-var-init=zero", `A(noinline) int mark(volatile int *p) { int old = p[3]; p[3] = 1; return old; }
		A(noinline) int fresh(void) { int a[4]; return mark(a); }
		int main(void) { return fresh() + fresh(); }`},
	{"-finstrument-functions", `volatile int events;
		A(no_instrument_function) void __cyg_profile_func_enter(void *f, void *from) { events++; }
		A(no_instrument_function) void __cyg_profile_func_exit(void *f, void *from) { events += 10; }
		void f(void) {}
		int main(void) { f(); return events != 12; }`},
	{"-Wl,--defsym=other=one", `int one = 1; extern int other A(weak); int main(void) { return !&other || other != 1; }`},
	{"-DHONOURED", `
		int target(void) { return 4; }
		static int absent(void) A(weakref("nowhere"));
		static int present(void) A(weakref("target"));
		int aliased(void) A(alias("target"));
		#pragma weak missing
		#pragma weak weak_alias = target
		#pragma redefine_extname renamed target
		int missing(void), weak_alias(void), renamed(void);
		A(section("kept"), used, retain) static int member = 5;
		#pragma clang section data="set" bss="zeros" rodata="fixed"
		int set[2] = {6}, zeros[3];
		const int fixed[4] = {7};
		#pragma clang section data="" bss="" rodata=""
		#pragma pack(push, 2)
		struct packed { char c; int i; };
		#pragma pack(pop)
		extern int __start_kept[], __start_set[], __stop_set[], __start_zeros[], __stop_zeros[], __start_fixed[], __stop_fixed[];
		#define SIZE(s) ((unsigned)__stop_##s - (unsigned)__start_##s)
		A(aligned(4096), tls_model("initial-exec")) _Thread_local int local;
		volatile int order;
		A(constructor(300)) static void second(void) { order = order * 10 + 2; }
		A(constructor(200)) static void first(void) { order = order * 10 + 1; }
		void never(void) A(error("it was called"));
		int main(void) {
			if (sizeof(int) != 4) never();
			int *volatile address = &local;
			return !HONOURED || absent || missing || present() + aliased() + weak_alias() + renamed() != 16 || *__start_kept != 5 ||
				SIZE(set) != 8 || *__start_set != 6 || SIZE(zeros) != 12 || SIZE(fixed) != 16 || *__start_fixed != 7 ||
				sizeof(struct packed) != 6 || (unsigned)address % 4096 || order != 12;
		}`},
}

// harmless flags must be taken in silence, and leave the pexe as it is.
const harmless = `-fPIC -fPIE -pie -static -rdynamic -nostartfiles -flto -m32 -mtune=generic -pipe -fuse-ld=gold -Wa,--noexecstack
	-gsplit-dwarf -fcf-protection -fstack-clash-protection -fstack-check -funwind-tables -mstackrealign
	-fno-jump-tables -fno-plt -femulated-tls -ftls-model=initial-exec -ffunction-sections -fdata-sections -Wframe-larger-than=1
	-mthread-model posix -Wl,--as-needed,--build-id,--icf=all,--sort-section=name,--version-script=none,-rpath,/lib,-x
	-Wl,-z,relro,-z,now,-z,noexecstack,-z,defs,--start-group,--end-group,--fatal-warnings,-e,_start,-z,stack-size=65536
	-flto=thin -fwhole-program-vtables -fno-semantic-interposition -Werror -Wl,--thinlto-cache-dir=cache,--thinlto-jobs=2,-plugin-opt=O2
	-Wl,--error-limit=0,--no-rosegment,--build-id=sha1,-z,nocopyreloc,--threads,-mwasm32`

// telling lists what is refused, or ignored with a warning. The message must hold says.
var telling = []struct {
	flags, program, says string
	refused              bool
}{
	{"-pg", "", "its library does not exist here", true},
	{"-fmemory-profile", "", "its library does not exist here", true},
	{"-finstrument-functions-after-inlining", "", "use -finstrument-functions", true},
	{"-ftrap-function=f", "", "a trap always ends the program", true},
	{"-mspeculative-load-hardening", "", "no translation hardens loads", true},
	{"-fsanitize=undefined,kcfi -fsanitize-trap", "", "never by their types in C", true},
	{"-fzero-call-used-regs=all", "", "unsupported option", true},
	{"-fpatchable-function-entry=4", "", "unsupported option", true},
	{"-mbranch-protection=standard", "", "unsupported option", true},
	{"-mlong-double-128", "", "unsupported option", true},
	{"-c -fmath-errno", "", "-fmath-errno has no effect", false},
	{"-c -fsplit-stack", "", "-fsplit-stack has no effect", false},
	{"-c -fstack-usage", "", "-fstack-usage has no effect", false},
	{"-c -frounding-math", "", "unsupported rounding mode", false},
	{"-c -ftrapping-math", "", "unsupported use of floating point exceptions", false},
	{"-c -mretpoline", "", "argument unused", false},
	{"-fshort-wchar", "", "was compiled with wchar_size", false},

	{"-Wl,-e,f", "", "a pexe starts at _start", true},
	{"-Wl,-T,script", "", "linker scripts are not supported", true},
	{"-Wl,-Ttext=0", "", "addresses cannot be chosen", true},
	{"-Wl,-init=f", "", "mark the function as a constructor", true},
	{"-Wl,-fini,f", "", "mark the function as a destructor", true},
	{"-Wl,--defsym=f=0x100", "", "addresses and expressions are not supported", true},
	{"-Wl,-z,stack-size=0x40000000", "", "up to 805306368", true},
	{"-Wl,-z,execstack", "", "no memory of a program can be executed", true},
	{"-Wl,-m,elf_x86_64", "", "the target is always the portable machine", true},
	{"-Wl,-plugin-opt=emit-asm", "", "writes it as bitcode", true},
	{"-Wl,--cref", "", "--cref has no effect", false},
	{"-Wl,--cref,--fatal-warnings", "", "--fatal-warnings", true},
	{"-Wl,-R,a.c", "", "cannot be taken from another file", true},
	{"-fshort-wchar -Wl,--fatal-warnings", "", "--fatal-warnings", true},

	{"-c", `void f(void) A(error("no way")); void g(void) { f(); }`, "a.c:2:49: error: call to 'f' declared with 'error' attribute: no way", true},
	{"-c", `void f(void) A(warning("mind")); void g(void) { f(); __asm__("" ::: "memory"); }`, "warning: call to 'f' declared with 'warning' attribute: mind", false},
	{"-c -Werror", `void f(void) A(warning("mind")); void g(void) { f(); }`, "error: call to 'f'", true},
	{"-c", `void *pick(void) { return 0; } void f(void) A(ifunc("pick"));`, "unknown attribute 'ifunc' ignored", false},
	{"-c", `A(target_clones("avx2", "default")) void f(void) {}`, "multiversioning is not supported", true},
	{"-c", `A(target("avx2")) void f(void) {}`, "not a recognized feature", false},
	{"-c", `A(naked) void f(void) { __asm__("ret"); }`, "not portable", true},
	{"-c", "#pragma STDC FENV_ACCESS ON", "is not supported on this target", false},
	{"-c", "#pragma STDC FENV_ROUND FE_UPWARD", "is not supported on this target", false},
	{"", "#pragma clang fp exceptions(strict)\nvolatile double x; A(constructor) void f(void) { x = x / 3; }", "the portable machine has no", true},
	{"", `A(zero_call_used_regs("all"), constructor) void f(void) { volatile int x = 0; }`, "the attribute zero_call_used_regs has no effect on f", false},
	{"", `A(speculative_load_hardening, constructor) void f(void) { volatile int x = 0; }`, "the attribute speculative_load_hardening has no effect on f", false},
	{"", `extern char __start_code[]; char *volatile p; A(section("code"), constructor) void f(void) { p = __start_code; }`, "which holds the function f", true},
}

// build compiles a program in a new folder, to the file "out".
func build(t *testing.T, flags, program string) (output, messages string, err error) {
	t.Helper()
	dir := t.TempDir()
	if !strings.Contains(program, "main(") {
		program += "\nint main(void) { return 0; }"
	}
	if err := os.WriteFile(filepath.Join(dir, "a.c"), []byte("#define A(...) __attribute__((__VA_ARGS__))\n"+program), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(testenv.Driver(t), append([]string{"cc", "-O2", "a.c", "-o", "out"}, strings.Fields(flags)...)...)
	cmd.Dir = dir
	said, err := cmd.CombinedOutput()
	return filepath.Join(dir, "out"), string(said), err
}

func TestFlagsThatWork(t *testing.T) {
	for _, c := range working {
		t.Run(c.flags, func(t *testing.T) {
			t.Parallel()
			for flags, works := range map[string]bool{c.flags: true, "": false} {
				nexe, messages, err := build(t, "--arch=host "+flags, c.program)
				if err == nil {
					err = exec.Command(nexe).Run()
				}
				if (err == nil) != works {
					t.Errorf("with %q: %v\n%s", flags, err, messages)
				}
			}
		})
	}
}

func TestFlagsThatAreHarmless(t *testing.T) {
	var pexes [2][]byte
	for i, flags := range []string{"", harmless} {
		pexe, messages, err := build(t, flags, "_Thread_local volatile int x; int main(void) { return x; }")
		if err == nil {
			pexes[i], err = os.ReadFile(pexe)
		}
		if err != nil || messages != "" {
			t.Fatalf("%v\n%s", err, messages)
		}
	}
	if !bytes.Equal(pexes[0], pexes[1]) {
		t.Error("the flags changed the pexe")
	}
}

func TestFlagsThatSaySo(t *testing.T) {
	for _, c := range telling {
		output, messages, err := build(t, c.flags, c.program)
		_, absent := os.Stat(output)
		if (err != nil) != c.refused || (absent != nil) != c.refused || !strings.Contains(messages, c.says) {
			t.Errorf("%s %s: want %q, refused: %v; got %v\n%s", c.flags, c.program, c.says, c.refused, err, messages)
		}
	}
}
