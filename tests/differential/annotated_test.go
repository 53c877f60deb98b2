package differential

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var annotatedPrograms = flag.Int("annotated", 2, "how many Csmith programs to annotate")

// TestAnnotatedCsmith puts true annotations all over Csmith's programs. No checksum may change, and none may be violated.
func TestAnnotatedCsmith(t *testing.T) {
	for seed, end := *firstSeed, *firstSeed+*annotatedPrograms; seed < end; seed += batchSize {
		dir, driver := t.TempDir(), testenv.Driver(t)
		batch, want := runNatively(t, dir, generate(t, dir, seed, min(batchSize, end-seed)))
		for i, p := range batch {
			batch[i].source = annotate(p)
		}
		writeFile(t, filepath.Join(dir, "batch.c"), append([]byte("static volatile long long witness;\n"), combine(batch)...))
		output(t, dir, driver, "cc", "-O2", "-w", csmithHeaders, "batch.c", "-o", "pexe")
		// x86-32 has the fewest registers to keep the values in.
		out, err := exec.CommandContext(t.Context(), driver, "check", "--arch", "x86-32", filepath.Join(dir, "pexe")).CombinedOutput()
		got := string(out)
		if err != nil || !strings.HasPrefix(got, want) || !strings.Contains(got, "\nheld ") {
			t.Errorf("natively:\n%s\nwith annotations (%v):\n%s", want, err, harmlessVerdict.ReplaceAllString(got, ""))
		}
		t.Logf("%d programs from seed %d: %d annotations held", len(batch), seed, strings.Count(got, "\nheld "))
	}
}

var harmlessVerdict = regexp.MustCompile(`(?m)^(held|never reached|stripped|not executable) .*\n`)

var (
	definitionLine = regexp.MustCompile(`^static .*func_\d+\(.*\)$`)
	variableLine   = regexp.MustCompile(`^(?:static )?(?:const |volatile )*(?:u?int\d+_t|struct \w+|union \w+) [ *a-z]*\b(\w*[gl]_\d+)(\[.*\])? ?[=;]`)
	integer        = regexp.MustCompile(`int\d+_t +([lp]_\d+)[,) ]`)
	statementLine  = regexp.MustCompile(`^(for |if |return|break|continue|goto |[(+-]|(p\d+_g|l|p)_\d)`)
	labelLine      = regexp.MustCompile(`(?m)^lbl_`)
)

// annotate goes by Csmith's layout, which has a statement a line. The predicates compare what the debugger finds
// with what the program itself has put in a volatile.
func annotate(p program) []byte {
	random := rand.New(rand.NewPCG(uint64(p.seed), 0))
	say := func(format string, args ...any) string {
		sensitive := []string{"", ` && \sensitive()`}[random.IntN(2)]
		return fmt.Sprintf("__attribute__((annotate(%q))) ", fmt.Sprintf(format, args...)+sensitive+";")
	}
	lines := strings.Split(string(p.source), "\n")
	var counters string
	var scopes [][]string // the integers that each open block declares
	for i, line := range lines {
		text := strings.TrimSpace(line)
		var declared []string
		for _, match := range integer.FindAllStringSubmatch(text, -1) {
			declared = append(declared, match[1])
		}
		variable, isChosen, visible := variableLine.FindStringSubmatch(text), random.IntN(3) == 0, slices.Concat(scopes...)
		switch {
		case strings.Contains(text, "_main "):
			return []byte(counters + strings.Join(lines, "\n"))
		case definitionLine.MatchString(text):
			scopes = [][]string{declared}
			lines[i] = say(`\ensures %[1]s == \old(%[1]s)`, append(declared, "1")[0]) + line
		case strings.HasPrefix(text, "{"):
			scopes = append(scopes, nil)
		case text == "}":
			scopes = scopes[:len(scopes)-1]
		case variable != nil:
			if line != text {
				scopes[len(scopes)-1] = append(scopes[len(scopes)-1], declared...)
			}
			if test := `\sensitive()`; isChosen {
				if !strings.Contains(text, "struct") && !strings.Contains(text, "union") {
					test = variable[1] + " == " + variable[1]
				}
				lines[i] = say(`\invariant %s`, test) + line
			}
		case !isChosen || !statementLine.MatchString(text) || labelLine.MatchString(restOfStatement(lines, i)):
		case strings.HasSuffix(lines[i-1], ")"): // a body without braces has no room for a second statement
		case strings.HasPrefix(text, "for "):
			counter := fmt.Sprintf("rounds_%d_%d", p.seed, i)
			counters += "static volatile int " + counter + ";\n"
			lines[i] = counter + " = 0; " + say(`\invariant \count() == %s; \ensures \count() == %[1]s`, counter) + line + " if (" + counter + "++, 0); else"
		default:
			name := append(visible, "1")[random.IntN(max(len(visible), 1))]
			lines[i] = fmt.Sprintf("witness = %s; step%d: %s%s", name, i, say(`\assert (long long)%s == witness; \ensures \old((long long)%[1]s == witness)`, name), line)
		}
	}
	return nil
}

// restOfStatement is the blocks of the statement that starts at a line.
func restOfStatement(lines []string, first int) string {
	indent := lines[first][:len(lines[first])-len(strings.TrimLeft(lines[first], " "))]
	rest := lines[first+1:]
	end := slices.IndexFunc(rest, func(line string) bool {
		text, isInside := strings.CutPrefix(line, indent)
		return !strings.HasPrefix(line, "lbl_") && (!isInside || !strings.HasPrefix(text, " ") && !slices.Contains([]string{"{", "}", "else"}, strings.TrimSpace(text)))
	})
	return strings.Join(rest[:end], "\n")
}
