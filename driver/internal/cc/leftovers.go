package cc

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// clangTemporary matches the name under which clang writes STEM.EXT until it is whole.
var clangTemporary = lazy.MustCompile(`^(.*)-[0-9a-f]{8}(\.[^.]*)?\.tmp$`)

// removeLeftovers removes the unfinished files that clang leaves when it fails on src, as on a full disk.
func (c *compiler) removeLeftovers(src source, output string, failure error) {
	status, clangFailed := errors.AsType[cli.ExitStatus](failure)
	if !clangFailed {
		return
	}
	for _, path := range []string{output, filepath.Base(src.path)} { // the second for -save-temps
		dir, name := filepath.Split(path)
		entries, _ := os.ReadDir(dir + ".")
		for _, entry := range entries {
			if match := clangTemporary.FindStringSubmatch(entry.Name()); match != nil && match[1] == cli.WithSuffix(name, "") {
				_ = os.Remove(dir + entry.Name())
			}
		}
	}
	// These are written in place. After a mere error in the source, with status 1, they are whole.
	for _, path := range c.buildSystemFiles(src) {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && !cli.IsStream(path) && (status != 1 || info.Size() == 0) {
			_ = os.Remove(path)
		}
	}
}
