package rv32

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// arguments are a system call's six registers.
type arguments = [6]uint32

// passed lists the calls of RV32 Linux that a 64-bit host serves as they are. Each letter is an argument:
// a descriptor, a pointer, an integer, or a wide integer in two registers.
var passed = map[uint32]struct {
	host  uintptr
	kinds string
}{
	32: {unix.SYS_FLOCK, "di"}, 33: {unix.SYS_MKNODAT, "dpii"}, 34: {unix.SYS_MKDIRAT, "dpi"}, 35: {unix.SYS_UNLINKAT, "dpi"},
	36: {unix.SYS_SYMLINKAT, "pdp"}, 37: {unix.SYS_LINKAT, "dpdpi"}, 46: {unix.SYS_FTRUNCATE, "dw"}, 47: {unix.SYS_FALLOCATE, "diww"},
	52: {unix.SYS_FCHMOD, "di"}, 61: {unix.SYS_GETDENTS64, "dpi"}, 63: {unix.SYS_READ, "dpi"},
	64: {unix.SYS_WRITE, "dpi"}, 67: {unix.SYS_PREAD64, "dpiw"}, 68: {unix.SYS_PWRITE64, "dpiw"}, 78: {unix.SYS_READLINKAT, "dppi"},
	82: {unix.SYS_FSYNC, "d"}, 83: {unix.SYS_FDATASYNC, "d"}, 124: {unix.SYS_SCHED_YIELD, ""}, 166: {unix.SYS_UMASK, "i"},
	172: {unix.SYS_GETPID, ""}, 227: {unix.SYS_MSYNC, "pii"}, 276: {unix.SYS_RENAMEAT2, "dpdpi"}, 278: {unix.SYS_GETRANDOM, "pii"},
	291: {unix.SYS_STATX, "dpiip"}, 403: {unix.SYS_CLOCK_GETTIME, "ip"}, 407: {unix.SYS_CLOCK_NANOSLEEP, "iipp"},
	412: {unix.SYS_UTIMENSAT, "dppi"}, 439: {unix.SYS_FACCESSAT2, "dpii"},
}

// served lists those that need more. Any other fails with ENOSYS, as seccomp and Landlock do under qemu.
var served = map[uint32]func(*machine, arguments) (uint32, error){
	17: (*machine).getcwd, 25: (*machine).fcntl, 29: (*machine).ioctl, 44: (*machine).fstatfs, 50: (*machine).fchdir,
	53: (*machine).fchmodat, 56: (*machine).openat, 57: (*machine).close, 59: (*machine).pipe2, 62: (*machine).llseek, 65: (*machine).readv,
	66: (*machine).writev, 93: (*machine).exitGroup, 94: (*machine).exitGroup, 103: (*machine).setitimer, 129: (*machine).kill,
	132: (*machine).sigaltstack, 134: (*machine).sigaction, 165: (*machine).getrusage, 215: (*machine).munmap,
	222: (*machine).mmap, 226: (*machine).mprotect, 414: (*machine).ppoll, 422: (*machine).futex,
	102: (*machine).getitimer, 107: (*machine).timerCreate, 135: (*machine).sigprocmask, 136: (*machine).sigpending,
	409: (*machine).timerSettime, 421: (*machine).sigtimedwait,
}

func (m *machine) systemCall(number uint32, a arguments) (result uint32) {
	var err error = unix.ENOSYS
	if call, ok := passed[number]; ok {
		result, err = m.pass(call.host, call.kinds, a[:]...)
	} else if serve := served[number]; serve != nil && !m.guarded(func() { result, err = serve(m, a) }) {
		err = unix.EFAULT
	}
	if err == nil {
		return result
	}
	errno := unix.EIO
	errors.As(err, &errno)
	return -uint32(errno)
}

// pass converts registers by their kinds, and calls the host.
func (m *machine) pass(number uintptr, kinds string, registers ...uint32) (uint32, error) {
	var args [6]uintptr
	for i, kind := range kinds {
		switch args[i] = uintptr(registers[0]); kind {
		case 'd':
			args[i] = uintptr(m.files.host(registers[0]))
		case 'p':
			args[i] = m.memory.host(registers[0])
		case 'w':
			args[i], registers = uintptr(uint64(registers[1])<<32|uint64(registers[0])), registers[1:]
		}
		registers = registers[1:]
	}
	return m.callHost(number, args)
}

