package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func TestShout(t *testing.T) {
	pexe := filepath.Join(t.TempDir(), "shout.pexe")
	if err := build(t.Context(), "shout.b", pexe); err != nil {
		t.Fatal(err)
	}
	run := exec.CommandContext(t.Context(), testenv.Driver(t), "run", pexe)
	run.Stdin = strings.NewReader("hello\n")
	if got, err := run.CombinedOutput(); err != nil || string(got) != "HELLO\n" {
		t.Errorf("the program printed %q (%v), want HELLO", got, err)
	}
}

func TestUnbalancedLoops(t *testing.T) {
	for _, program := range []string{"[[]", "[]]"} {
		if _, err := compile(program); err == nil {
			t.Errorf("%s compiles", program)
		}
	}
}
