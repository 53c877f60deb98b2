package leaks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

// run is the program on one input, which goes on only as fast as its events are taken.
type run struct {
	input   Input
	code    *code
	batches chan []trace.Event
	batch   []trace.Event
	outcome outcome // may be read once batches is closed

	event    trace.Event
	place    place // of the latest instruction in the program's code
	wanted   bool  // whether the latest instruction is compared
	threaded bool
	ended    bool
	status   int
	err      error
}

type outcome struct {
	status    int
	lastWords []byte // the end of the standard error
	err       error
}

func (s *search) start(ctx context.Context, input Input) *run {
	r := &run{input: input, code: s.code, batches: make(chan []trace.Event, 4)}
	go func() {
		defer close(r.batches)
		r.outcome.status, r.outcome.lastWords, r.outcome.err = s.follow(ctx, input, func(events []trace.Event) error {
			select {
			case r.batches <- slices.Clone(events):
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	}()
	return r
}

func (s *search) follow(ctx context.Context, input Input, observe trace.Observer) (status int, lastWords []byte, err error) {
	stdout, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, stdout.Close()) }()
	return withStreams(s.scratch, input, stdout, func(streams [3]*os.File) (int, error) {
		return s.Program.Follow(ctx, launch.Invocation{Args: input.Args, Grants: s.Grants, Streams: streams}, s.Plugin, observe)
	})
}

// withStreams gives every run the same kind of streams, wherever its input came from.
func withStreams(scratch string, input Input, stdout *os.File, run func([3]*os.File) (int, error)) (status int, lastWords []byte, err error) {
	stdin, err1 := os.CreateTemp(scratch, "")
	stderr, err2 := os.CreateTemp(scratch, "")
	defer func() { err = errors.Join(err, stdin.Close(), stderr.Close()) }()
	if err := errors.Join(err1, err2); err != nil {
		return 0, nil, err
	}
	if err := errors.Join(os.Remove(stdin.Name()), os.Remove(stderr.Name())); err != nil {
		return 0, nil, err
	}
	if _, err := stdin.WriteAt(input.Stdin, 0); err != nil {
		return 0, nil, err
	}
	status, err = run([3]*os.File{stdin, stdout, stderr})
	if info, err := stderr.Stat(); err == nil {
		lastWords = make([]byte, min(info.Size(), 1024))
		_, _ = stderr.ReadAt(lastWords, info.Size()-int64(len(lastWords)))
	}
	return status, bytes.TrimSpace(lastWords), err
}

// next moves to the next event that is compared, or to the end.
func (r *run) next() {
	for !r.ended {
		for len(r.batch) > 0 {
			r.event, r.batch = r.batch[0], r.batch[1:]
			switch pc := r.event.Address(); r.event.Kind() {
			case trace.Thread:
				r.threaded = true
				continue
			case trace.Instruction:
				if r.wanted = r.code.holds(pc); r.wanted {
					r.place.move(r.code, pc)
					r.wanted = r.place.compared
				}
			}
			if r.wanted {
				return
			}
		}
		var open bool
		if r.batch, open = <-r.batches; !open {
			r.end()
		}
	}
}

// The runtime's own exit statuses.
const statusTimeLimit, statusRefused, statusTrap = 124, 125, 134

func (r *run) end() {
	r.ended, r.status, r.err = true, r.outcome.status, r.outcome.err
	if r.err == nil && (r.status == statusTimeLimit || r.place.function == nil) {
		r.err = r.stopped()
	}
}

func (r *run) stopped() error {
	return fmt.Errorf("the run with %s did not finish: it ended with status %d\n%s", r.input.Label, r.status, r.outcome.lastWords)
}

// incomplete says why an ended run's trace cannot show that the program has no leak.
func (r *run) incomplete() error {
	switch {
	case r.threaded:
		return errors.New("the program starts a thread, and only the main one was compared; run the code with secrets in a program without threads")
	case r.status == statusRefused, r.status == statusTrap:
		return r.stopped()
	}
	return nil
}

func (r *run) wait() {
	for range r.batches { //nolint:revive // it only drains
	}
}
