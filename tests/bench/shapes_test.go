package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// A shape is one function that a generator might write, of any size.
type shape struct {
	name   string
	size   int
	flags  []string // for compiling and linking
	source func(n int) string
}

// repeated spells a pattern for each number below n, which stands wherever the pattern has a #.
func repeated(n int, pattern string) string {
	var s strings.Builder
	for i := range n {
		s.WriteString(strings.ReplaceAll(pattern, "#", fmt.Sprint(i)))
	}
	return s.String()
}

func interpreter(n int) string {
	return "unsigned a[1024];\n__attribute__((noinline)) unsigned f(const unsigned short *pc, unsigned x) {\nstatic void *t[] = {" +
		repeated(n, "&&L#, ") + "&&end};\ngoto *t[*pc++];\n" + repeated(n, "L#: a[# % 1024] += x * #; x ^= a[# * 7 % 1024]; goto *t[*pc++];\n") +
		"end: return x;\n}\nint main(int n, char **v) { return f((void *)v[1], n); }\n"
}

var shapes = []shape{
	{"an interpreter with 10 computed gotos", 10, []string{"-O2"}, interpreter},
	{"the same with 100", 100, []string{"-O2"}, interpreter},
	{"a switch with 1,000 cases", 1000, []string{"-O2"}, func(n int) string {
		return "unsigned a[1024];\n__attribute__((noinline)) unsigned f(unsigned s, unsigned x) {\nswitch (s) {\n" +
			repeated(n, "case #: a[# % 1024] += x * #; x ^= a[# * 7 % 1024]; break;\n") +
			"}\nreturn x;\n}\nint main(int n, char **v) { return f(n, *v[1]); }\n"
	}},
	{"1,000 stores in a row", 1000, []string{"-O1"}, func(n int) string {
		return fmt.Sprintf("volatile unsigned a[%d];\nint main(int x, char **v) {\n%s}\n", n, repeated(n, "a[#] = x + #;\n"))
	}},
	{"150 branches to linearize", 150, []string{"-O2", "-fsecret=linearize"}, func(n int) string {
		return "#include <pnacl.h>\n#include <unistd.h>\nPNACL_ANNOT(\"\\\\invariant \\\\secret()\") unsigned key[8];\nunsigned out[64];\n" +
			"int main(void) {\nread(0, key, 32);\n" +
			repeated(n, "if (key[# % 8] >> # % 31 & 1) out[# % 64] += #; else out[(# * 5 + 1) % 64] ^= #;\n") + "write(1, out, 256);\n}\n"
	}},
}

// BenchmarkGrowthOfAFunction is BenchmarkGrowth for the shapes of a function on which some pass of LLVM's or ours was once quadratic.
func BenchmarkGrowthOfAFunction(b *testing.B) {
	driver, dir, translator := testenv.Driver(b), b.TempDir(), newTranslator(b)
	results := newTable("Ten times the function, over once", "link CPU", "link memory", "translation CPU", "translation memory")
	for _, shape := range shapes {
		cc := func(args ...string) []string { return append(append([]string{driver, "cc"}, shape.flags...), args...) }
		for name, size := range map[string]int{"one.c": shape.size, "many.c": 10 * shape.size} {
			write(b, filepath.Join(dir, name), []byte(shape.source(size)))
			run(b, dir, cc("-c", name)...)
		}
		s := race(b,
			weighed(b, dir, cc("many.o", "-o", "many.pexe")...),
			weighed(b, dir, cc("one.o", "-o", "one.pexe")...),
			translator.cold("-O2", filepath.Join(dir, "many.pexe")),
			translator.cold("-O2", filepath.Join(dir, "one.pexe")))
		results.add(shape.name, ratio(s[0].cpu, s[1].cpu), ratio(s[0].peakBytes, s[1].peakBytes),
			ratio(s[2].cpu, s[3].cpu), ratio(s[2].peakBytes, s[3].peakBytes))
	}
	results.print(b)
}
