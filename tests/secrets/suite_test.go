// Package secrets judges hardened nexes by their traces of instruction and data addresses.
package secrets

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

var cost = regexp.MustCompile(`(?m)^pnacl: note: .*\n`)

func run(t *testing.T, stdin []byte, words ...string) string {
	t.Helper()
	cmd := exec.Command(words[0], words[1:]...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil || len(cost.ReplaceAll(stderr.Bytes(), nil)) > 0 {
		t.Fatalf("%s: %v\n%.3000s", cmd, err, &stderr)
	}
	return string(out)
}

func build(t *testing.T, compiler []string, source string, flags ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "program")
	run(t, nil, append(append(compiler, "-Wall", "-Wextra", "-Werror", "-Itestdata", source, "-o", output), flags...)...)
	return output
}

func pexe(t *testing.T, source string, flags ...string) string {
	return build(t, []string{testenv.Driver(t), "cc"}, source, flags...)
}

func translate(t *testing.T, pexe, arch string, flags ...string) string {
	nexe := pexe + "." + arch + strings.Join(flags, "")
	run(t, nil, append([]string{testenv.Driver(t), "translate", "--arch", arch, "-o", nexe, pexe}, flags...)...)
	return nexe
}

// input is the nth secret, and the public bytes, which are the same for all.
func input(n int) []byte {
	secret := make([]byte, 64)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(secret)
	if n < 2 {
		secret = bytes.Repeat([]byte{byte(-n)}, 64)
	}
	secret[63] = byte(n % 100)
	return append(secret, 1, 3, 2, 7, 6, 3, 0, 200)
}

const ami = "riscv32-ami"

func targets(t *testing.T) (all []*isa.Target) {
	names := testenv.Arches(t)
	if os.Getenv("PNACL_TEST_ARCH") == "" {
		names = append(names, ami)
	}
	for _, name := range names {
		target, err := isa.Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, target)
	}
	return all
}

// checkHardened wants native clang's answers, and one trace for all secrets, on each target.
func checkHardened(t *testing.T, source, level string, secrets int, flags ...string) {
	native, hardened := build(t, []string{testenv.Tool(t, "clang")}, source, flags...), pexe(t, source, append([]string{level, "-fsecret=linearize"}, flags...)...)
	tracer, answers := testenv.NewTracer(t), make([]string, secrets)
	for n := range answers {
		answers[n] = run(t, input(n), native)
	}
	for _, target := range targets(t) {
		t.Run(target.Name, func(t *testing.T) {
			t.Parallel()
			nexe := translate(t, hardened, target.Name)
			var first testenv.Trace
			for n, want := range answers {
				trace, got := tracer.RunOn(t, target, input(n), nexe)
				if n == 0 {
					first = trace
				}
				const answerSize = 17 * 4
				for i := 0; i < len(want); i += answerSize {
					if len(got) != len(want) || got[i:i+answerSize] != want[i:i+answerSize] {
						t.Fatalf("secret %d: case %d has the wrong answer", n, i/answerSize)
					}
				}
				if trace != first {
					t.Fatalf("secret %d has the trace %+v, and secret 0 %+v", n, trace, first)
				}
			}
		})
	}
}

const suite = "testdata/suite.c"

func TestSuiteHasOneTrace(t *testing.T) {
	testenv.Long(t)
	for _, level := range []string{"-O2", "-Os"} {
		t.Run(level, func(t *testing.T) { checkHardened(t, suite, level, 100) })
	}
}

// The same judge must see each case leak, or its silence above would mean nothing.
func TestUnprotectedSuiteLeaks(t *testing.T) {
	testenv.Long(t)
	source, err := os.ReadFile(suite)
	if err != nil {
		t.Fatal(err)
	}
	tracer := testenv.NewTracer(t)
	var silent []string
	for _, match := range regexp.MustCompile(`CASE\((\w+)\)`).FindAllSubmatch(source, -1) {
		if name := string(match[1]); name != "round_bit" { // that has the next test
			silent = append(silent, name)
		}
	}
	for _, level := range []string{"-O2", "-O1"} { // at -O2 the optimizer happens to hide the leak of bit_expand
		plain := pexe(t, suite, level, "-DUNPROTECTED")
		for _, target := range isa.All {
			nexe := sync.OnceValue(func() string { return translate(t, plain, target.Name) })
			silent = slices.DeleteFunc(silent, func(name string) bool {
				first, _ := tracer.Run(t, target.Qemu, input(0), nexe(), name)
				return slices.ContainsFunc([]int{1, 2, 3, 4, 5}, func(n int) bool {
					trace, _ := tracer.Run(t, target.Qemu, input(n), nexe(), name)
					return trace != first
				})
			})
		}
	}
	if len(silent) > 0 {
		t.Errorf("%v have one trace on every ISA even without protection", silent)
	}
}

// No trace shows how long a division takes, so this looks for the instruction.
func TestSecretIsNotDivided(t *testing.T) {
	testenv.Long(t)
	divides := func(pexe, arch string) bool {
		code := run(t, nil, testenv.Tool(t, "llvm-objdump"), "--disassemble-symbols=round_bit", "--no-show-raw-insn", translate(t, pexe, arch))
		if !strings.Contains(code, "<round_bit>:") {
			t.Fatalf("round_bit is not in the nexe for %s", arch)
		}
		return strings.Contains(code, "div")
	}
	plain, hardened := pexe(t, suite, "-Os", "-DUNPROTECTED"), pexe(t, suite, "-Os", "-fsecret=linearize")
	if !divides(plain, "x86-64") {
		t.Error("the unprotected program does not divide")
	}
	for _, target := range targets(t) {
		if divides(hardened, target.Name) {
			t.Errorf("the hardened program divides on %s", target.Name)
		}
	}
}
