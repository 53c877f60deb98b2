package secrets

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// chooser writes C that is hard on the lowering of selects and stores: every width and comparison, swaps,
// stores that overlap, calls, and more live values than there are registers.
type chooser struct{ generator }

const liveValues = 32

var widths = []string{"uint32_t", "int32_t", "uint8_t", "int8_t", "uint16_t", "int16_t", "uint64_t", "int64_t"}

func (g *chooser) local() string { return fmt.Sprint("v", g.IntN(liveValues)) }

func (g *chooser) operand() string {
	return g.pick(g.local(), g.local(), g.local(), g.pick("0", "1", "-1", "100", "2047", "2048", "-2048", "-2049", "0x12345678"))
}

func (g *chooser) place() string {
	return fmt.Sprintf("((%s *)%s)[%s]", g.pick("any8", "any16", "any32", "any32", "any64"),
		g.pick("out", "out", "frame", "moving", "(far + 1200)", "(moving + 4)"), g.pick("0", "0", "1", "2", "known[1] & 1"))
}

func (g *chooser) expression() string {
	x := fmt.Sprintf("(%s)%s", g.pick("uint32_t", "uint32_t", "uint64_t"), g.local())
	return g.pick(g.operand(), g.place(), x+g.pick(" << ", " >> ")+g.pick("3", "("+g.local()+" & 31)"), "(int32_t)"+g.local()+" >> 7",
		x+g.pick(" + ", " - ", " * ")+g.operand(), x+g.pick(" & ", " | ", " ^ ")+g.operand())
}

func (g *chooser) test(depth int) string {
	if depth > 0 && g.IntN(3) == 0 {
		return fmt.Sprintf("%s(%s %s %s)", g.pick("", "!"), g.test(depth-1), g.pick("&", "|", "&&", "||"), g.test(depth-1))
	}
	return fmt.Sprintf("(%s %s %s)", g.local(), g.pick("<", "<=", ">", ">=", "<", ">", "==", "!=", "& 4 &&"), g.operand())
}

func (g *chooser) side() {
	g.printf("{")
	for range 1 + g.IntN(6) {
		switch kind := g.IntN(12); {
		case kind < 4:
			g.printf("%s = %s;", g.local(), g.expression())
		case kind < 7:
			g.printf("%s = %s;", g.place(), g.expression())
		case kind < 9: // a load that may or may not see the store
			g.printf("frame[%d] = %s; %s ^= frame[known[%d] & 3];", 1+g.IntN(3), g.expression(), g.local(), g.IntN(3))
		case kind < 11: // of two that have the same type
			first := g.IntN(liveValues)
			g.printf("{ __auto_type t = v%[1]d; v%[1]d = v%[2]d; v%[2]d = t; }", first, (first+len(widths))%liveValues)
		default:
			g.printf("%s = bump(out + %d, %s);", g.local(), g.IntN(4), g.local())
		}
	}
	g.printf("}")
}

func randomChoices(seed uint64, count int) string {
	g := &chooser{generator{Rand: rand.New(rand.NewPCG(seed, 1))}}
	g.printf("#pragma clang diagnostic ignored \"-Weverything\"\n#include \"harness.h\"")
	for _, bits := range []int{8, 16, 32, 64} {
		g.printf("typedef uint%[1]d_t __attribute__((may_alias, aligned(1))) any%[1]d;", bits)
	}
	g.printf("__attribute__((noinline)) static uint32_t bump(uint32_t *p, uint32_t by) { return *p += by; }")
	var all strings.Builder
	for i := range count {
		g.printf("CASE(choices%d) {\nstatic uint32_t room[2048];\nuint32_t frame[8] = {0}, *moving = out + known[2] %% 4, *far = room + known[2];", i)
		for v := range liveValues {
			g.printf("%s v%d = *(const any64 *)(s + %d);", widths[v%len(widths)], v, g.IntN(56))
		}
		g.printf("for (int round = 0; round < %s; round++) {", g.pick("1", "known[2]"))
		for range 6 {
			g.printf("if (%s)", g.test(2))
			if g.side(); g.IntN(2) == 0 {
				g.printf("else")
				g.side()
			}
		}
		g.printf("}\nuint64_t sum = 0;\nfor (int i = 0; i < 8; i++) sum = sum * 3 + frame[i] + far[1200 + i];")
		for v := range liveValues {
			g.printf("sum = sum * 3 + v%d;", v)
		}
		g.printf("return sum ^ sum >> 32;\n}")
		fmt.Fprintf(&all, " X(choices%d)", i)
	}
	g.printf("#define ALL(X)%s\nMAIN(ALL)", &all)
	return g.text.String()
}

func TestRandomChoices(t *testing.T) {
	testenv.Long(t)
	source := filepath.Join(t.TempDir(), "choices.c")
	if err := os.WriteFile(source, []byte(randomChoices(*seed, *functions/3)), 0o644); err != nil {
		t.Fatal(err)
	}
	checkHardened(t, source, "-O2", 12)
}
