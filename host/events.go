package host

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// run gives the thread a command, and serves its events until the command is done.
func (t *thread) run(ctx context.Context, command uint32) error {
	t.command = command
	t.in.backend.enter(t.number)
	if t.event == eventReturned && command != commandStart {
		return nil
	}
	return t.serveEvents(ctx)
}

func (t *thread) serveEvents(ctx context.Context) error {
	in := t.in
	for {
		if t.event == eventFailed {
			return in.withBacktrace(in.fail(nil))
		}
		var result int32
		var err error
		if in.exports == nil {
			err = in.readExports()
		}
		switch {
		case err != nil:
		case t.event == eventReturned, t.event == eventThreadEnded:
			return nil
		case t.event == eventUnwinding:
			t.unwinding = true
			return ErrUnwinding
		default:
			result, err = t.serve(ctx)
		}
		if err != nil { // the thread is resumed even so, to say where it was
			_ = in.fail(err)
		}
		t.command, t.value = commandResume, result
		in.backend.enter(t.number)
	}
}

var errGoexit = errors.New("a callback ended its goroutine")

// serve does what a suspended thread asks for.
func (t *thread) serve(ctx context.Context) (result int32, err error) {
	returned := false
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{value, debug.Stack()}
		} else if !returned {
			_ = t.in.fail(errGoexit)
		}
	}()
	switch t.event {
	case eventHostCall:
		err = t.callHost(ctx)
	case eventRead:
		result, err = t.in.readStream(t.address, t.size)
	case eventWrite:
		result, err = t.in.writeStream(t.value, t.address, t.size)
	case eventNewThread:
		result, err = t.in.startWorker(uint32(t.value))
	default:
		err = fmt.Errorf("the runtime sent the unknown event %d", t.event)
	}
	returned = true
	return result, err
}
