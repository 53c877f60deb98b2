package machinecode

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

const noExports = `{"version":1}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A sample is from testdata/ISA.txtar, after the macros that open that file. Its name is a title, the status with which it
// must end, and then "library" if it is only for one, or else words that the standard error must hold.
type sample struct {
	title, code, says string
	status            int
}

func samples(target *isa.Target) (all []sample) {
	archive := must(txtar.ParseFile(filepath.Join("testdata", target.Name+".txtar")))
	for _, file := range archive.Files {
		words := strings.Fields(file.Name)
		all = append(all, sample{words[0], string(archive.Comment) + string(file.Data), strings.Join(words[2:], " "), must(strconv.Atoi(words[1]))})
	}
	return all
}

// run links the sample, and gives the file to a command.
func (s sample) run(t *testing.T, target *isa.Target, libraryInterface string, command ...string) {
	path := filepath.Join(t.TempDir(), s.title)
	must(0, os.WriteFile(path, testenv.Link(t, target, testenv.ImageSource(target, s.code, libraryInterface)), 0o644))
	cmd := exec.CommandContext(t.Context(), command[0], append(command[1:], path)...)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != s.status || !strings.Contains(string(output), strings.TrimPrefix(s.says, "library")) {
		t.Errorf("%s on %s, by %s: %v, want status %d and %q\n%s", s.title, target.Name, command[len(command)-1], cmd.ProcessState, s.status, s.says, output)
	}
}

// The files have no runtime, so only the driver's own can be what runs them.
func TestPrograms(t *testing.T) {
	for _, arch := range append(testenv.Arches(t), "riscv32-ami") {
		target := must(isa.Lookup(arch))
		for _, s := range samples(target) {
			if s.says != "library" {
				s.run(t, target, "", testenv.Driver(t), "run")
			}
		}
	}
}

func TestLibraries(t *testing.T) {
	testenv.Long(t)
	for _, arch := range testenv.HostArches(t) {
		target := must(isa.Lookup(arch))
		host := testenv.LibraryHost(t, target)
		for _, s := range samples(target) {
			for _, place := range []string{"separate", "inside"}[:target.Bits/32] {
				s.run(t, target, noExports, append(slices.Clip(host), place)...)
			}
		}
	}
}
