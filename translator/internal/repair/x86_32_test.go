package repair

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// llc seldom needs the longer repairs, so here they are run on assembly that does.
func TestX86_32RepairsKeepFlagsAndRegisters(t *testing.T) {
	target, err := isa.Lookup("x86-32")
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("testdata/x86-32.s")
	if err != nil {
		t.Fatal(err)
	}
	run := func(input []byte, tool string, args ...string) []byte {
		var stderr bytes.Buffer
		cmd := exec.Command(testenv.Tool(t, tool), args...)
		cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", tool, err, &stderr)
		}
		return out
	}
	repaired, err := Assembly(run(source, "llvm-mc", "-triple="+target.Triple, "-show-encoding"), target, nil)
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(t.TempDir(), "program")
	run(repaired, "llvm-mc", "-triple="+target.Triple, "-filetype=obj", "-o", program+".o")
	run(nil, "ld.lld", program+".o", "-o", program)

	err = exec.Command(testenv.Tool(t, target.Qemu), program).Run()
	cases := bytes.Count(source, []byte("\nfunction "))
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != cases {
		t.Errorf("%v, want the status %d, from:\n%s", err, cases, repaired)
	}
}
