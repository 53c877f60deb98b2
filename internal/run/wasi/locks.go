package wasi

import (
	"github.com/tetratelabs/wazero/experimental/sys"
	"golang.org/x/sys/unix"
)

// WASI has no locks, so the runtime asks for them by reading at these offsets, which no file reaches. While a program holds
// any lock on a range of a file, it has a claim: a lock on all of it. That also keeps other processes from a database whose
// shared mapping they could not see. toolchain/runtime/wasi/locks.c has the same numbers.
const lockRequests = 0x706e61636c << 23

const (
	makeClaim = iota
	endClaim
	flockShared
	flockExclusive
	flockEnd
)

type inode struct{ device, number uint64 }

type claim struct {
	exclusive bool
	closed    []int // closing any descriptor of the file would end the lock, so these wait
}

func (f *file) inode() inode { return inode{f.identity().Dev, f.identity().Ino} }

func (f *file) lock(request int64) sys.Errno {
	c, exclusive := f.folder.claims[f.inode()], f.flags&unix.O_ACCMODE != unix.O_RDONLY
	lockAll := func(kind int16) error { return unix.FcntlFlock(uintptr(f.fd), unix.F_SETLK, &unix.Flock_t{Type: kind}) }
	switch {
	case request >= flockShared:
		return f.result(unix.Flock(f.fd, unix.LOCK_NB|[]int{unix.LOCK_SH, unix.LOCK_EX, unix.LOCK_UN}[request-flockShared]))
	case request == endClaim && c != nil:
		delete(f.folder.claims, f.inode())
		for _, fd := range c.closed {
			_ = unix.Close(fd)
		}
		return f.result(lockAll(unix.F_UNLCK))
	case request == makeClaim && (c == nil || exclusive && !c.exclusive):
		kind := int16(unix.F_RDLCK)
		if exclusive {
			kind = unix.F_WRLCK
		}
		if err := lockAll(kind); err != nil {
			return f.result(err)
		}
		if c == nil {
			c = new(claim)
			f.folder.claims[f.inode()] = c
		}
		c.exclusive = exclusive
	}
	return 0
}

// keepForClaim reports whether the file's descriptor is to stay open until a claim ends.
func (f *file) keepForClaim() bool {
	if len(f.folder.claims) == 0 {
		return false
	}
	c := f.folder.claims[f.inode()]
	if c != nil {
		_ = unix.Flock(f.fd, unix.LOCK_UN)
		c.closed = append(c.closed, f.fd)
	}
	return c != nil
}
