package secrets

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var (
	everything = flag.Bool("all", false, "repair every library, at several levels of optimization")
	keys       = flag.Int("keys", 100, "how many secrets to try, with -all")
)

// share picks the size of a test: for make test, or for make repairs.
func share[T any](small, whole T) T {
	if *everything {
		return whole
	}
	return small
}

func TestRepairsHaveOneTrace(t *testing.T) {
	testenv.Long(t)
	for _, level := range share([]string{"-O2"}, []string{"-O0", "-O2", "-Os"}) {
		t.Run(level, func(t *testing.T) { checkHardened(t, "testdata/repairs.c", level, share(3, *keys)) })
	}
}

func (g *generator) tables() {
	for _, name := range []string{"uint8_t bytes", "int16_t shorts", "uint32_t words", "uint64_t longs"} {
		numbers := make([]string, 100)
		for i := range numbers {
			numbers[i] = fmt.Sprintf("%du", g.Uint64())
		}
		g.printf("#pragma clang diagnostic ignored \"-Wconstant-conversion\"\nstatic const %s[] = {%s};", name, strings.Join(numbers, ", "))
	}
	g.printf("static uint16_t grid[5][9];")
}

// index is a secret below n, in one of the forms that the ranges must see through.
func (g *generator) index(n int) string {
	x, part := g.pick("a", "b", "c", fmt.Sprintf("(uint32_t)s[%d]", g.IntN(64))), 1+g.IntN(n)
	return g.pick(
		fmt.Sprintf("(%s %% %d)", x, n), fmt.Sprintf("(%s & %d)", x, part-1), fmt.Sprintf("(%d - %s %% %d)", n-1, x, part),
		fmt.Sprintf("(%s < %d ? %[1]s : %[3]d)", x, part, n-1), fmt.Sprintf("((%s & 255) * %d >> 8)", x, n),
		fmt.Sprintf("(%s %% %d + %s %% %du)", x, part, g.public(), n-part+1), fmt.Sprintf("((int8_t)%s %% %d + %[2]d - 1)", x, (part+1)/2),
		fmt.Sprintf("(%s %% %d * 2)", x, (part+1)/2),
	)
}

func (g *generator) element() string {
	return g.pick("out["+g.index(16)+"]", "((uint8_t *)out)["+g.index(64)+"]", "grid["+g.index(5)+"]["+g.public()+" % 9u]", "grid["+g.index(5)+"]["+g.index(9)+"]")
}

func (g *generator) leakyValue() string {
	return g.pick(
		"(uint32_t)"+g.pick("bytes", "shorts", "words", "longs")+"["+g.index(100)+"]", "s["+g.index(64)+"]", "word(s + "+g.index(60)+")",
		"(b "+g.pick("/", "%")+" ("+g.pick(g.index(1000), g.public()+" % 99u")+" + 1))",
	)
}

func (g *generator) secretLoop() {
	g.printf(g.pick(
		"for (unsigned i%[1]d = 0, n = %[2]s; i%[1]d < n; i%[1]d++)", "for (unsigned i%[1]d = %[2]s; i%[1]d--;)",
		"for (unsigned i%[1]d = %[2]s; i%[1]d <= 4; i%[1]d += 2)", "for (unsigned i%[1]d = %[2]s; i%[1]d; i%[1]d >>= 1)",
	), g.loops, g.index(4))
}

func TestRandomRepairs(t *testing.T) {
	testenv.Long(t)
	source := filepath.Join(t.TempDir(), "random.c")
	if err := os.WriteFile(source, []byte(randomProgram(*seed, share(1, *functions), true)), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, level := range share([]string{"-O2"}, []string{"-O0", "-O2"}) {
		t.Run(level, func(t *testing.T) { checkHardened(t, source, level, share(3, 12)) })
	}
}
