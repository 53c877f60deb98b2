package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// Permissions of what the driver writes, before the umask.
const (
	DataFile       fs.FileMode = 0o666
	ExecutableFile fs.FileMode = 0o777
)

// StandardStream, as a path, is standard input or output.
const StandardStream = "-"

// ReadInput reads the file at path, or standard input for "-".
func (s *Session) ReadInput(path string) ([]byte, error) {
	if path == StandardStream {
		return io.ReadAll(s.Stdin)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, WithoutPath(err))
	}
	return data, nil
}

// WriteOutput makes data appear at path whole or not at all. "-" is standard output.
func (s *Session) WriteOutput(path string, data []byte, perm fs.FileMode) (err error) {
	switch {
	case path == StandardStream:
		_, err = s.Stdout.Write(data)
	case IsStream(path):
		err = os.WriteFile(path, data, perm)
	default:
		err = ReplaceFile(path, data, perm)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, WithoutPath(err))
	}
	return nil
}

// RewriteFile is WriteOutput for a command that changes the file at path. Links to it, its permissions and its owner stay.
func (s *Session) RewriteFile(path string, data []byte) error {
	old, err := os.Stat(path)
	if err != nil || IsStream(path) {
		return s.WriteOutput(path, data, DataFile)
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		err = writePending(target, data, old, renameio.WithStaticPermissions(old.Mode().Perm()))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, WithoutPath(err))
	}
	return nil
}

// ReplaceFile gives others no access that the old file denied them. It does not
// simply keep the old permissions, which would leave a nexe unable to run.
func ReplaceFile(path string, data []byte, perm fs.FileMode) error {
	old, err := os.Stat(path)
	if err == nil {
		perm &= widestAfter(old)
	}
	return writePending(path, data, old, renameio.WithPermissions(perm))
}

// widestAfter is the most that a file may allow which replaces old. Who could read that may run it.
func widestAfter(old fs.FileInfo) fs.FileMode { return 0o700 | old.Mode() | old.Mode()&0o044>>2 }

// NarrowLike does what ReplaceFile would have, to a file that another program may have put in the place of old.
func NarrowLike(path string, old fs.FileInfo) error {
	file, err := os.Open(path)
	if err != nil {
		return nil // as after -fsyntax-only, there need be none
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || os.SameFile(info, old) {
		return err
	}
	if narrow := info.Mode() & widestAfter(old); narrow != info.Mode() {
		err = file.Chmod(narrow)
	}
	return errors.Join(err, keepOwner(file, old))
}

// writePending replaces the file at path, which old describes if there is one.
func writePending(path string, data []byte, old fs.FileInfo, permissions renameio.Option) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), permissions)
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if old != nil {
		if err := keepOwner(pending.File, old); err != nil {
			return err
		}
	}
	if _, err := pending.Write(data); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// keepOwner gives file the owner and group of old. If it must have another group, that gets what all others get.
func keepOwner(file *os.File, old fs.FileInfo) error {
	owner := old.Sys().(*syscall.Stat_t)
	if file.Chown(int(owner.Uid), int(owner.Gid)) == nil || file.Chown(-1, int(owner.Gid)) == nil {
		return nil
	}
	info, err := file.Stat()
	if err != nil || info.Sys().(*syscall.Stat_t).Gid == owner.Gid {
		return err
	}
	return file.Chmod(info.Mode() & (0o707 | info.Mode()&0o007<<3))
}

// IsStream reports whether path is a device or a pipe, which must not be replaced.
func IsStream(path string) bool {
	if path == StandardStream || HasAnyPrefix(path, "/dev/std", "/dev/fd/", "/proc/self/fd/") {
		return true // even if it has been redirected to a file
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// WithoutPath drops the operation and the path from an error, for a message that names them itself.
func WithoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// WithSuffix replaces a path's extension.
func WithSuffix(path, suffix string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + suffix
}
