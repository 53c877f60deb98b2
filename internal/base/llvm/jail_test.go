package llvm_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func tools(t *testing.T) *llvm.Tools {
	return &llvm.Tools{Dir: filepath.Dir(testenv.Tool(t, "opt"))}
}

func TestJailedToolReachesOnlyItsFiles(t *testing.T) {
	scratch, outside := t.TempDir(), t.TempDir()
	input, output := filepath.Join(outside, "in.ll"), filepath.Join(outside, "out.bc")
	if err := os.WriteFile(input, []byte("@g = global i32 0\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name    string
		command llvm.Command
		denied  bool
	}{
		{"read outside", llvm.Command{Args: []string{input, "-o", "out.bc"}, Jail: true}, true},
		{"read a named input", llvm.Command{Args: []string{input, "-o", "out.bc"}, Jail: true, Reads: []string{input}}, false},
		{"write outside", llvm.Command{Args: []string{"out.bc", "-o", output}, Jail: true}, true},
		{"overwrite a named input", llvm.Command{Args: []string{"out.bc", "-o", input}, Jail: true, Reads: []string{input}}, true},
		{"later runs are free", llvm.Command{Args: []string{input, "-o", output}}, false},
	} {
		test.command.Tool, test.command.Dir = "opt", scratch
		err := tools(t).Run(t.Context(), test.command)
		if denied := err != nil && strings.Contains(err.Error(), "Permission denied"); denied != test.denied || err != nil && !denied {
			t.Errorf("%s: got %v, want denied = %v", test.name, err, test.denied)
		}
	}
}

type endlessBlanks struct{}

func (endlessBlanks) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte(" "), len(p))), nil
}

func TestJailedToolHasLimits(t *testing.T) {
	// Each macro is four of the one before, and all expand to nothing.
	slow := "#define A0\n"
	for _, name := range "BCDEFGHIJKLMNOPQRSTUVWXYZ" {
		slow += "#define " + string(name) + "0" + strings.Repeat(" "+string(name-1)+"0", 4) + "\n"
	}
	for _, test := range []struct {
		variable, value string
		command         llvm.Command
		want            string
	}{
		{"PNACL_LLVM_MEMORY_MB", "64", llvm.Command{Tool: "opt", Stdin: io.LimitReader(endlessBlanks{}, 256<<20)}, "needs more than 64 MB"},
		{"PNACL_LLVM_SECONDS", "1", llvm.Command{Tool: "clang", Args: []string{"-cc1", "-E", "-"}, Stdin: strings.NewReader(slow + "Z0\n")}, "needs more than 1 s of CPU"},
		{"PNACL_LLVM_SECONDS", "soon", llvm.Command{Tool: "opt"}, "must be a positive whole number"},
	} {
		t.Run(test.variable, func(t *testing.T) {
			t.Setenv(test.variable, test.value)
			test.command.Jail = true
			err := tools(t).Run(t.Context(), test.command)
			if err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), test.variable) {
				t.Errorf("got %v, want %q and the variable's name", err, test.want)
			}
		})
	}
}
