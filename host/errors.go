package host

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"syscall"
)

var (
	// ErrClosed is the error of any use of an instance, a module or a pointer after Close.
	ErrClosed = errors.New("pnacl: use after Close")
	// ErrFailed is in the error of every call after the one in which an instance failed.
	ErrFailed = errors.New("pnacl: the instance has failed, and takes no more calls")
	// ErrBadPointer is in the error of an access that the library's own memory does not allow.
	ErrBadPointer = errors.New("pnacl: bad pointer")
	// ErrForeignPointer is the error of giving one instance a pointer of another.
	ErrForeignPointer = errors.New("pnacl: the pointer belongs to another instance")
	// ErrOutOfMemory says that the library's malloc failed, or that it could not make a thread.
	ErrOutOfMemory = errors.New("pnacl: the library is out of memory")
	// ErrUnwinding is returned to a callback by a call that ended in longjmp or a C++ exception, as lua_error does.
	// The callback should return, with or without this error; the library then goes on to its own handler.
	ErrUnwinding = errors.New("pnacl: the library is unwinding through this callback")
)

// Cause says how an instance failed.
type Cause int

// The causes.
const (
	Trapped   Cause = failureTrapped   // as by a bad access, a stack overflow or a division by zero
	Exited    Cause = failureExited    // it called exit
	Signalled Cause = failureSignalled // as by abort, a failed assertion or an uncaught exception
	Refused   Cause = failureRefused   // the runtime could not go on
	Stopped   Cause = failureStopped   // by the host: a context was cancelled, or a callback failed
)

// An Error says why an instance failed.
type Error struct {
	Cause     Cause
	Message   string
	Status    int      // of exit, or the signal
	Output    string   // the last line on the library's standard error, if a signal or exit ended it
	Backtrace []string // the library's functions, innermost first
	Err       error    // what stopped it: the context's cause, a callback's error, or a [*PanicError]
}

func (e *Error) Error() string {
	text := "pnacl: " + e.Message
	if e.Output != "" {
		text += ": " + e.Output
	}
	for _, function := range e.Backtrace {
		text += "\n\tin " + function
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }

// A PanicError holds a panic of a callback, a reader or a writer.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprint("panic in the host: ", e.Value) }

// Unwrap returns the panic's value, if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// fail stops every thread of the instance, and returns why it failed. The first reason counts.
// The caller holds a thread or a reference, so that the instance's memory stays.
func (in *Instance) fail(reason error) *Error {
	in.failOnce.Do(func() {
		in.backend.stop()
		s := in.shared
		e := &Error{Cause: Cause(s.failure.Load()), Status: int(s.status), Message: printable(s.cause[:])}
		switch e.Cause {
		case Exited:
			e.Message, e.Output = fmt.Sprint("the library called exit with status ", e.Status), in.lastLine()
		case Signalled:
			e.Message, e.Output = fmt.Sprintf("the library ended by signal %d (%v)", e.Status, syscall.Signal(e.Status)), in.lastLine()
		case Stopped:
			e.Message, e.Err = fmt.Sprint("the library was stopped: ", reason), reason
		}
		in.failure.Store(e)
		close(in.failed)
		in.streams.awaitWriter()
	})
	return in.failure.Load()
}

// withBacktrace is for a thread that has left the library: by then some thread has recorded where it was.
func (in *Instance) withBacktrace(e *Error) *Error {
	traced := *e
	if text := printable(in.shared.backtrace[:]); text != "" {
		traced.Backtrace = strings.Split(text, "\n")
	}
	in.failure.Store(&traced)
	return &traced
}

// printable reads a C string that the library may have chosen, and keeps a terminal from obeying it.
func printable(text []byte) string {
	text, _, _ = bytes.Cut(text, []byte{0})
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' || r >= 0x7f && r < 0xa0 {
			return '?'
		}
		return r
	}, string(bytes.TrimSpace(text)))
}

// unusable says why the instance takes no call, or returns nil.
func (in *Instance) unusable() error {
	if in.closed.Load() {
		return ErrClosed
	}
	if e := in.failure.Load(); e != nil {
		return fmt.Errorf("%w: %w", ErrFailed, e)
	}
	return nil
}
