package host

import (
	"bytes"
	"errors"
	"io"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

type streams struct {
	stdin   io.Reader
	writers [3]io.Writer
	// The library's threads take turns, also between standard output and error, which are often one writer.
	reading, writing sync.Mutex

	tailMu sync.Mutex
	tail   []byte // the end of standard error
}

const (
	largestTransfer = 1 << 20
	tailSize        = 512
)

func (in *Instance) readStream(address, size uint32) (int32, error) {
	s := &in.streams
	if s.stdin == nil {
		return 0, nil
	}
	data := make([]byte, min(size, largestTransfer))
	n, err := in.transfer(&s.reading, func() (int, error) { return io.ReadAtLeast(s.stdin, data, min(len(data), 1)) })
	if n > 0 {
		err = in.access(address, int(n), pageWrite, func(memory []byte) error { copy(memory, data); return nil })
	}
	return n, err
}

func (in *Instance) writeStream(stream int32, address, size uint32) (int32, error) {
	s := &in.streams
	var data []byte
	if stream != 1 && stream != 2 || in.access(address, int(min(size, largestTransfer)), pageRead, func(memory []byte) error {
		data = bytes.Clone(memory)
		return nil
	}) != nil {
		return -int32(syscall.EFAULT), nil
	}
	if stream == 2 {
		s.tailMu.Lock()
		s.tail = append(s.tail, data[max(0, len(data)-tailSize):]...)
		s.tail = s.tail[max(0, len(s.tail)-tailSize):]
		s.tailMu.Unlock()
	}
	if s.writers[stream] == nil {
		return int32(len(data)), nil
	}
	return in.transfer(&s.writing, func() (int, error) { return s.writers[stream].Write(data) })
}

// transfer returns a count or -errno. A reader or a writer may block for ever, so it runs on a goroutine of its own,
// which a failed instance does not wait for.
func (in *Instance) transfer(turn *sync.Mutex, move func() (int, error)) (int32, error) {
	var result int32
	done := make(chan error, 1)
	go func() {
		err := errGoexit
		defer func() {
			if value := recover(); value != nil {
				err = &PanicError{value, debug.Stack()}
			}
			done <- err
		}()
		turn.Lock()
		defer turn.Unlock()
		if in.failure.Load() != nil { // the caller may have the stream back already
			result, err = -int32(syscall.EINTR), nil
			return
		}
		n, failure := move()
		result, err = int32(n), nil
		if errno, ok := errors.AsType[syscall.Errno](failure); n == 0 && ok {
			result = -int32(errno)
		} else if n == 0 && failure != nil && failure != io.EOF {
			result = -int32(syscall.EIO)
		}
	}()
	select {
	case err := <-done:
		return result, err
	case <-in.failed:
		return -int32(syscall.EINTR), nil
	}
}

// awaitWriter lets a write that is under way finish, so that the caller of a failed instance can read its own buffer.
func (s *streams) awaitWriter() {
	const patience = time.Second
	for start := time.Now(); !s.writing.TryLock(); time.Sleep(100 * time.Microsecond) {
		if time.Since(start) > patience {
			return
		}
	}
	s.writing.Unlock()
}

// lastLine is what a failed assertion or an uncaught exception said.
func (in *Instance) lastLine() string {
	s := &in.streams
	s.tailMu.Lock()
	defer s.tailMu.Unlock()
	text := bytes.TrimSpace(s.tail)
	return printable(text[bytes.LastIndexByte(text, '\n')+1:])
}
