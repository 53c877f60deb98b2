package wasi

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"sync"
	"syscall"

	"github.com/tetratelabs/wazero/experimental/sys"
	wazerosys "github.com/tetratelabs/wazero/sys"
	"golang.org/x/sys/unix"
)

// files is what all of a process's folders and files share. wazero's descriptors are not made for threads, so
// every call that uses them holds the mutex, and the methods here are only called so.
type files struct {
	sync.Mutex
	writable  []bool        // of each preopened directory
	lastError syscall.Errno // wazero has EIO for most errors
	claims    map[inode]*claim
}

func (f *files) result(err error) sys.Errno {
	if err == nil {
		return 0
	}
	var isErrno bool
	if f.lastError, isErrno = errors.AsType[syscall.Errno](err); !isErrno {
		return sys.EACCES // the path leads out of the folder
	}
	return sys.UnwrapOSError(f.lastError)
}

// unlocked lets other threads go on during a call that may wait.
func (f *files) unlocked(call func() error) error {
	f.Unlock()
	defer f.Lock()
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// A folder is a granted directory. wazero's own would follow a link to anywhere. Here os.Root follows links, and the
// kernel is given only one name in a directory that os.Root has opened.
type folder struct {
	sys.UnimplementedFS
	*files
	root     *os.Root
	writable bool
	hidden   string // a name that is not to be seen
}

// at calls do with the directory that holds a path's last component, and that name.
func (d *folder) at(name string, do func(dir int, name string) error) error {
	name = path.Clean(name)
	if !fs.ValidPath(name) {
		return unix.EACCES
	} else if path.Base(name) == d.hidden {
		return unix.ENOENT
	}
	dir, err := d.root.OpenFile(path.Dir(name), unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	return do(int(dir.Fd()), path.Base(name))
}

// follow is at for a call that follows a link in the last component.
func (d *folder) follow(name string, do func(dir int, name string) error) error {
	const maxLinks = 40
	for range maxLinks {
		target, errno := d.Readlink(name)
		if errno != 0 {
			return d.at(name, do)
		} else if path.IsAbs(target) {
			return unix.EACCES
		}
		name = path.Join(path.Dir(path.Clean(name)), target)
	}
	return unix.ELOOP
}

func (d *folder) change(name string, do func(dir int, name string) error) sys.Errno {
	if !d.writable {
		return sys.EROFS
	}
	return d.result(d.at(name, do))
}

func (d *folder) changePair(from, to string, do func(int, string, int, string) error) sys.Errno {
	return d.change(from, func(fromDir int, from string) error {
		return d.at(to, func(toDir int, to string) error { return do(fromDir, from, toDir, to) })
	})
}

func hostFlags(flag sys.Oflag) int {
	flags := [...]int{sys.O_RDONLY: unix.O_RDONLY, sys.O_RDWR: unix.O_RDWR, sys.O_WRONLY: unix.O_WRONLY, 3: unix.O_RDWR}[flag&3]
	for _, pair := range [][2]int{
		{int(sys.O_APPEND), unix.O_APPEND}, {int(sys.O_CREAT), unix.O_CREAT}, {int(sys.O_DIRECTORY), unix.O_DIRECTORY},
		{int(sys.O_EXCL), unix.O_EXCL}, {int(sys.O_NONBLOCK), unix.O_NONBLOCK}, {int(sys.O_TRUNC), unix.O_TRUNC},
		{int(sys.O_DSYNC | sys.O_RSYNC | sys.O_SYNC), unix.O_SYNC},
	} {
		if int(flag)&pair[0] != 0 {
			flags |= pair[1]
		}
	}
	return flags
}

// OpenFile gets 0600 for perm, since a program cannot say whether its file is private.
func (d *folder) OpenFile(name string, flag sys.Oflag, perm fs.FileMode) (sys.File, sys.Errno) {
	flags, fd, reach := hostFlags(flag), 0, d.follow
	if !d.writable && flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) != 0 {
		return nil, sys.EROFS
	} else if flag&(sys.O_NOFOLLOW|sys.O_EXCL) != 0 {
		reach = d.at
	}
	err := reach(name, func(dir int, name string) error {
		return d.unlocked(func() (err error) { // a FIFO waits for its other end
			fd, err = unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, uint32(perm.Perm()))
			return err
		})
	})
	if err != nil {
		return nil, d.result(err)
	}
	// The files of /proc lead back into this process, whatever is granted.
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) != nil || system.Type == unix.PROC_SUPER_MAGIC {
		_ = unix.Close(fd)
		return nil, sys.EACCES
	}
	return &file{folder: d, fd: fd, flags: flags}, 0
}

