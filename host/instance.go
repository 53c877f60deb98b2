package host

import (
	"context"
	"encoding/binary"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// An Instance is one running copy of a library, with its own memory, files and threads.
type Instance struct {
	module  *Module
	backend backend
	shared  *shared
	memory  []byte // all of the sandbox; nil where the host has too few addresses
	exports []uint32

	main            thread
	threadsMu       sync.Mutex
	callers         []*thread // main, then those that overlapping calls needed
	workers         []*thread // those that the library made
	hasOtherThreads atomic.Bool

	functions functionTable
	streams   streams

	failOnce sync.Once
	failure  atomic.Pointer[Error]
	failed   chan struct{} // closed when failure is set

	closeOnce sync.Once
	closer    atomic.Uintptr // the goroutine that has called Close; no other may begin a call beside the destructors
	closed    atomic.Bool
	users     atomic.Int32 // the accesses and the library's own threads that need the memory; destroyed, once it is gone
}

// A backend runs an instance's threads: in this process, or in a server.
type backend interface {
	// enter runs the channel's command until its next event. If the instance has failed, that is eventFailed.
	enter(channel uint32)
	// stop fails the instance, and returns once none of its threads runs.
	stop()
	// window maps some memory of an instance whose memory is nil, until it is given to unmap.
	window(address, size uint32) ([]byte, error)
	unmap(window []byte)
	destroy()
}

// An Owner has an instance. The Library of a generated package is one.
type Owner interface{ Instance() *Instance }

// Instance returns in.
func (in *Instance) Instance() *Instance { return in }

// New makes an instance, and runs the library's constructors. ctx bounds only that.
func (m *Module) New(ctx context.Context, options ...Option) (_ *Instance, err error) {
	c := &config{separateProcess: strconv.IntSize == 32}
	for _, option := range options {
		option(c)
	}
	in := &Instance{module: m, failed: make(chan struct{}), streams: streams{stdin: c.stdin, writers: c.writers}}
	in.functions.entries, err = m.importedFunctions(c)
	in.functions.imports = len(in.functions.entries)
	if err = errors.Join(c.err, err); err != nil {
		return nil, err
	}
	settings, err := c.settings(ctx)
	if err != nil {
		return nil, err
	}
	if err := m.retain(!c.separateProcess); err != nil {
		return nil, err
	}
	create := createInProcess
	if c.separateProcess {
		create = createInServer
	}
	if err := create(in, settings); err != nil {
		m.release()
		return nil, err
	}
	in.main = thread{in: in, channel: &in.shared.channels[0]}
	in.callers = []*thread{&in.main}
	if err := in.start(ctx); err != nil {
		in.shut()
		return nil, err
	}
	return in, nil
}

func (in *Instance) start(ctx context.Context) error {
	t, _, err := in.acquire(ctx)
	if err != nil {
		return err
	}
	defer t.release()
	t.claimed.Store(1)
	return t.watched(ctx, commandStart)
}

// readExports runs at the instance's first event, since a constructor may call the host, and that the library.
func (in *Instance) readExports() error {
	count := firstExport + len(in.module.exports)
	return in.access(in.shared.exports, 4*count, pageRead, func(table []byte) error {
		in.exports = make([]uint32, count)
		for i := range in.exports {
			in.exports[i] = binary.LittleEndian.Uint32(table[4*i:])
		}
		return nil
	})
}

// closeTimeout bounds the library's destructors, which are no more trusted than the rest of it.
const closeTimeout = 5 * time.Second

// Close runs the library's destructors, flushes its streams, and frees all that it holds. If a call is under way, that is
// stopped instead. The error is that of the destructors.
func (in *Instance) Close() (err error) {
	in.closeOnce.Do(func() {
		if in.closer.Store(goroutine()); in.unusable() == nil && in.isIdle() {
			ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
			defer cancel()
			_, err = in.call(ctx, in.exports[exportClose], SignatureOf(None), nil)
			if e, ok := errors.AsType[*Error](err); ok && e.Cause == Exited && e.Status == 0 {
				err = nil
			}
		}
		in.shut()
	})
	return err
}

func (in *Instance) shut() {
	in.users.Add(1)
	in.closed.Store(true)
	_ = in.fail(ErrClosed)
	if in.drop(); in.users.Load() >= 0 {
		time.AfterFunc(time.Second, in.destroyIfUnused) // a call that was just ending may not have seen closed
	}
}

const destroyed = -1 << 30

// hold keeps the instance's memory until drop.
func (in *Instance) hold() error {
	if in.users.Add(1); in.closed.Load() {
		in.drop()
		return ErrClosed
	}
	return nil
}

func (in *Instance) drop() {
	if in.users.Add(-1) == 0 && in.closed.Load() {
		in.destroyIfUnused()
	}
}

// destroyIfUnused is called by each user that leaves a closed instance, so a callback may close its own.
func (in *Instance) destroyIfUnused() {
	if in.retireCallers() && in.users.CompareAndSwap(0, destroyed) {
		in.backend.destroy()
		in.module.release()
	}
}
