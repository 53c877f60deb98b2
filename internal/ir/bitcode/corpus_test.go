package bitcode_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

var stride = flag.Int("stride", 16, "round-trip every Nth source file of musl, zlib and Lua")

// muslArch stands in for the CPU assembly in musl's ARM headers. With it every file compiles, even those that the
// toolchain's libc leaves out.
var muslArch = map[string]string{
	"syscall_arch.h": `
		#define __SYSCALL_LL_E(x) (long)(x), (long)((long long)(x) >> 32)
		#define __SYSCALL_LL_O(x) __SYSCALL_LL_E(x)
		long __syscall0(), __syscall1(), __syscall2(), __syscall3(), __syscall4(), __syscall5(), __syscall6();`,
	"atomic_arch.h": `
		#define a_cas a_cas
		static inline int a_cas(volatile int *p, int t, int s) { return __sync_val_compare_and_swap(p, t, s); }`,
	"pthread_arch.h": `
		uintptr_t __get_tp(void);
		#define MC_PC arm_pc`,
	"reloc.h": `
		void __jump(void *, void *);
		#define CRTJMP(pc, sp) __jump(pc, sp)`,
}

func run(t testing.TB, dir, tool string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, out)
	}
}

// muslFlags prepares musl's headers, and returns the flags that compile against them.
func muslFlags(t testing.TB, musl string) (public, private []string) {
	t.Helper()
	run(t, musl, "make", "ARCH=arm", "obj/include/bits/alltypes.h", "obj/include/bits/syscall.h", "obj/src/internal/version.h")
	for name, text := range muslArch {
		if err := os.WriteFile(filepath.Join(musl, "arch/arm", name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	flags := func(extra string, dirs ...string) []string {
		list := strings.Fields("--target=wasm32 -matomics -mbulk-memory -Xclang -mlong-double-64 -nostdinc -w -c -emit-llvm -o - " + extra)
		for _, dir := range slices.Concat(dirs, []string{"arch/arm", "arch/generic", "obj/include", "include"}) {
			list = append(list, "-I"+filepath.Join(musl, dir))
		}
		return list
	}
	return flags("-DZ_HAVE_UNISTD_H"),
		flags("-std=c99 -ffreestanding -D_XOPEN_SOURCE=700 -Wno-incompatible-pointer-types", "obj/src/internal", "src/include", "src/internal")
}

func TestRealLibraries(t *testing.T) {
	testenv.Long(t)
	musl := testenv.Source(t, "musl")
	public, private := muslFlags(t, musl)
	for _, library := range []struct {
		name, root    string
		globs, levels []string
		flags         []string
	}{
		{"musl", musl, []string{"src/*/*.c", "src/malloc/mallocng/*.c"}, []string{"-O0 -g", "-O2"}, private},
		{"zlib", testenv.Source(t, "zlib"), []string{"*.c"}, []string{"-O0 -g", "-O2", "-O2 -g"}, public},
		{"lua", testenv.Source(t, "lua"), []string{"src/*.c"}, []string{"-O0 -g", "-O2", "-O2 -g"}, public},
	} {
		var files []string
		for _, glob := range library.globs {
			found, err := filepath.Glob(filepath.Join(library.root, glob))
			if err != nil || len(found) == 0 {
				t.Fatalf("%s has no %s: %v", library.name, glob, err)
			}
			files = append(files, found...)
		}
		for i := 0; i < len(files); i += *stride {
			for _, level := range library.levels {
				t.Run(library.name+strings.TrimPrefix(files[i], library.root)+level, func(t *testing.T) {
					t.Parallel()
					data := irtest.Filter(t, nil, "clang", slices.Concat(library.flags, strings.Fields(level), files[i:i+1])...)
					requireRoundTrip(t, data)
				})
			}
		}
	}
}
