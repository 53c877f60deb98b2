package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"
)

// A thread is one thread of the library. A goroutine owns it for the length of a call. A call that a callback makes
// comes from the same goroutine, and so runs on the same thread, as in C.
type thread struct {
	*channel
	in     *Instance
	number uint32
	owner  atomic.Uintptr // a goroutine, retired or 0

	watcher  *watcher // of the context of the last outermost call
	watching <-chan struct{}

	arguments []uint64 // of the callbacks under way
	nesting   int      // how many those are
	unwinding bool     // whether a call of the innermost has returned ErrUnwinding
}

const retired = 1

// acquire returns the goroutine's thread. If the call is not nested, the caller must release it.
func (in *Instance) acquire(ctx context.Context) (t *thread, nested bool, err error) {
	self := goroutine()
	switch t = &in.main; {
	case t.owner.Load() == self:
		nested = true
	case !in.hasOtherThreads.Load() && t.owner.CompareAndSwap(0, self):
	default:
		if t, nested, err = in.acquireAnother(ctx, self); err != nil {
			return nil, false, err
		}
	}
	if err := in.admit(nested); err != nil {
		if !nested {
			t.release()
		}
		return nil, false, err
	}
	return t, nested, nil
}

// admit says why the goroutine cannot begin a call, or returns nil.
func (in *Instance) admit(nested bool) error {
	if closer := in.closer.Load(); closer != 0 && !nested && closer != goroutine() {
		return ErrClosed
	}
	return in.unusable()
}

func (in *Instance) acquireAnother(ctx context.Context, self uintptr) (t *thread, nested bool, err error) {
	if t, nested = in.findThread(self); t != nil {
		return t, nested, nil
	}
	if err := in.admit(false); err != nil {
		return nil, false, err
	}
	if err := in.hold(); err != nil {
		return nil, false, err
	}
	defer in.drop()
	for number := range uint32(channelCount) {
		if in.shared.channels[number].claimed.CompareAndSwap(0, 1) {
			t = in.addThread(number, self, &in.callers)
			if err = t.watched(ctx, commandAddCaller); err == nil && t.stackPointer == 0 {
				err = ErrOutOfMemory
			}
			if err != nil {
				in.removeThread(t, &in.callers)
			}
			return t, false, err
		}
	}
	return nil, false, fmt.Errorf("pnacl: the library already has %d threads, counting the calls under way", channelCount)
}

// findThread finds the thread that a goroutine has, or else takes a free one.
func (in *Instance) findThread(self uintptr) (t *thread, nested bool) {
	in.threadsMu.Lock()
	defer in.threadsMu.Unlock()
	for _, list := range [...][]*thread{in.callers, in.workers} {
		for _, t := range list {
			if t.owner.Load() == self {
				return t, true
			}
		}
	}
	for _, t := range in.callers {
		if t.owner.CompareAndSwap(0, self) {
			return t, false
		}
	}
	return nil, false
}

func (in *Instance) addThread(number uint32, owner uintptr, list *[]*thread) *thread {
	t := &thread{in: in, number: number, channel: &in.shared.channels[number]}
	t.owner.Store(owner)
	in.threadsMu.Lock()
	defer in.threadsMu.Unlock()
	in.hasOtherThreads.Store(true)
	*list = append(*list, t)
	return t
}

func (in *Instance) removeThread(t *thread, list *[]*thread) {
	in.threadsMu.Lock()
	defer in.threadsMu.Unlock()
	*list = slices.DeleteFunc(*list, func(other *thread) bool { return other == t })
	t.watcher.discard()
	t.claimed.Store(0)
}

func (t *thread) release() {
	if storeRelease(&t.owner, 0); t.in.closed.Load() {
		t.in.destroyIfUnused()
	}
}

func (in *Instance) isIdle() bool {
	in.threadsMu.Lock()
	defer in.threadsMu.Unlock()
	self := goroutine()
	return !slices.ContainsFunc(in.callers, func(t *thread) bool { return t.owner.Load() != 0 }) &&
		!slices.ContainsFunc(in.workers, func(t *thread) bool { return t.owner.Load() == self })
}

// retireCallers keeps the free threads from being used again, and reports whether that was all of them.
func (in *Instance) retireCallers() bool {
	in.threadsMu.Lock()
	defer in.threadsMu.Unlock()
	all := true
	for _, t := range in.callers {
		if t.owner.CompareAndSwap(0, retired) {
			t.watcher.discard()
		}
		all = all && t.owner.Load() == retired
	}
	return all
}

// mostWorkers bounds the threads that all libraries have made. Each takes one of Go's, and Go ends a program that has 10,000.
const mostWorkers = 4096

var workerCount atomic.Int32

// startWorker runs a thread that the library made, on a goroutine. It returns 0 or -errno.
func (in *Instance) startWorker(number uint32) (int32, error) {
	if number >= channelCount {
		return 0, errors.New("the runtime named a thread that cannot exist")
	}
	if workerCount.Add(1) > mostWorkers {
		workerCount.Add(-1)
		return -int32(syscall.EAGAIN), nil
	}
	in.users.Add(1)
	go func() {
		defer workerCount.Add(-1)
		defer in.drop()
		t := in.addThread(number, goroutine(), &in.workers)
		defer in.removeThread(t, &in.workers)
		_ = t.run(context.Background(), commandRunThread) // the instance remembers a failure
	}()
	return 0, nil
}

// goroutine is a number that only the calling goroutine has.
func goroutine() uintptr
