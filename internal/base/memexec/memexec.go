// Package memexec makes bytes into a file that can be executed and has no name, so that nobody can swap it.
package memexec

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// File returns an executable copy of data, which is closed on exec. The name only labels it in /proc.
// Where the system runs nothing from memory, the copy is in the folder for temporary files,
// or else in the first of spareDirs that allows execution.
func File(name string, data []byte, spareDirs ...string) (*os.File, error) {
	file, err := copyInMemory(name, data)
	if !errors.Is(err, unix.EACCES) { // as where vm.memfd_noexec is 2
		return file, err
	}
	failure := diag.Errorf(diag.Pos{}, "this system runs no program from memory (see vm.memfd_noexec)")
	for _, dir := range append([]string{os.TempDir()}, spareDirs...) {
		file, err := copyInto(dir, name, data)
		if err == nil {
			return file, nil
		}
		failure = failure.Note("nor from %s: %v", dir, err)
	}
	return nil, failure.Note("set TMPDIR to a folder from which you may run programs")
}

// Path names an open file to this process, as exec needs.
func Path(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }

func copyInMemory(name string, data []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // before Linux 6.3, all such files can be executed
		fd, err = unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	}
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "memory")
	if _, err := file.Write(data); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func copyInto(dir, name string, data []byte) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, errors.Unwrap(err)
	}
	writer, err := os.CreateTemp(dir, name+"-")
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = writer.Close() }() // a file that is open for writing cannot be executed
	if err := os.Remove(writer.Name()); err != nil {
		return nil, err
	}
	if _, err := writer.Write(data); err != nil {
		return nil, errors.Unwrap(err)
	}
	if err := writer.Chmod(0o500); err != nil {
		return nil, err
	}
	if err := unix.Access(Path(writer), unix.X_OK); err != nil {
		return nil, err
	}
	return os.Open(Path(writer))
}
