package secret_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func pnacl(t *testing.T, args ...string) (string, error) {
	t.Helper()
	out, err := exec.Command(testenv.Driver(t), args...).CombinedOutput()
	return string(out), err
}

var warning = regexp.MustCompile(`(?m)^pnacl: warning: (\S+):`)

// The lines that say "leak" are reported, and no others.
func TestReports(t *testing.T) {
	testenv.Long(t)
	for _, c := range []struct{ compiler, file string }{
		{"cc", "fields.c"}, {"cc", "aliases.c"}, {"cc", "constants.c"}, {"c++", "constants.c"}, {"cc", "declassified.c"},
		{"cc", "parameters.c"}, {"cc", "atomics.c"}, {"cc", "order.c"}, {"cc", "threads.c"}, {"c++", "classes.cc"},
		{"cc", "marked_constants.c"}, {"c++", "marked_constants.c"},
	} {
		path := filepath.Join("testdata", c.file)
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var want []string
		for i, line := range strings.Split(string(source), "\n") {
			if strings.HasSuffix(line, "// leak") || c.compiler == "c++" && strings.HasSuffix(line, "// leak in C++") {
				want = append(want, fmt.Sprint(path, ":", i+1))
			}
		}
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(c.compiler+" "+level+" "+c.file, func(t *testing.T) {
				t.Parallel()
				language := map[string]string{"cc": "-xc", "c++": "-xc++"}[c.compiler]
				out, err := pnacl(t, c.compiler, level, "-Wno-unused-result", language, path, "-o", filepath.Join(t.TempDir(), "pexe"))
				var got []string
				for _, match := range warning.FindAllStringSubmatch(out, -1) {
					got = append(got, match[1])
				}
				if diff := cmp.Diff(want, slices.Compact(got)); err != nil || diff != "" {
					t.Errorf("%v (-want +got):\n%s\n%.3000s", err, diff, out)
				}
			})
		}
	}
}

// A file without a mark is optimized before anything knows that its constant is a secret.
func TestConstantOfAnotherFile(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"key.c":  "const char key[4] = {1};\nint odd(void) { return key[0] & 1; }\n",
		"main.c": "#include <pnacl.h>\nextern const char key[4];\nint odd(void), puts(const char *);\nint main(void) {\n  pnacl_secret(key, 4);\n  if (odd()) puts(\"odd\");\n}\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, mode := range []string{"warn", "error", "linearize"} {
		out, err := pnacl(t, "cc", "-O2", "-fsecret="+mode, filepath.Join(dir, "key.c"), filepath.Join(dir, "main.c"), "-o", filepath.Join(dir, "pexe"))
		if (err == nil) != (mode == "warn") || !strings.Contains(out, "main.c:5: a constant is marked as secret") || !strings.Contains(out, "the constant is key") {
			t.Errorf("%s: %v\n%s", mode, err, out)
		}
	}
}

// Output under a secret condition leaves a secret in the stream. Later output, and exit, leak it for the same cause.
func TestStreamGivesOneReport(t *testing.T) {
	source := filepath.Join(t.TempDir(), "odd.c")
	const text = `#include <pnacl.h>
#include <stdio.h>
int main(int argc, char **argv) {
  static const unsigned char key[4] = {1, 2, 3, 4};
  pnacl_secret(key, 4);
  if (key[0] & 1) puts("odd");
  printf("%d\n", argc);
}
`
	if err := os.WriteFile(source, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, level := range []string{"-O0", "-O2"} {
		if out, err := pnacl(t, "cc", level, source, "-o", source+".pexe"); err != nil || strings.Count(out, "warning:") != 1 || !strings.Contains(out, "odd.c:6: ") {
			t.Errorf("%s: %v\n%s", level, err, out)
		}
	}
}

// What cannot be a mark is refused, and what belongs to another tool is left alone.
func TestMistakenMarks(t *testing.T) {
	const lone, missing = "C takes this backslash for the start of an escape", "an annotation starts with a backslash"
	for declaration, want := range map[string]string{
		`PNACL_ANNOT("\invariant \\secret()") int key;`:                          lone,
		`PNACL_ANNOT("\invariant \secret()") int key;`:                           lone,
		`PNACL_ANNOT("\secret()") int key;`:                                      lone,
		`PNACL_ANNOT("\requires(n > 0)") void f(int n) {}`:                       lone,
		`PNACL_ANNOT("invariant \\secret()") int key;`:                           missing,
		`PNACL_ANNOT("secret()") int key;`:                                       missing,
		`PNACL_ANNOT("invariant key > 0") int key;`:                              missing,
		`__attribute__((annotate("invariant secret()"))) int key;`:               missing,
		`PNACL_ANNOT("\\invariant secret()") int key;`:                           "a predicate cannot call a function",
		`PNACL_ANNOT("\\invariant \\secret()") const int n = 4; int copy = n;`:   "the value of a secret constant is known only at run time",
		`__attribute__((annotate("secret"), annotate("requires gpu"))) int key;`: "",
	} {
		source := filepath.Join(t.TempDir(), "mark.c")
		if err := os.WriteFile(source, []byte("#include <pnacl.h>\n"+declaration+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		if out, err := pnacl(t, "cc", "-w", "-c", source, "-o", source+".o"); (err == nil) != (want == "") || !strings.Contains(out, want) {
			t.Errorf("%s: want %q; got %v\n%s", declaration, want, err, out)
		}
	}
}
