package bundle

import (
	"context"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/run/keyscan"
)

// privateName matches the files and folders in which tools keep history and credentials.
var privateName = lazy.MustCompile(`(?i)^(_darcs|_netrc|\.env(rc)?([^a-z].*)?|\.\w+_history|\.(` +
	`git|hg|svn|bzr|jj|pijul|sl|git-credentials|gitconfig|hgrc|` +
	`ssh|gnupg|minisign|password-store|aws|azure|gcloud|kube|docker|terraform|direnv|secrets?|` +
	`netrc|npmrc|pypirc|pgpass|my\.cnf|htpasswd|s3cfg|boto|vault-token))$`)

func hasPrivatePart(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), privateName.MatchString)
}

// isPrivate reports whether an entry of the folder dir is private, or is a link to something that is.
func isPrivate(dir string, entry fs.DirEntry) bool {
	if named := privateName.MatchString(entry.Name()); named || entry.Type()&fs.ModeSymlink == 0 {
		return named
	}
	target, err := realPath(filepath.Join(dir, entry.Name()))
	if err != nil {
		return false // for the caller to report
	}
	if dir, err = realPath(dir); err == nil {
		target, err = filepath.Rel(dir, target)
	}
	return err == nil && hasPrivatePart(target)
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// refuseSecretKey fails if file, which comes from origin and is to be the bundle's file name, holds a secret key.
func (s stage) refuseSecretKey(name, origin string, file io.ReaderAt, size int64) error {
	kind, err := keyscan.FindInFile(file, size)
	if err != nil {
		return err
	}
	allowed := slices.ContainsFunc(s.allowedKeys, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched || pattern == name
	})
	if kind == "" || allowed && kind != keyscan.Minisign {
		return nil
	}
	refusal := diag.Errorf(diag.Pos{}, "the bundle would include the secret key (%s) in %s", kind, origin).
		Note("whoever gets a bundle can read all of it: make it without that key")
	if kind != keyscan.Minisign {
		refusal = refusal.Note("if the key is meant to be public, as one for tests is, give --allow-secret-key %q", name)
	}
	return refusal
}

// FilesWithSecretKeys lists the files of b, whose source has them on disk, that hold a secret key.
func (b *Bundle) FilesWithSecretKeys(ctx context.Context) (paths []string) {
	for _, f := range b.Files() {
		file, err := b.Source.Open(ctx, f.Path, f.Size)
		if err != nil {
			continue // for Verify to report
		}
		if content, ok := file.(io.ReaderAt); ok {
			if kind, _ := keyscan.FindInFile(content, f.Size); kind != "" {
				paths = append(paths, f.Path)
			}
		}
		_ = file.Close()
	}
	return paths
}
