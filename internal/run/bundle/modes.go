package bundle

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A bundle that is written again is open to nobody whom the old one kept out.

// audience returns the permissions of the owner, and those of the group and of others if they may read path.
func audience(path string) fs.FileMode {
	info, err := os.Stat(path)
	if err != nil {
		return fs.ModePerm
	}
	readers := info.Mode() & 0o044
	return 0o700 | readers | readers>>1 | readers>>2
}

// keepMode gives path the owners and the mode of old, and reports whether there is such a file.
func keepMode(path, old string) (bool, error) {
	info, err := os.Stat(old)
	if err != nil {
		return false, nil
	}
	mode, owners := info.Mode()&(fs.ModePerm|fs.ModeSetgid), info.Sys().(*syscall.Stat_t)
	if info.IsDir() {
		mode |= 0o700 // so that it can be moved
	}
	if os.Chown(path, int(owners.Uid), int(owners.Gid)) != nil && os.Chown(path, -1, int(owners.Gid)) != nil {
		mode &^= 0o070 &^ (mode & 0o007 << 3) // our group gets only what everybody had
	}
	return true, os.Chmod(path, mode)
}

func narrow(path string, allowed fs.FileMode) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode().Perm()&^allowed == 0 {
		return err
	}
	return os.Chmod(path, info.Mode()&^(fs.ModePerm&^allowed))
}

// setModes treats each staged file like the one in the folder target that it replaces. A new one is
// as private as the manifest there, and as the bundle source, of which this may be a copy.
func (s stage) setModes(target, source string) error {
	allowed := audience(filepath.Join(target, ManifestName))
	if source != "" {
		allowed &= audience(source) & audience(filepath.Join(source, ManifestName))
	}
	return fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path, old := filepath.Join(s.dir, name), filepath.Join(target, name)
		if info, err := os.Stat(old); err == nil && info.IsDir() == entry.IsDir() {
			_, err := keepMode(path, old)
			return err
		} else if source == "" {
			return narrow(path, allowed)
		}
		return narrow(path, allowed&audience(filepath.Join(source, name)))
	})
}

// setArchiveMode is setModes for an archive, which holds the most private file of source.
func setArchiveMode(path, target, source string) error {
	if kept, err := keepMode(path, target); kept || source == "" {
		return err
	}
	allowed := audience(source)
	_ = fs.WalkDir(os.DirFS(source), ".", func(name string, _ fs.DirEntry, _ error) error {
		allowed &= audience(filepath.Join(source, name))
		return nil
	})
	return narrow(path, allowed)
}
