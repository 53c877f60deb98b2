package bench

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

func BenchmarkAnnotations(b *testing.B) {
	countPINChecks(b, "4 digits, as in the paper", "-DDIGITS=4")
	countPINChecks(b, "a length that is known only at run time", "-UDIGITS")
}

func countPINChecks(b *testing.B, title, length string) {
	source, dir := filepath.Join(testenv.Root(b), "tests", "annotations", "testdata", "pins.c"), b.TempDir()
	checks, count := []string{"recheck", "twin", "steps"}, newCounter(b)
	// measure gives the instructions of a thousand calls of each check, less those of a function that does nothing.
	measure := func(level, mode string) (counts []uint64) {
		run(b, dir, testenv.Driver(b), "cc", level, mode, length, source, "-o", "pins.pexe")
		for _, target := range isa.All {
			run(b, dir, testenv.Driver(b), "translate", level, "--arch", target.Name, "pins.pexe", "-o", "pins.nexe")
			total := func(check int) uint64 {
				n, _ := count(b, target.Qemu, filepath.Join(dir, "pins.nexe"), strconv.Itoa(check), "2718", "4", "1000")
				return n
			}
			idle := total(len(checks))
			for check := range checks {
				counts = append(counts, total(check)-idle)
			}
		}
		return counts
	}
	annotated, unoptimized, volatile := measure("-O2", "-DANNOTATED"), measure("-O0", "-DPLAIN"), measure("-O2", "-DVOLATILE")
	t := newTable("Executed instructions of annotated PIN checks, with "+title, "over -O0", "over volatile at -O2")
	for i, n := range annotated {
		t.add(checks[i%len(checks)]+" on "+isa.All[i/len(checks)].Name, ratio(n, unoptimized[i]), ratio(n, volatile[i]))
	}
	t.withMean().print(b)
}
