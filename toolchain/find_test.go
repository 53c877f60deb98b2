package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakeLLVM makes an installation whose programs print banner, and count their runs in the file "runs".
func fakeLLVM(t *testing.T, banner string, programs ...string) string {
	dir := filepath.Join(t.TempDir(), "my llvm")
	check(t, os.MkdirAll(filepath.Join(dir, "bin"), 0o777))
	script := "#!/bin/sh\necho >>'" + dir + "/runs'\necho '" + banner + "'\n"
	for _, name := range programs {
		check(t, os.WriteFile(filepath.Join(dir, "bin", name), []byte(script), 0o777))
	}
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestUnusableLLVM(t *testing.T) {
	t.Setenv("PNACL_CACHE", t.TempDir())
	for want, dir := range map[string]string{
		"clang is missing": fakeLLVM(t, ""),
		"holds LLVM 14.0.6, but version 22 is needed": fakeLLVM(t, "Debian clang version 14.0.6", neededTools...),
		"does not print a clang version":              fakeLLVM(t, "gcc (GCC) 22.1.0", neededTools...),
		"is incomplete: llvm-mc is missing":           fakeLLVM(t, "clang version 22.1.0", "clang", "opt", "llc"),
	} {
		_, err := Find(Options{LLVM: dir})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "PNACL_LLVM") {
			t.Errorf("got %v, want %q and a way out", err, want)
		}
	}
}

func TestVersionIsAskedOnce(t *testing.T) {
	t.Setenv("PNACL_CACHE", t.TempDir())
	dir := fakeLLVM(t, "clang version 22.1.3 (a vendor)", neededTools...)
	for range 3 {
		found, err := Find(Options{LLVM: dir})
		check(t, err)
		if found.LLVM.Version != "22.1.3" {
			t.Fatalf("the version is %q", found.LLVM.Version)
		}
	}
	if runs, err := os.ReadFile(filepath.Join(dir, "runs")); err != nil || len(runs) != 1 {
		t.Errorf("clang ran %d times (%v)", len(runs), err)
	}
	check(t, os.WriteFile(filepath.Join(dir, "bin", "clang"), []byte("#!/bin/sh\necho clang version 23.0.0\n"), 0o777))
	if _, err := Find(Options{LLVM: dir}); err == nil {
		t.Error("an upgrade to another version went unnoticed")
	}
}

func TestPrebuiltSysrootTakesTheLLVMOnPath(t *testing.T) {
	bin := filepath.Join(fakeLLVM(t, "", "clang"), "bin")
	t.Setenv("PATH", bin)
	defer func(before string) { debianLLVM = before }(debianLLVM)
	debianLLVM = filepath.Join(t.TempDir(), "absent")
	want, err := filepath.EvalSymlinks(bin)
	check(t, err)
	if got := trustLLVM("").Dir; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
