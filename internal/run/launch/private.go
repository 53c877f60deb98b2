package launch

import (
	"os"
	"path/filepath"
	"slices"
)

// writes reports whether a writable grant holds the folder, whose path has no link.
func (g Grants) writes(folder string) bool {
	info, err := os.Stat(folder)
	return err != nil || slices.ContainsFunc(g.Dirs, func(grant string) bool {
		host, _ := splitGrant(grant)
		granted, err := os.Stat(host)
		return err == nil && os.SameFile(granted, info)
	}) || folder != "/" && g.writes(filepath.Dir(folder))
}

// tempDir returns a place for a debugger's files and sockets, and whether it is out of the program's reach.
// A program that can change those, or connect to one, can run any code.
func (g Grants) tempDir() (dir string, safe bool) {
	for _, dir := range []string{os.TempDir(), "/var/tmp"} {
		dir, err := filepath.Abs(dir)
		if err == nil {
			dir, err = filepath.EvalSymlinks(dir)
		}
		if err == nil && !g.writes(dir) {
			return dir, true
		}
	}
	return os.TempDir(), false
}
