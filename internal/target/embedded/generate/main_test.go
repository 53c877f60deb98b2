package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func TestImagesAreCurrent(t *testing.T) {
	testenv.Long(t)
	root, fresh := testenv.Root(t), t.TempDir()
	if err := generate(t.Context(), root, fresh); err != nil {
		t.Fatal(err)
	}
	read := func(name string) (stored, built []byte) {
		stored, err := os.ReadFile(filepath.Join(root, output, name))
		if err != nil {
			t.Fatal(err)
		}
		if built, err = os.ReadFile(filepath.Join(fresh, name)); err != nil {
			t.Fatal(err)
		}
		return stored, built
	}
	stored, built := read("built-from")
	storedSum, storedLLVM, _ := bytes.Cut(stored, []byte("\n"))
	builtSum, builtLLVM, _ := bytes.Cut(built, []byte("\n"))
	if !bytes.Equal(storedSum, builtSum) {
		t.Fatal("the runtime's sources have changed: run make generate")
	}
	// Another release of LLVM may make other bytes of the same sources.
	for _, b := range builds() {
		if stored, built := read(b.name); bytes.Equal(storedLLVM, builtLLVM) && !bytes.Equal(stored, built) {
			t.Errorf("%s is not what its sources give: run make generate", b.name)
		}
	}
}