// callHost fails with EINTR only for a signal to the program.
func (m *machine) callHost(number uintptr, a [6]uintptr) (uint32, error) {
	for {
		result, _, errno := unix.Syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5])
		if errno == 0 {
			return uint32(result), nil
		} else if errno != unix.EINTR || m.interrupts() {
			return 0, errno
		}
	}
}

// pinned is the address of a slice, which stays valid until the pinner lets go.
func pinned[T any](pinner *runtime.Pinner, slice []T) uintptr {
	pinner.Pin(unsafe.SliceData(slice))
	return uintptr(unsafe.Pointer(unsafe.SliceData(slice)))
}

func (m *machine) exitGroup(a arguments) (uint32, error) {
	m.exit = &Exit{Status: int(a[0] & 0xff)}
	return 0, nil
}

func (m *machine) openat(a arguments) (uint32, error) {
	const directory, noFollow, largeFile = 0o200000, 0o400000, 0o100000 // Arm has other numbers
	flags := a[2]&^(directory|noFollow|largeFile) | unix.O_CLOEXEC |
		bit(a[2]&directory != 0)*unix.O_DIRECTORY | bit(a[2]&noFollow != 0)*unix.O_NOFOLLOW
	fd, err := m.pass(unix.SYS_OPENAT, "dpii", a[0], a[1], flags, a[3])
	if err != nil {
		return 0, err
	}
	return m.files.add(int(fd)), nil
}

// fchmodat serves the runtime's one use of it, which names a descriptor through /proc by the program's number.
func (m *machine) fchmodat(a arguments) (uint32, error) {
	const descriptors = "/proc/thread-self/fd/"
	var fd uint32
	if _, err := fmt.Sscanf(unix.ByteSliceToString(m.memory[a[1]:]), descriptors+"%d", &fd); err != nil {
		return 0, unix.ENOSYS
	}
	return 0, unix.Chmod(fmt.Sprint(descriptors, m.files.host(fd)), a[2])
}

func (m *machine) close(a arguments) (uint32, error)  { return 0, m.files.close(a[0]) }
func (m *machine) fchdir(a arguments) (uint32, error) { return 0, m.files.changeDirectory(a[0]) }

func (m *machine) getcwd(a arguments) (uint32, error) {
	path, err := m.files.directory()
	if err != nil {
		return 0, err
	} else if uint32(len(path)) >= a[1] {
		return 0, unix.ERANGE
	}
	return uint32(copy(m.memory[a[0]:], path+"\x00")), nil
}

func (m *machine) pipe2(a arguments) (uint32, error) {
	var ends [2]int
	err := unix.Pipe2(ends[:], int(a[1])|unix.O_CLOEXEC)
	if err == nil {
		m.memory.setWords(a[0], m.files.add(ends[0]), m.files.add(ends[1]))
	}
	return 0, err
}

func (m *machine) llseek(a arguments) (uint32, error) {
	position, err := unix.Seek(m.files.host(a[0]), int64(a[1])<<32|int64(a[2]), int(a[4]))
	if err == nil {
		m.memory.setWords(a[3], uint32(position), uint32(position>>32))
	}
	return 0, err
}

func (m *machine) readv(a arguments) (uint32, error)  { return m.transferParts(unix.SYS_READV, a) }
func (m *machine) writev(a arguments) (uint32, error) { return m.transferParts(unix.SYS_WRITEV, a) }

