package crypto

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var (
	seed     = flag.Uint64("seed", 1, "of the first random program")
	programs = flag.Uint64("programs", 2, "how many random programs to try")
)

// What the holes in a statement may become. All stay within bounds; U is a public byte that only the run knows.
var choices = map[string][]string{
	"S": {"a", "b", "(*h)", "g", "(*pick(&a, h, U))", "many[U & 3]", "many[N8 & 3]", "(*a.link)"},
	"P": {"p", "(*q)"},
	"B": {"S.first", "S.second", "P.bytes", "raw", "(raw + 16)", "(raw + 8 + N8)", "block", "(U & 1 ? raw : block)"},
	"I": {"N8", "N8", "(8 + N8)", "(U & 15)", "(U & 3)", "(15 - U % 8)", "(8 + (signed char)U / 16)", "S.fill"},
	"L": {"N8", "16", "16", "(U & 15)", "(1 + (U & 7))", "(16 - S.fill)", "unknown"},
	"X": {"B[I]", "B[I]", "S.number", "S.words[I & 3]", "P.number", "P.last", "((unsigned char *)&P)[I + 8]", "x"},
	"V": {"X", "X", "key[I]", "key[I]", "key[N8]", "key[N8]", "U", "N8", "X ^ X", "sum(B, L)"},
	"T": {
		"X = V;", "X = key[N8];", "memcpy(B, key, 16);", "X ^= V;", "memcpy(B, key, L);", "memmove(B, B, L);", "memset(B, V, L);", "memset(B, 0, 16);", "S = S;", "P = P;",
		"pnacl_secret(B, L);", "pnacl_public(B, L);", "pnacl_public(raw, 32);", "for (unsigned i = 0; i < L; i++) B[i] = V;", "walk(B, B, L);",
		"for (int i = L; i > 0; i--) B[i - 1] = V;", "put(&S, V);", "for (int i = U; i > 0; i--) put(&S, V);", "actions[U & 1](B, B, L);",
		"deep(B, V, L);", "memcpy(&P, key, unknown + N8);", "for (unsigned i = 0; i < 2 * unknown; i++) ((char *)&P)[i] = V;", "a.link = &S;",
		"block = realloc(block, 16 + U);", "free(h), h = fresh(), a.link = b.link = g.link = many[0].link = many[1].link = many[2].link = many[3].link = &g;",
		"if (U & 1) { T } else { T }", "if (U & 1) { T T }", "for (int k = 0; k < 1 + N8; k++) { T T }", "for (int k = U & 3; k; k--) { T T }",
		"if (S.fill > N8) { T }", "switch (U & 3) { case 0: T case 1: T break; default: T }",
	},
}

// parts are what is looked at after a statement has named something.
var parts = map[string][]string{"B": {"[N8]", "[8 + N8]"}, "S": {".number", ".words[0]", ".second[N8]"}, "P": {".number", ".bytes[N8]", ".last"}, "X": {""}}

var hole = regexp.MustCompile(`\b([SPBILXVTU]|N8)\b`)

// fill also lists some places in the memory that it has chosen.
func fill(r *rand.Rand, text string, places *[]string) string {
	return hole.ReplaceAllStringFunc(text, func(name string) string {
		switch name {
		case "U":
			return fmt.Sprintf("input[%d]", r.IntN(64))
		case "N8":
			return fmt.Sprint(r.IntN(8))
		}
		chosen := fill(r, choices[name][r.IntN(len(choices[name]))], places)
		for _, part := range parts[name] {
			*places = append(*places, chosen+part)
		}
		return chosen
	})
}

// randomProgram moves secret and public bytes about, and branches on some after each step.
func randomProgram(r *rand.Rand) (text string, probes int) {
	const functions, steps, looks = 8, 8, 4
	text = "#include \"random.h\"\n"
	calls := ""
	for f := range functions {
		text += fmt.Sprintf("APART void f%d(void) {\nVARIABLES\n", f)
		for range steps {
			var places []string
			text += fill(r, "T\n", &places)
			for _, place := range places[:min(len(places), looks)] {
				text, probes = text+fill(r, "PROBE("+place+")\n", new([]string)), probes+1
			}
		}
		text, calls = text+"}\n", calls+fmt.Sprintf("f%d();", f)
	}
	return text + "int main(void) { start(); " + calls + " }\n", probes
}

// Every leak that a run shows, the link has reported.
func TestNoLeakOfARunIsMissed(t *testing.T) {
	testenv.Long(t)
	headers, _ := filepath.Abs("testdata")
	for n := *seed; n < *seed+*programs; n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			r, dir := rand.New(rand.NewPCG(n, 0)), t.TempDir()
			text, probes := randomProgram(r)
			write(t, filepath.Join(dir, "random.c"), []byte(text))
			static := reportedLines(pnacl(t, dir, 0, "cc", "-w", "-g", []string{"-O0", "-O2", "-Os"}[n%3], "-I"+headers, "random.c", "-o", "random.pexe"))
			input := make([]byte, 96)
			for i := range input {
				input[i] = byte(r.Uint32())
			}
			write(t, filepath.Join(dir, "input"), input)
			dynamic := reportedLines(pnacl(t, dir, 1, "leaks", "--stdin", "input", "random.pexe"))
			t.Logf("of %d branches, the link reports %d and the run %d", probes, len(static), len(dynamic))
			if missed := slices.DeleteFunc(slices.Clone(dynamic), func(line string) bool { return slices.Contains(static, line) }); len(missed) > 0 {
				t.Errorf("the link has missed %s", strings.Join(missed, ", "))
			}
			if len(dynamic) == 0 || len(static) > probes*3/4 {
				t.Errorf("the comparison says little: %v and %v", static, dynamic)
			}
			if t.Failed() {
				_ = os.CopyFS(t.ArtifactDir(), os.DirFS(dir))
			}
		})
	}
}
