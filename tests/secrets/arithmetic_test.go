package secrets

import (
	"debug/elf"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

const arithmetic = "testdata/arithmetic.c"

var wideIntegers = []string{"-Xclang", "-fexperimental-max-bitint-width=256"}

func TestArithmeticHasOneTrace(t *testing.T) {
	testenv.Long(t)
	checkHardened(t, arithmetic, "-O2", 4, wideIntegers...)
}

// A carry is rare, and a few secrets may never take its branch. So this looks at the instructions, on the ISAs
// that have no other way to choose.
func TestArithmeticHasNoBranch(t *testing.T) {
	testenv.Long(t)
	hardened := pexe(t, arithmetic, append([]string{"-O2", "-fsecret=linearize"}, wideIntegers...)...)
	branch := regexp.MustCompile(`(?m)^.*\t(b(eq|ne|lt|ge|gt|le)[uz]?|div\w*|rem\w*|jalr?)\t.*$`)
	for _, target := range targets(t) {
		if target.Machine != elf.EM_RISCV {
			continue
		}
		code, seen := run(t, nil, testenv.Tool(t, "llvm-objdump"), "-d", "--no-show-raw-insn", translate(t, hardened, target.Name)), 0
		for function := range strings.SplitSeq(code, "\n\n") {
			if head, _, _ := strings.Cut(function, "\n"); strings.Contains(head, "<straight_") {
				if seen++; branch.MatchString(function) {
					t.Errorf("on %s, %s has\n%s", target.Name, head, branch.FindString(function))
				}
			}
		}
		if seen < 150 || !branch.MatchString(code) {
			t.Errorf("on %s the listing has %d of the functions, or no branch that the test knows", target.Name, seen)
		}
	}
}
