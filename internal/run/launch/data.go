package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
)

// startFolder returns the host's folder that the program starts in, or "" for this process's own.
// A program with data starts among it, as under Bazel, unless the user's relative paths lead to a grant.
func (p *Program) startFolder(g Grants) string {
	if p.DataDir == "" {
		return ""
	}
	for _, grant := range slices.Concat(g.Dirs, g.ReadOnlyDirs) {
		if host, guest := splitGrant(grant); guest == "" || holdsWorkingFolder(host) {
			return ""
		}
	}
	return p.DataDir
}

func holdsWorkingFolder(dir string) bool {
	here, hereErr := realPath(".")
	dir, dirErr := realPath(dir)
	return hereErr == nil && dirErr == nil && strings.HasPrefix(here+"/", strings.TrimSuffix(dir, "/")+"/")
}

func realPath(path string) (string, error) {
	path, err := absolute(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// absolute differs from filepath.Abs in leaving ".." to the kernel, which knows of links.
func absolute(path string) (string, error) {
	if path == "" || filepath.IsAbs(path) {
		return path, nil
	}
	here, err := os.Getwd()
	return here + "/" + path, err
}

// enterData readies this process to become a program that has data.
func (p *Program) enterData(g Grants) (err error) {
	if dir := p.startFolder(g); dir != "" {
		if p.TracePath, err = absolute(p.TracePath); err != nil {
			return err
		}
		if err := os.Chdir(dir); err != nil {
			return err
		}
	}
	return cache.HoldAcrossExec(p.DataDir)
}
