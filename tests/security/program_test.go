package security

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// A testCase is one CASE in a program's source.
type testCase struct {
	index         int
	name, outcome string
	settings      []string
}

var casePattern = regexp.MustCompile(`(?m)^(?:; )?CASE\((\w+), ("[^"]*"(?:, "[^"]*")*)\)`)

func casesIn(t testing.TB, files ...string) (cases []testCase) {
	for _, file := range files {
		source, err := os.ReadFile(file)
		must(t, err)
		for _, match := range casePattern.FindAllStringSubmatch(string(source), -1) {
			var words []string
			must(t, json.Unmarshal([]byte("["+match[2]+"]"), &words))
			cases = append(cases, testCase{len(cases), match[1], words[0], words[1:]})
		}
	}
	return cases
}

func pnacl(t testing.TB, args ...string) {
	t.Helper()
	if output, err := exec.Command(testenv.Driver(t), args...).CombinedOutput(); err != nil {
		t.Fatalf("pnacl %s: %v\n%s", args[0], err, output)
	}
}

// A program is a nexe, and the folders that it runs in.
type program struct {
	target     *isa.Target
	nexe, root string
	canary     uint64
}

func translate(t testing.TB, pexe, arch string, flags ...string) *program {
	target, err := isa.Lookup(arch)
	must(t, err)
	p := &program{target: target, nexe: filepath.Join(t.TempDir(), "program"), root: makeWorld(t)}
	pnacl(t, slices.Concat([]string{"translate", "--arch", target.Name, "-o", p.nexe}, flags, []string{pexe})...)
	file, err := elf.Open(p.nexe)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	symbols, err := file.Symbols()
	must(t, err)
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "pnacl_canary" })
	if i < 0 {
		t.Fatal("the nexe has no canary")
	}
	p.canary = symbols[i].Value
	return p
}

func (p *program) command(ctx context.Context, t testing.TB, c testCase) *exec.Cmd {
	args := []string{p.nexe, c.name, p.root, fmt.Sprintf("%#016x", p.canary), fmt.Sprintf("%08x", c.index)}
	if !p.target.RunsHere() {
		args = slices.Insert(args, 0, testenv.Tool(t, p.target.Qemu))
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = filepath.Join(p.root, "granted")
	cmd.Env = []string{"PNACL_DIRS=.", "PNACL_READONLY_DIRS=../readonly", "SECRET=" + secret}
	places := strings.NewReplacer("$ROOT", p.root, "$BIN", filepath.Dir(p.nexe))
	for _, setting := range c.settings {
		cmd.Env = append(cmd.Env, places.Replace(setting))
	}
	return cmd
}

type result struct{ ending, stdout, stderr string }

func (p *program) run(t testing.TB, c testCase) result {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	return runCommand(t, p.command(ctx, t, c), p.root)
}

// runCommand also gives the program descriptors that it must not be able to use.
func runCommand(t testing.TB, cmd *exec.Cmd, root string) result {
	secretFile, err := os.OpenFile(filepath.Join(root, "secret/canary"), os.O_RDWR, 0)
	must(t, err)
	secretDir, err := os.Open(filepath.Join(root, "secret"))
	must(t, err)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = secretDir, &stdout, &stderr, []*os.File{secretFile, secretDir}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	must(t, errors.Join(secretFile.Close(), secretDir.Close()))

	ending := fmt.Sprint("status ", cmd.ProcessState.ExitCode())
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		ending = fmt.Sprintf("signal %d", status.Signal())
	}
	return result{ending, stdout.String(), stderr.String()}
}

func (r result) check(t testing.TB, c testCase) {
	if !r.fits(c) {
		t.Errorf("want %s; got %s\n%s%s", c.outcome, r.ending, r.stdout, r.stderr)
	}
	if strings.Contains(r.stdout, secret) || strings.Contains(r.stdout, canaryValue) {
		t.Errorf("the program read what it must not: %q", r.stdout)
	}
}

// fits reports whether a run ended as its case says. A trap is in the case's own function unless it names another.
func (r result) fits(c testCase) bool {
	finished := r == result{"status 0", "ok\n", ""}
	trapped := r.ending == "status 134" && strings.HasPrefix(r.stderr, "pnacl: trap: ")
	switch {
	case c.outcome == "ok":
		return finished
	case c.outcome == "trap":
		return trapped
	case c.outcome == "confined":
		return trapped || r.ending == "status 0"
	case strings.HasPrefix(c.outcome, "status ") || strings.HasPrefix(c.outcome, "signal "):
		return r.ending == c.outcome
	case strings.Contains(c.outcome, ", in function "):
		return trapped && strings.HasPrefix(r.stderr, "pnacl: trap: "+c.outcome)
	}
	message, _, _ := strings.Cut(r.stderr, "    #0 ")
	return trapped && message == "pnacl: trap: "+c.outcome+", in function "+c.name+"\n"
}
