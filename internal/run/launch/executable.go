package launch

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// executable returns a path from which the nexe can be started. A copy without a name
// is the very bytes that were checked. The caller may close it once the path has served.
func (p *Program) executable() (path string, closeCopy func(), err error) {
	if info, err := os.Stat(p.Path); err == nil && info.Mode().IsRegular() && unix.Access(p.Path, unix.X_OK) == nil {
		return p.Path, func() {}, nil
	}
	file, err := copyInMemory(p.Nexe)
	if errors.Is(err, unix.EACCES) { // as where vm.memfd_noexec is 2
		file, err = copyOnDisk(p.Nexe)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a copy of %s to start: %w", p.Name, err)
	}
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0); err != nil { // qemu opens the path after the exec
		return "", nil, errors.Join(err, file.Close())
	}
	return pathOf(file), func() { _ = file.Close() }, nil
}

func pathOf(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }

// copyInMemory needs no folder that allows execution.
func copyInMemory(nexe []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("nexe", unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // before Linux 6.3, all such files can be executed
		fd, err = unix.MemfdCreate("nexe", 0)
	}
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "memory")
	if _, err := file.Write(nexe); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// copyOnDisk uses the folder for temporary files, or else the cache's.
func copyOnDisk(nexe []byte) (*os.File, error) {
	dirs := []string{os.TempDir()}
	if store, err := cache.Open(); err == nil && os.MkdirAll(store.Root(), 0o777) == nil {
		dirs = append(dirs, store.Root())
	}
	failure := diag.Errorf(diag.Pos{}, "this system runs no program from memory (see vm.memfd_noexec)")
	for _, dir := range dirs {
		file, err := copyInto(dir, nexe)
		if err == nil {
			return file, nil
		}
		failure = failure.Note("nor from %s: %v", dir, err)
	}
	return nil, failure.Note("set TMPDIR to a folder from which you may run programs")
}

func copyInto(dir string, nexe []byte) (*os.File, error) {
	writer, err := os.CreateTemp(dir, "pnacl-nexe-")
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = writer.Close() }() // a file that is open for writing cannot be executed
	if err := os.Remove(writer.Name()); err != nil {
		return nil, err
	}
	if _, err := writer.Write(nexe); err != nil {
		return nil, errors.Unwrap(err)
	}
	if err := writer.Chmod(0o500); err != nil {
		return nil, err
	}
	if err := unix.Access(pathOf(writer), unix.X_OK); err != nil {
		return nil, err
	}
	return os.Open(pathOf(writer))
}
