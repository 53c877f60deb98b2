package tests

import (
	"flag"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var allCoverage = flag.Bool("all-coverage", false, "test coverage and fuzzing on every ISA, and measure zlib's coverage")

// TestInstrumented runs the scripts on coverage, profiles and fuzzing.
func TestInstrumented(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	params := scriptParams(t, "testdata/instrumented")
	if setup := params.Setup; !*allCoverage {
		params.Setup = func(env *testscript.Env) error {
			err := setup(env)
			env.Setenv("ARCHES", "host")
			return err
		}
	}
	testscript.Run(t, params)
}

// zlibCoverage builds zlib with both kinds of instrumentation, runs its tests, and writes a tracefile for each kind.
const zlibCoverage = `
CFLAGS='--coverage -fprofile-instr-generate -fcoverage-mapping' ./configure --static
LLVM_PROFILE_FILE=runs/%m.profraw make test
ln -s "$(command -v llvm-cov)" gcov
lcov -q -c -d . --gcov-tool "$PWD/gcov" -o gcov.info
llvm-profdata merge runs -o all.profdata
llvm-cov export -format=lcov -instr-profile all.profdata example -object minigzip >mapping.info`

// TestZlibCoverage holds the line coverage of zlib under its own tests to that of a native build.
func TestZlibCoverage(t *testing.T) {
	if !*allCoverage {
		t.Skip("make coverage runs this")
	}
	t.Parallel()
	testenv.Tool(t, "lcov")
	build := func(setting string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", setting+zlibCoverage)
		cmd.Dir, cmd.Env = testenv.Source(t, "zlib"), append(os.Environ(), driverEnvironment(t)...)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return cmd.Dir
	}
	native, ours := build("export CC=clang"), build(`eval "$(pnacl env --arch host --prefix prefix)"`)
	for _, tracefile := range []string{"gcov.info", "mapping.info"} {
		want, got := linesRun(t, filepath.Join(native, tracefile)), linesRun(t, filepath.Join(ours, tracefile))
		t.Logf("%s: %.2f%% of %d lines, and natively %.2f%% of %d", tracefile, percentRun(got), len(got), percentRun(want), len(want))
		if len(want) < 3000 || math.Abs(percentRun(got)-percentRun(want)) > percentRun(want)/100 {
			t.Errorf("%s: the shares are more than 1%% apart", tracefile)
		}
		differing := 0
		for line, ran := range want {
			if ranHere, counted := got[line]; !counted || ranHere != ran {
				differing++
			}
		}
		if t.Logf("%d lines differ", differing); differing > len(want)/100 {
			t.Errorf("%s: more than 1%% of the lines differ", tracefile)
		}
	}
}

// linesRun reads one of lcov's tracefiles, and says for each FILE:LINE whether it ran.
func linesRun(t *testing.T, tracefile string) map[string]bool {
	text, err := os.ReadFile(tracefile)
	if err != nil {
		t.Fatal(err)
	}
	lines, file := map[string]bool{}, ""
	for _, record := range strings.Split(string(text), "\n") {
		switch kind, value, _ := strings.Cut(record, ":"); kind {
		case "SF":
			file = filepath.Base(value)
		case "DA":
			fields := strings.Split(value, ",")
			lines[file+":"+fields[0]] = lines[file+":"+fields[0]] || fields[1] != "0"
		}
	}
	return lines
}

func percentRun(lines map[string]bool) float64 {
	run := 0
	for _, ran := range lines {
		if ran {
			run++
		}
	}
	return 100 * float64(run) / float64(max(len(lines), 1))
}
