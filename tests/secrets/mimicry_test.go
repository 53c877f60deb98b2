package secrets

import (
	"debug/elf"
	"encoding/binary"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/rv32"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// qualifiers counts a nexe's instructions by prefix, as in "a.".
func qualifiers(t *testing.T, path string) map[string]int {
	f, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	code, err := f.Section(nexe.Section).Data()
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for ; len(code) >= 4; code = code[4:] {
		if _, prefix := rv32.Unqualify(binary.LittleEndian.Uint32(code)); prefix != "" {
			counts[prefix]++
		}
	}
	return counts
}

// The masked build runs under qemu, so that something other than our simulator gives the answers.
func TestMimicryStandsInForMasks(t *testing.T) {
	testenv.Long(t)
	target, err := isa.Lookup(ami)
	if err != nil {
		t.Fatal(err)
	}
	tracer, hardened := testenv.NewTracer(t), pexe(t, suite, "-O2", "-g", "-fsecret=linearize")
	masked := translate(t, hardened, ami, "-mattr=-ami")
	if counts := qualifiers(t, masked); len(counts) > 0 {
		t.Errorf("the masked build has the qualifiers %v", counts)
	}
	for _, level := range []string{"-O0", "-O2"} { // two register allocators
		nexe := translate(t, hardened, ami, level)
		// Each store has one ghost load, so any other persistent instruction computes an address.
		if counts := qualifiers(t, nexe); counts["a."] == 0 || counts["g."] == 0 || counts["p."] <= counts["g."] {
			t.Errorf("at %s the qualifiers are %v", level, counts)
		}
		first, _ := tracer.RunOn(t, target, input(0), nexe)
		for n := range 8 {
			_, want := tracer.Run(t, target.Qemu, input(n), masked)
			if trace, got := tracer.RunOn(t, target, input(n), nexe); got != want || trace != first {
				t.Fatalf("at %s, secret %d gives another answer than with masks, or another trace than secret 0", level, n)
			}
		}
	}
}

// A side that is longer than a branch reaches, with a loop and a call, runs behind one activating branch.
func TestLongSideIsMimicked(t *testing.T) {
	testenv.Long(t)
	target, err := isa.Lookup(ami)
	if err != nil {
		t.Fatal(err)
	}
	const source = "testdata/side.c"
	native, nexe := build(t, []string{testenv.Tool(t, "clang")}, source), translate(t, pexe(t, source, "-O2", "-fsecret=linearize"), ami)
	if counts := qualifiers(t, nexe); counts["a."] == 0 || counts["p."] < 1024 {
		t.Errorf("the qualifiers are %v", counts)
	}
	var tracer testenv.Tracer
	first, _ := tracer.RunOn(t, target, input(0), nexe)
	for n := range 2 {
		if trace, got := tracer.RunOn(t, target, input(n), nexe); got != run(t, input(n), native) || trace != first {
			t.Errorf("secret %d has the wrong answer, or another trace", n)
		}
	}
}

// A debug record may name the load of a guarded store, which the region takes in.
func TestRegionTakesInADescribedValue(t *testing.T) {
	testenv.Long(t)
	if got := run(t, []byte("1"), testenv.Driver(t), "run", "--arch", ami, pexe(t, "testdata/copy.c", "-O2", "-g")); got != "5\n" {
		t.Errorf("got %q", got)
	}
}
