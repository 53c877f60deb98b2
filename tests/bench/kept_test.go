package bench

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	pinned "github.com/rules-pnacl/pnacl/internal/base/download"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// kept is a folder of build/bench: building the contenders takes longer than racing them.
func kept(b testing.TB, name string, words []string, fill func(dir string)) string {
	return testenv.Kept(b, filepath.Join("bench", name), words, fill)
}

// made returns the kept file that a command writes when given "-o name". It may also read headers.
func made(b testing.TB, name string, words []string, headers ...string) string {
	return filepath.Join(kept(b, name, slices.Concat(words, headers), func(dir string) {
		run(b, dir, slices.Concat(words, []string{"-o", name})...)
	}), name)
}

// source returns a kept copy of a pinned archive, which must not be changed.
func source(b testing.TB, name string) string {
	archive, err := pinned.Lookup(name)
	check(b, err)
	return filepath.Join(kept(b, name, []string{archive.SHA256}, func(dir string) {
		path, err := archive.Fetch(b.Context(), testenv.DistDir(b))
		check(b, err)
		check(b, pinned.Unpack(b.Context(), path, filepath.Join(dir, name)))
	}), name)
}

func read(b testing.TB, path string) []byte {
	b.Helper()
	data, err := os.ReadFile(path)
	check(b, err)
	return data
}

func write(b testing.TB, path string, data []byte) {
	b.Helper()
	check(b, os.WriteFile(path, data, 0o644))
}

func check(b testing.TB, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
