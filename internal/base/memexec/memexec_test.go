package memexec

import (
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestCopiesRunAndAreNotInherited(t *testing.T) {
	shell, err := os.ReadFile("/bin/sh")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, makeCopy := range map[string]func() (*os.File, error){
		"File":     func() (*os.File, error) { return File("sh", shell) },
		"copyInto": func() (*os.File, error) { return copyInto(dir, "sh", shell) },
	} {
		file, err := makeCopy()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if flags, err := unix.FcntlInt(file.Fd(), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC == 0 {
			t.Errorf("%s: the descriptor's flags are %d: %v", name, flags, err)
		}
		if output, err := exec.CommandContext(t.Context(), Path(file), "-c", "echo ran").CombinedOutput(); string(output) != "ran\n" {
			t.Errorf("%s: the copy printed %q: %v", name, output, err)
		}
		_ = file.Close()
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("a copy has the name %s", left[0].Name())
	}
}
