package rv32

import (
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// files keeps the program's descriptors and working directory apart from those of the process that simulates it.
type files struct {
	open []int // the host's descriptors, or -1
	cwd  *os.File
}

func (f *files) inherit(streams []*os.File) error {
	for _, stream := range streams {
		fd := -1
		if stream != nil {
			var err error
			if fd, err = unix.FcntlInt(stream.Fd(), unix.F_DUPFD_CLOEXEC, 0); err != nil {
				return err
			}
		}
		f.open = append(f.open, fd)
	}
	return nil
}

// host returns -1 for a descriptor that is not open, and so leaves the error to the host.
func (f *files) host(fd uint32) int {
	switch {
	case int32(fd) == unix.AT_FDCWD && f.cwd != nil:
		return int(f.cwd.Fd())
	case int32(fd) == unix.AT_FDCWD:
		return unix.AT_FDCWD
	case fd < uint32(len(f.open)):
		return f.open[fd]
	}
	return -1
}

// add gives a descriptor of the host the lowest free number.
func (f *files) add(host int) uint32 {
	fd := slices.Index(f.open, -1)
	if fd < 0 {
		fd, f.open = len(f.open), append(f.open, -1)
	}
	f.open[fd] = host
	return uint32(fd)
}

func (f *files) close(fd uint32) error {
	if fd >= uint32(len(f.open)) {
		return unix.EBADF
	}
	host := f.open[fd]
	f.open[fd] = -1
	return unix.Close(host)
}

func (f *files) closeAll() {
	for fd := range f.open {
		_ = f.close(uint32(fd))
	}
	_ = f.cwd.Close()
}

func (f *files) changeDirectory(fd uint32) error {
	host, err := unix.Openat(f.host(fd), ".", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err == nil {
		_ = f.cwd.Close()
		f.cwd = os.NewFile(uintptr(host), "working directory")
	}
	return err
}

func (f *files) directory() (string, error) {
	if f.cwd == nil {
		return unix.Getwd()
	}
	var status unix.Stat_t
	if err := unix.Fstat(int(f.cwd.Fd()), &status); err != nil || status.Nlink == 0 {
		return "", unix.ENOENT
	}
	return os.Readlink("/proc/self/fd/" + strconv.Itoa(int(f.cwd.Fd())))
}
