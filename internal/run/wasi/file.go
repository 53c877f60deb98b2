package wasi

import (
	"unsafe"

	"github.com/tetratelabs/wazero/experimental/sys"
	wazerosys "github.com/tetratelabs/wazero/sys"
	"golang.org/x/sys/unix"
)

// A file is an open file or directory of a folder.
type file struct {
	folder  *folder
	fd      int
	flags   int
	status  *wazerosys.Stat_t // from the first time that it was needed, for what does not change
	calls   int               // in progress, while other threads go on
	entries []string          // read from the directory, and not yet listed
}

func (f *file) result(err error) sys.Errno { return f.folder.result(err) }

func (f *file) Stat() (wazerosys.Stat_t, sys.Errno) {
	s, err := statAt(f.fd, "")
	if f.folder.hidden != "" {
		s.Atim, s.Ctim, s.Nlink = s.Mtim, s.Mtim, 1
	}
	return s, f.result(err)
}

func (f *file) identity() *wazerosys.Stat_t {
	if f.status == nil {
		s, _ := f.Stat()
		f.status = &s
	}
	return f.status
}

func (f *file) Dev() (uint64, sys.Errno)          { return f.identity().Dev, 0 }
func (f *file) Ino() (wazerosys.Inode, sys.Errno) { return f.identity().Ino, 0 }
func (f *file) IsDir() (bool, sys.Errno)          { return f.identity().Mode.IsDir(), 0 }
func (f *file) IsAppend() bool                    { return f.flags&unix.O_APPEND != 0 }

func (f *file) SetAppend(enable bool) sys.Errno {
	if f.flags &^= unix.O_APPEND; enable {
		f.flags |= unix.O_APPEND
	}
	_, err := unix.FcntlInt(uintptr(f.fd), unix.F_SETFL, f.flags)
	return f.result(err)
}

func (f *file) move(call func() (int, error)) (moved int, errno sys.Errno) {
	f.calls++
	err := f.folder.unlocked(func() (err error) {
		moved, err = call()
		return err
	})
	f.calls--
	return max(moved, 0), f.result(err)
}

func (f *file) Read(buffer []byte) (int, sys.Errno) {
	return f.move(func() (int, error) { return unix.Read(f.fd, buffer) })
}

func (f *file) Pread(buffer []byte, offset int64) (int, sys.Errno) {
	if request := offset - lockRequests; request >= 0 && request <= flockEnd {
		return 0, f.lock(request)
	}
	return f.move(func() (int, error) { return unix.Pread(f.fd, buffer, offset) })
}

// Write writes all or fails, since wazero goes on to the next buffer after a short write.
func (f *file) Write(buffer []byte) (done int, errno sys.Errno) {
	for moved := 0; done < len(buffer) && errno == 0; done += moved {
		moved, errno = f.move(func() (int, error) { return unix.Write(f.fd, buffer[done:]) })
	}
	if errno == sys.EAGAIN && done > 0 {
		return done, 0
	}
	return done, errno
}

func (f *file) Pwrite(buffer []byte, offset int64) (int, sys.Errno) {
	return f.move(func() (int, error) { return unix.Pwrite(f.fd, buffer, offset) })
}

// A distance keeps go vet from taking Seek, whose signature is wazero's, for a wrong io.Seeker.
type distance = int64

func (f *file) Seek(offset distance, whence int) (int64, sys.Errno) {
	f.entries = nil
	position, err := unix.Seek(f.fd, offset, whence)
	return position, f.result(err)
}

func (f *file) Readdir(most int) (found []sys.Dirent, errno sys.Errno) {
	for most <= 0 || len(found) < most {
		if len(f.entries) == 0 {
			listing := make([]byte, 8192)
			size, err := unix.Getdents(f.fd, listing)
			if size <= 0 {
				return found, f.result(err)
			}
			_, _, f.entries = unix.ParseDirent(listing[:size], -1, nil)
			continue
		}
		name := f.entries[0]
		f.entries = f.entries[1:]
		s, _ := statAt(f.fd, name) // without it, the type is not known
		found = append(found, sys.Dirent{Ino: s.Ino, Name: name, Type: s.Mode})
	}
	return found, 0
}

func (f *file) Truncate(size int64) sys.Errno { return f.result(unix.Ftruncate(f.fd, size)) }

func (f *file) Sync() sys.Errno {
	_, errno := f.move(func() (int, error) { return 0, unix.Fsync(f.fd) })
	return errno
}

func (f *file) Datasync() sys.Errno { return f.Sync() }

func (f *file) Utimens(accessed, modified int64) sys.Errno {
	if !f.folder.writable {
		return sys.EROFS
	}
	times := timespecs(accessed, modified)
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(f.fd), 0, uintptr(unsafe.Pointer(&times[0])), 0, 0, 0); errno != 0 {
		return f.result(errno)
	}
	return 0
}

// Close is refused while another thread uses the file, or the host's number could come to mean something else to that one.
func (f *file) Close() sys.Errno {
	if f.calls > 0 {
		return f.result(unix.EBUSY)
	}
	fd := f.fd
	if f.keepForClaim() {
		fd = -1
	}
	if f.fd = -1; fd < 0 {
		return 0
	}
	return f.result(unix.Close(fd))
}
