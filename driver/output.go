package driver

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Permissions of what the driver writes, before the umask.
const (
	dataFile       fs.FileMode = 0o666
	executableFile fs.FileMode = 0o777
)

// standardStream, as a path, is standard input or output.
const standardStream = "-"

// readInput reads the file at path, or standard input for "-".
func (s *session) readInput(path string) ([]byte, error) {
	if path == standardStream {
		return io.ReadAll(s.stdin)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, withoutPath(err))
	}
	return data, nil
}

// writeOutput makes data appear at path whole or not at all. "-" is standard output.
func (s *session) writeOutput(path string, data []byte, perm fs.FileMode) (err error) {
	switch {
	case path == standardStream:
		_, err = s.stdout.Write(data)
	case isStream(path):
		err = os.WriteFile(path, data, perm)
	default:
		err = replaceFile(path, data, perm)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, withoutPath(err))
	}
	return nil
}

// replaceFile differs from renameio.WriteFile in not keeping the old file's
// permissions, which would leave a nexe unable to run.
func replaceFile(path string, data []byte, perm fs.FileMode) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(perm))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.Write(data); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// isStream reports whether path is a device or a pipe, which must not be replaced.
func isStream(path string) bool {
	if path == standardStream || hasAnyPrefix(path, "/dev/std", "/dev/fd/", "/proc/self/fd/") {
		return true // even if it has been redirected to a file
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// refuseOverwrite fails if writing output would destroy one of the inputs.
func refuseOverwrite(output string, inputs ...string) error {
	target, err := os.Stat(output)
	if err != nil || !target.Mode().IsRegular() {
		return nil
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
			return fmt.Errorf("the output %s would replace the input %s; choose another with -o", output, input)
		}
	}
	return nil
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
