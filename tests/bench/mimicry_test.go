package bench

import (
	"debug/elf"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/rv32"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

const secretsPerCase = 100

// countCalls runs the suite on each secret. It returns the mean count of instructions from each named function's
// entry to its return, and all that was printed.
func countCalls(b *testing.B, path string, names []string) (means map[string]float64, output string) {
	f, err := elf.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	symbols, err := f.Symbols()
	if err != nil {
		b.Fatal(err)
	}
	entries := map[uint64]string{}
	for _, s := range symbols {
		for _, name := range names {
			if s.Name == name {
				entries[s.Value] = name
			}
		}
	}
	if len(entries) != len(names) {
		b.Fatalf("%s has %d of the %d cases", path, len(entries), len(names))
	}

	means = map[string]float64{}
	var inside string
	var previous, end uint64
	observe := func(events []trace.Event) error {
		for _, e := range events {
			if e.Kind() != trace.Instruction {
				continue
			}
			if at := e.Address(); inside == "" {
				inside, end, previous = entries[at], previous+4, at
			} else if at == end {
				inside = ""
			}
			if inside != "" {
				means[inside] += 1.0 / secretsPerCase
			}
		}
		return nil
	}
	var printed strings.Builder
	for n := range secretsPerCase {
		secret := make([]byte, 64)
		_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(secret[:63]) // one case needs the last byte to differ from 200
		exit, stdout, stderr := testenv.Simulate(b, observe, append(secret, 1, 3, 2, 7, 6, 3, 0, 200), path)
		if exit != (rv32.Exit{}) || inside != "" {
			b.Fatalf("%s ended with %+v in %q\n%s", path, exit, inside, stderr)
		}
		printed.WriteString(stdout)
	}
	return means, printed.String()
}

func BenchmarkMimicry(b *testing.B) {
	suite, dir := filepath.Join(testenv.Root(b), "tests", "secrets", "testdata", "suite.c"), b.TempDir()
	source, err := os.ReadFile(suite)
	if err != nil {
		b.Fatal(err)
	}
	var names []string
	for _, match := range regexp.MustCompile(`CASE\((\w+)\)`).FindAllSubmatch(source, -1) {
		names = append(names, string(match[1]))
	}
	for _, level := range []string{"-O2", "-Os"} {
		var first string
		count := func(protection string, flags ...string) map[string]float64 {
			run(b, dir, testenv.Driver(b), "cc", level, protection, suite, "-o", "suite.pexe")
			run(b, dir, append([]string{testenv.Driver(b), "translate", "--arch", "riscv32-ami", "-o", "suite.nexe", "suite.pexe"}, flags...)...)
			means, output := countCalls(b, filepath.Join(dir, "suite.nexe"), names)
			if first == "" {
				first = output
			} else if output != first {
				b.Fatalf("the answers with %s %s %v differ from the leaky build's", level, protection, flags)
			}
			return means
		}
		leaky, masks, ami := count("-DUNPROTECTED"), count("-fsecret=linearize", "-mattr=-ami"), count("-fsecret=linearize")
		t := newTable("Executed instructions of the suite of secrets on RV32, at "+level, "leaky", "masks", "AMi", "AMi over masks")
		for _, name := range names {
			t.add(name, leaky[name], masks[name], ami[name], ami[name]/masks[name])
		}
		t.withMean().print(b)
	}
}
