package bench

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/isa"
	"github.com/rules-pnacl/pnacl/internal/testenv"
)

func BenchmarkAnnotations(b *testing.B) {
	source, dir := filepath.Join(testenv.Root(b), "tests", "annotations", "testdata", "pins.c"), b.TempDir()
	checks, count := []string{"recheck", "twin", "steps"}, newCounter(b)
	// measure gives the instructions of a thousand calls of each check, less those of a function that does nothing.
	measure := func(target *isa.Target, level, mode string) (counts []uint64) {
		run(b, dir, testenv.Driver(b), "cc", level, mode, source, "-o", "pins.pexe")
		run(b, dir, testenv.Driver(b), "translate", level, "--arch", target.Name, "pins.pexe", "-o", "pins.nexe")
		total := func(check int) uint64 {
			n, _ := count(b, target.Qemu, filepath.Join(dir, "pins.nexe"), strconv.Itoa(check), "2718", "4", "1000")
			return n
		}
		for check := range checks {
			counts = append(counts, total(check)-total(len(checks)))
		}
		return counts
	}
	t := newTable("Executed instructions of the annotated PIN checks", "over -O0", "over volatile at -O2")
	for _, target := range isa.All {
		annotated, unoptimized, volatile := measure(target, "-O2", "-DANNOTATED"), measure(target, "-O0", "-DPLAIN"), measure(target, "-O2", "-DVOLATILE")
		for i, name := range checks {
			t.add(name+" on "+target.Name, ratio(annotated[i], unoptimized[i]), ratio(annotated[i], volatile[i]))
		}
	}
	t.withMean().print(b)
}
