package secrets

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var (
	seed      = flag.Uint64("seed", 1, "of the random programs")
	functions = flag.Int("functions", 24, "how many random functions to make")
)

// generator writes C whose control flow is reducible, and whose loops have public bounds.
type generator struct {
	*rand.Rand
	text    strings.Builder
	loops   int      // around the statement being written
	labels  []string // that lie ahead, at the ends of the blocks around it
	named   int
	callees int
	repairs bool // secrets may also decide addresses, divisors and the ends of loops
}

func (g *generator) printf(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) public() string {
	if g.loops > 0 && g.IntN(2) == 0 {
		return fmt.Sprint("i", g.IntN(g.loops))
	}
	return fmt.Sprintf("known[%d]", g.IntN(6))
}

func (g *generator) variable() string {
	if g.repairs && g.IntN(4) == 0 {
		return g.element()
	}
	return g.pick("a", "b", "c", "out[("+g.public()+") % 16]")
}

func (g *generator) value() string {
	secret := fmt.Sprintf("s[(%s + %d) %% 64]", g.public(), g.IntN(64))
	if g.repairs && g.IntN(3) == 0 {
		secret = g.leakyValue()
	}
	return fmt.Sprintf("(%s %s %s)", g.pick(g.variable(), secret), g.pick("+", "^", "-", "* 3u +"), g.pick(g.variable(), secret, g.public()))
}

func (g *generator) condition() string {
	public, secret := fmt.Sprintf("%s & %d", g.public(), 1<<g.IntN(2)), fmt.Sprintf("%s & %d", g.value(), 1<<g.IntN(4))
	return g.pick(public, secret, secret, g.value()+" % 256 < "+g.value()+" % 256", secret+" && "+public, public+" || "+secret)
}

func (g *generator) block(depth int) {
	g.named++
	label := fmt.Sprint("end", g.named)
	g.labels = append(g.labels, label)
	g.printf("{")
	for range 1 + g.IntN(3) {
		g.statement(depth)
	}
	g.printf("%s:;\n}", label)
	g.labels = g.labels[:len(g.labels)-1]
}

func (g *generator) statement(depth int) {
	switch kind := g.IntN(10); {
	case depth == 0 || kind < 2:
		g.printf("%s = %s;", g.variable(), g.value())
	case kind < 5:
		g.printf("if (%s)", g.condition())
		if g.block(depth - 1); g.IntN(2) == 0 {
			g.printf("else")
			g.block(depth - 1)
		}
	case kind < 7:
		if g.repairs && g.IntN(2) == 0 {
			g.secretLoop()
		} else {
			g.printf("for (unsigned i%[1]d = 0; i%[1]d < known[%d] %% 4u; i%[1]d++)", g.loops, g.IntN(6))
		}
		g.loops++
		g.block(depth - 1)
		g.loops--
	case kind == 7:
		g.printf("switch (%s %% 4) {", g.pick(g.value(), g.public()))
		for _, label := range []string{"case 0", "case 2", "default"} {
			g.printf("%s:", label)
			g.block(depth - 1)
			g.printf("%s", g.pick("break;", "break;", ""))
		}
		g.printf("}")
	case kind == 8 && g.callees > 0:
		g.printf("a += helper%d(s, known, out);", g.IntN(g.callees))
	default:
		jumps := []string{"return " + g.value() + ";", "goto " + g.pick(g.labels...) + ";"}
		if g.loops > 0 {
			jumps = append(jumps, "break;", "continue;")
		}
		g.printf("if (%s) %s", g.condition(), g.pick(jumps...))
	}
}

func (g *generator) function(head string, depth int) {
	g.printf("%s {\nuint32_t a = s[0], b = known[0], c = 1;", head)
	g.block(depth)
	g.block(depth)
	g.printf("return a + b * 3 + c * 5;\n}")
}

func randomProgram(seed uint64, count int, repairs bool) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), repairs: repairs}
	g.printf("#pragma clang diagnostic ignored \"-Wall\"\n#pragma clang diagnostic ignored \"-Wextra\"\n#include \"harness.h\"")
	if repairs {
		g.tables()
	}
	for ; g.callees < 3; g.callees++ {
		g.function(fmt.Sprintf("__attribute__((noinline)) static uint32_t helper%d(const uint8_t *s, const uint8_t *known, uint32_t *out)", g.callees), 1)
	}
	var all strings.Builder
	for i := range count {
		g.function(fmt.Sprintf("CASE(random%d)", i), 3)
		fmt.Fprintf(&all, " X(random%d)", i)
	}
	g.printf("#define ALL(X)%s\nMAIN(ALL)", &all)
	return g.text.String()
}

func TestRandomControlFlow(t *testing.T) {
	testenv.Long(t)
	source := filepath.Join(t.TempDir(), "random.c")
	if err := os.WriteFile(source, []byte(randomProgram(*seed, *functions, false)), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, level := range []string{"-O0", "-O2"} {
		t.Run(level, func(t *testing.T) { checkHardened(t, source, level, 12) })
	}
}
