//go:build large

package bazel_test

import (
	"fmt"
	"strings"
	"testing"
)

// These take minutes each, so `make bazel-large` runs them and `make test` does not.

func TestTwoThousandSources(t *testing.T) {
	const count = 2000
	w := newWorkspace(t, "checkout", "7.7.1")
	w.configure(t, prebuilt(t))
	var main strings.Builder
	main.WriteString("int printf(const char *, ...);\nint main(void) {\n  int sum = 0;\n")
	for i := 1; i <= count; i++ {
		write(t, w.path(fmt.Sprintf("many/a_folder_with_a_rather_long_name/part_%d.c", i)), fmt.Sprintf("int part%d(void) { return %[1]d; }\n", i))
		fmt.Fprintf(&main, "  int part%d(void);\n  sum += part%[1]d();\n", i)
	}
	write(t, w.path("many/main.c"), main.String()+"  printf(\"%d\", sum);\n}\n")
	write(t, w.path("many/BUILD.bazel"), `load("@rules_pnacl//rules:defs.bzl", "pnacl_binary")
pnacl_binary(name = "many", srcs = glob(["**/*.c"]))`)
	if got, want := w.bazel(t, "run", "//many"), fmt.Sprint(count*(count+1)/2); got != want {
		t.Errorf("the sum is %s, want %s", got, want)
	}
}

// Bazel 9 builds the driver, libc and libc++ itself, and optimizes.
func TestAllFromSourceOn9(t *testing.T) {
	w := newWorkspace(t, "checkout", "9.0.0")
	spawns := w.logged(t, "test", "-c", "opt", "//...", "--test_output=errors")
	contains(t, strings.Join(summary(spawns), "\n"), "PnaclSysroot", "PnaclLibcxx")
	checkHermetic(t, spawns)
	checkZlibTests(t, w, "zlib_test")
}
