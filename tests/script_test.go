package tests

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

var update = flag.Bool("update", false, "rewrite the files that a failed cmp expected")

func TestScript(t *testing.T) {
	testscript.Run(t, scriptParams(t, "testdata/script"))
}

// scriptParams sets up what the package's comment describes.
func scriptParams(t *testing.T, dir string) testscript.Params {
	targets := testTargets(t)
	clang := testenv.Tool(t, "clang")
	environment := append(driverEnvironment(t), "ROOT="+testenv.Root(t), "PNACL_DEV="+testenv.DevDir(t))
	return testscript.Params{
		Dir:           dir,
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, environment...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"pnacl":  program("pnacl"),
			"sh":     program("sh", "-ec"),
			"native": program(clang),
			"gdb":    gdb,
			"debug":  func(ts *testscript.TestScript, _ bool, args []string) { debug(ts, targets, args) },
			"gotool": goTool,
			"everywhere": func(ts *testscript.TestScript, negated bool, args []string) {
				everywhere(ts, targets, negated, args)
			},
		},
	}
}

// driverEnvironment puts the driver and LLVM on PATH, and shares the user's
// cache, so that libc is built once and not for each test.
func driverEnvironment(t *testing.T) []string {
	store, err := cache.Open()
	if err != nil {
		t.Fatal(err)
	}
	compiler, err := exec.Command(testenv.Driver(t), "cc", "-print-prog-name=cc").Output()
	if err != nil {
		t.Fatal(err)
	}
	path := []string{filepath.Dir(string(compiler)), filepath.Dir(testenv.Tool(t, "clang")), os.Getenv("PATH")}
	return []string{
		"PATH=" + strings.Join(path, ":"), "PNACL_CACHE=" + store.Root(), "ARCHES=" + strings.Join(testenv.Arches(t), " "),
		"PNACL_DISTDIR=" + testenv.DistDir(t), "PNACL_LLVM=" + os.Getenv("PNACL_LLVM"),
	}
}

func testTargets(t *testing.T) []*isa.Target {
	var targets []*isa.Target
	for _, name := range testenv.Arches(t) {
		target, err := isa.Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		targets = append(targets, target)
	}
	return targets
}

// program makes a command that runs name, with first before its own arguments.
func program(name string, first ...string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		err := ts.Exec(name, append(first[:len(first):len(first)], args...)...)
		exit, failed := errors.AsType[*exec.ExitError](err)
		switch {
		case err != nil && (!negated || !failed || !exit.Exited()):
			ts.Fatalf("%s: %v", name, err)
		case err == nil && negated:
			ts.Fatalf("%s succeeded, but should have failed", name)
		case strings.Contains(ts.ReadFile("stderr"), "\ngoroutine "):
			ts.Fatalf("%s panicked", name)
		}
	}
}

// goTool asks outside the script's environment, in which Go would build the tool anew.
func goTool(ts *testscript.TestScript, _ bool, args []string) {
	path, err := exec.Command("go", "tool", "-n", args[0]).Output()
	ts.Check(err)
	ts.Setenv(args[0], strings.TrimSpace(string(path)))
}

// An outcome is all that a run shows.
type outcome struct {
	Stdout, Stderr string
	Status         int
}

var frameLine = regexp.MustCompile(`(?m)^    (#\d+|\.\.\. \d+ more) .*\n`)

// withoutFrames drops backtraces, in which tail calls and the depth of a recursion depend on the ISA.
func (o outcome) withoutFrames() outcome {
	o.Stderr = frameLine.ReplaceAllString(o.Stderr, "")
	return o
}

func everywhere(ts *testscript.TestScript, targets []*isa.Target, negated bool, args []string) {
	flags := flag.NewFlagSet("everywhere", flag.ContinueOnError)
	status := flags.Int("status", 0, "")
	stdin := flags.String("stdin", "", "")
	anyStderr := flags.Bool("nostderr", false, "")
	var level []string
	for _, name := range []string{"O0", "O1", "O2", "O3"} {
		flags.BoolFunc(name, "", func(string) error { level = []string{"-" + name}; return nil })
	}
	ts.Check(flags.Parse(args))
	if flags.NArg() == 0 {
		ts.Fatalf("everywhere needs a pexe")
	}
	pexe, input := flags.Arg(0), ""
	if *stdin != "" {
		input = ts.ReadFile(*stdin)
	}
	name := strings.TrimSuffix(pexe, ".pexe")

	var first outcome
	for i, target := range targets {
		nexe := ts.MkAbs(name + "." + target.Name + ".nexe")
		if err := ts.Exec("pnacl", append([]string{"translate", "--arch", target.Name, "-o", nexe, pexe}, level...)...); err != nil {
			ts.Fatalf("translating for %s: %v", target.Name, err)
		}
		got := runNexe(ts, target, nexe, name, input, flags.Args()[1:])
		if i == 0 {
			first = got
		} else if *anyStderr {
			got.Stderr = first.Stderr
		}
		if diff := cmp.Diff(first.withoutFrames(), got.withoutFrames()); diff != "" {
			ts.Fatalf("%s (-) and %s (+) differ:\n%s", targets[0].Name, target.Name, diff)
		}
	}
	_, _ = fmt.Fprint(ts.Stdout(), first.Stdout)
	_, _ = fmt.Fprint(ts.Stderr(), first.Stderr)
	if (first.Status == *status) == negated {
		ts.Fatalf("%s ended with status %d", pexe, first.Status)
	}
}

// runNexe starts the nexe on its own, not through the driver. A signal gives the status that a shell would.
func runNexe(ts *testscript.TestScript, target *isa.Target, nexe, name, input string, args []string) outcome {
	words := []string{"PNACL_ARGV0=" + name, target.Qemu, nexe}
	if target.GOARCH == runtime.GOARCH || target.GOARCH == "386" && runtime.GOARCH == "amd64" {
		words = []string{words[0], nexe}
	}
	inputFile := nexe + ".stdin"
	ts.Check(os.WriteFile(inputFile, []byte(input), 0o666))
	// The shell is there to redirect the input; Exec alone knows the script's environment.
	err := ts.Exec("sh", append([]string{"-c", `exec env "$@" <"$0"`, inputFile}, append(words, args...)...)...)
	ts.Check(os.Remove(inputFile))
	got := outcome{Stdout: ts.ReadFile("stdout"), Stderr: ts.ReadFile("stderr")}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		got.Status = exit.ExitCode()
		if wait := exit.Sys().(syscall.WaitStatus); wait.Signaled() {
			got.Status = 128 + int(wait.Signal())
		}
	} else {
		ts.Check(err)
	}
	return got
}
