package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
)

// Kept returns a folder under build that fill has filled, in this run or in an earlier one.
// It is filled anew if a word changes, or a file that one names.
func Kept(t testing.TB, name string, words []string, fill func(dir string)) string {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	var parts [][]byte
	for _, word := range words {
		parts = append(parts, []byte(word))
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
			data, err := os.ReadFile(word)
			check(err)
			parts = append(parts, data)
		}
	}
	dir := filepath.Join(Root(t), "build", fmt.Sprintf("%s-%.12s", name, cache.Key(parts...)))
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	check(os.MkdirAll(filepath.Dir(dir), 0o777))
	unfinished, err := os.MkdirTemp(filepath.Dir(dir), "unfinished-")
	check(err)
	defer func() { _ = os.RemoveAll(unfinished) }()
	fill(unfinished)
	check(os.Rename(unfinished, dir))
	return dir
}