func statAt(dir int, name string) (wazerosys.Stat_t, error) {
	var s unix.Stat_t
	err := unix.Fstatat(dir, name, &s, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
	mode := fs.ModeIrregular
	switch s.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		mode = 0
	case unix.S_IFDIR:
		mode = fs.ModeDir
	case unix.S_IFLNK:
		mode = fs.ModeSymlink
	case unix.S_IFCHR:
		mode = fs.ModeDevice | fs.ModeCharDevice
	case unix.S_IFBLK:
		mode = fs.ModeDevice
	}
	return wazerosys.Stat_t{
		Dev: s.Dev, Ino: s.Ino, Mode: mode, Nlink: uint64(s.Nlink), Size: s.Size, //nolint:unconvert // its type depends on GOARCH
		Atim: s.Atim.Nano(), Mtim: s.Mtim.Nano(), Ctim: s.Ctim.Nano(),
	}, err
}

func (d *folder) stat(name string, reach func(string, func(int, string) error) error) (s wazerosys.Stat_t, errno sys.Errno) {
	errno = d.result(reach(name, func(dir int, name string) (err error) {
		s, err = statAt(dir, name)
		return err
	}))
	if d.hidden != "" { // the zone that was read last, or that has one more name, is likely the host's own
		s.Atim, s.Ctim, s.Nlink = s.Mtim, s.Mtim, 1
	}
	return s, errno
}

func (d *folder) Lstat(name string) (wazerosys.Stat_t, sys.Errno) { return d.stat(name, d.at) }

func (d *folder) Stat(name string) (wazerosys.Stat_t, sys.Errno) { return d.stat(name, d.follow) }

func (d *folder) Readlink(name string) (target string, errno sys.Errno) {
	errno = d.result(d.at(name, func(dir int, name string) error {
		text := make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(dir, name, text)
		target = string(text[:max(length, 0)])
		return err
	}))
	return target, errno
}

func (d *folder) Mkdir(name string, perm fs.FileMode) sys.Errno {
	return d.change(name, func(dir int, name string) error { return unix.Mkdirat(dir, name, uint32(perm.Perm())) })
}

func (d *folder) Rmdir(name string) sys.Errno {
	return d.change(name, func(dir int, name string) error { return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) })
}

func (d *folder) Unlink(name string) sys.Errno {
	return d.change(name, func(dir int, name string) error { return unix.Unlinkat(dir, name, 0) })
}

func (d *folder) Symlink(target, name string) sys.Errno {
	return d.change(name, func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
}

func (d *folder) Rename(from, to string) sys.Errno { return d.changePair(from, to, unix.Renameat) }

func (d *folder) Link(from, to string) sys.Errno {
	return d.changePair(from, to, func(fromDir int, from string, toDir int, to string) error {
		return unix.Linkat(fromDir, from, toDir, to, 0)
	})
}

func timespecs(times ...int64) (specs []unix.Timespec) {
	for _, t := range times {
		if specs = append(specs, unix.NsecToTimespec(t)); t == sys.UTIME_OMIT {
			specs[len(specs)-1] = unix.Timespec{Nsec: unix.UTIME_OMIT}
		}
	}
	return specs
}

func (d *folder) Utimens(name string, accessed, modified int64) sys.Errno {
	if !d.writable {
		return sys.EROFS
	}
	return d.result(d.follow(name, func(dir int, name string) error {
		return unix.UtimesNanoAt(dir, name, timespecs(accessed, modified), unix.AT_SYMLINK_NOFOLLOW)
	}))
}
