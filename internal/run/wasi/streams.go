package wasi

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/tetratelabs/wazero/api"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const streams = 3

func (p *process) isStream(fd uint32) bool { return fd < streams && !p.streamIsGone[fd].Load() }

// onStreams reads or writes a standard stream in one system call, and holds no lock while it waits.
func (p *process) onStreams(transfer func(int, [][]byte) (int, error), stock hostCall) hostCall {
	const maxParts, partSize = 1024, 8
	return func(ctx context.Context, m api.Module, args []uint64) errno {
		fd, count := uint32(args[0]), min(uint32(args[2]), maxParts)
		if !p.isStream(fd) {
			return stock(ctx, m, args)
		}
		list, ok := m.Memory().Read(uint32(args[1]), count*partSize)
		parts := make([][]byte, count)
		for i := 0; ok && i < len(parts); i++ {
			parts[i], ok = m.Memory().Read(binary.LittleEndian.Uint32(list[i*partSize:]), binary.LittleEndian.Uint32(list[i*partSize+4:]))
		}
		if !ok {
			return errFault
		}
		moved, err := transfer(int(fd), parts)
		for errors.Is(err, unix.EINTR) {
			moved, err = transfer(int(fd), parts)
		}
		if err == nil && !m.Memory().WriteUint32Le(uint32(args[3]), uint32(moved)) {
			return errFault
		}
		return errnoOf(err)
	}
}

// notingStreams is for a call that takes away the descriptors in its first arguments.
func (p *process) notingStreams(count int, stock hostCall) hostCall {
	return func(ctx context.Context, m api.Module, args []uint64) errno {
		result := stock(ctx, m, args)
		for _, fd := range args[:count] {
			if result == 0 && uint32(fd) < streams {
				p.streamIsGone[uint32(fd)].Store(true)
			}
		}
		return result
	}
}

// withTrueRights shows that a device such as /dev/null is no terminal, and that a directory is read-only.
func (p *process) withTrueRights(stock hostCall) hostCall {
	const rightsOffset, seek, createFile = 8, 1 << 2, 1 << 10
	return func(ctx context.Context, m api.Module, args []uint64) errno {
		fd, at := uint32(args[0]), uint32(args[1])+rightsOffset
		if result := stock(ctx, m, args); result != 0 {
			return result
		}
		rights, _ := m.Memory().ReadUint32Le(at)
		if p.isStream(fd) && !term.IsTerminal(int(fd)) {
			rights |= seek
		} else if preopen := fd - streams; preopen < uint32(len(p.files.writable)) && !p.files.writable[preopen] {
			rights &^= createFile
		}
		m.Memory().WriteUint32Le(at, rights)
		return 0
	}
}

// withTrueStatus gives a standard stream its size, identity and times. wazero has only its type, so a redirected file would seem empty.
func (p *process) withTrueStatus(stock hostCall) hostCall {
	return func(ctx context.Context, m api.Module, args []uint64) errno {
		fd, at := uint32(args[0]), uint32(args[1])
		if result := stock(ctx, m, args); result != 0 || !p.isStream(fd) {
			return result
		}
		s, err := statAt(int(fd), "")
		if err != nil {
			return errnoOf(err)
		}
		const typeOffset = 16
		fileType, _ := m.Memory().ReadUint64Le(at + typeOffset)
		for i, field := range []uint64{s.Dev, s.Ino, fileType, s.Nlink, uint64(s.Size), uint64(s.Atim), uint64(s.Mtim), uint64(s.Ctim)} {
			m.Memory().WriteUint64Le(at+8*uint32(i), field)
		}
		return 0
	}
}