func (m *machine) transferParts(number uintptr, a arguments) (uint32, error) {
	const mostParts = 1024
	if a[2] > mostParts {
		return 0, unix.EINVAL
	}
	parts := make([][2]uintptr, a[2])
	for i := range a[2] {
		parts[i] = [2]uintptr{m.memory.host(m.memory.word(a[1], 2*i)), uintptr(m.memory.word(a[1], 2*i+1))}
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	return m.callHost(number, [6]uintptr{uintptr(m.files.host(a[0])), pinned(&pinner, parts), uintptr(a[2])})
}

func (m *machine) ppoll(a arguments) (uint32, error) {
	const mostFiles = 1 << 16
	if a[1] > mostFiles {
		return 0, unix.EINVAL
	}
	polled := make([]unix.PollFd, a[1])
	for i := range a[1] {
		fd := m.memory.word(a[0], 2*i)
		if polled[i] = (unix.PollFd{Fd: int32(fd), Events: int16(m.memory.word(a[0], 2*i+1))}); int32(fd) >= 0 {
			polled[i].Fd = int32(m.files.host(fd)) & 0x7fffffff // a closed one must give POLLNVAL
		}
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	ready, err := m.callHost(unix.SYS_PPOLL, [6]uintptr{pinned(&pinner, polled), uintptr(a[1]), m.memory.host(a[2])})
	for i, p := range polled {
		m.memory.setWords(a[0]+8*uint32(i)+4, uint32(uint16(p.Events))|uint32(p.Revents)<<16)
	}
	return ready, err
}

func (m *machine) fcntl(a arguments) (uint32, error) {
	const getLock, getLock64, setLockWaiting64 = 5, 12, 14
	switch command := a[1]; {
	case command == unix.F_GETFL, command == unix.F_SETFL:
		return m.pass(unix.SYS_FCNTL, "dii", a[:]...)
	case command >= getLock64 && command <= setLockWaiting64:
		return m.pass(unix.SYS_FCNTL, "dip", a[0], command-getLock64+getLock, a[2])
	case command >= unix.F_OFD_GETLK && command <= unix.F_OFD_SETLKW:
		return m.pass(unix.SYS_FCNTL, "dip", a[:]...)
	}
	return 0, unix.EINVAL
}

func (m *machine) ioctl(a arguments) (uint32, error) {
	if a[1] != unix.TIOCGWINSZ && (a[1] < unix.TCGETS || a[1] > unix.TCSETSF) {
		return 0, unix.ENOTTY
	}
	return m.pass(unix.SYS_IOCTL, "dip", a[:]...)
}

func (m *machine) fstatfs(a arguments) (uint32, error) {
	var s unix.Statfs_t
	if err := unix.Fstatfs(m.files.host(a[0]), &s); err != nil {
		return 0, err
	}
	words := []uint32{uint32(s.Type), uint32(s.Bsize)}
	for _, count := range []uint64{s.Blocks, s.Bfree, s.Bavail, s.Files, s.Ffree} {
		words = append(words, uint32(count), uint32(count>>32))
	}
	m.memory.setWords(a[2], append(words, 0, 0, uint32(s.Namelen), uint32(s.Frsize), uint32(s.Flags))...)
	return 0, nil
}

func (m *machine) getrusage(a arguments) (uint32, error) {
	var u unix.Rusage
	err := unix.Getrusage(unix.RUSAGE_SELF, &u)
	m.memory.setWords(a[1], uint32(u.Utime.Sec), uint32(u.Utime.Usec), uint32(u.Stime.Sec), uint32(u.Stime.Usec))
	return 0, err
}

// futex serves locks that are shared with other processes; this one has a single thread.
func (m *machine) futex(a arguments) (uint32, error) {
	const requeue, private = 3, 128
	if a[1]&^private == requeue { // only a process's own waiters are ever moved
		return 0, nil
	}
	return m.pass(unix.SYS_FUTEX, "piip", a[:]...)
}

func (m *machine) mmap(a arguments) (uint32, error) {
	const offsetUnit = 4096
	address, size, flags := uint64(a[0]), pageUp(uint64(a[1])), int(a[3])
	if flags&unix.MAP_FIXED == 0 {
		if address = m.unmapped; address+size > stackBottom {
			return 0, unix.ENOMEM
		}
		m.unmapped += size
	}
	flags &= unix.MAP_TYPE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
	return uint32(address), m.memory.replace(address, size, int(a[2]), flags, m.files.host(a[4]), int64(a[5])*offsetUnit)
}

func (m *machine) munmap(a arguments) (uint32, error) {
	return 0, m.memory.replace(uint64(a[0]), uint64(a[1]), unix.PROT_NONE, anonymous, -1, 0)
}

func (m *machine) mprotect(a arguments) (uint32, error) {
	if uint64(a[0])+uint64(a[1]) > addressSpace {
		return 0, unix.ENOMEM
	}
	return 0, unix.Mprotect(m.memory[a[0]:][:a[1]], int(a[2])&readWrite)
}
