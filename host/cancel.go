package host

import (
	"context"
	"sync/atomic"
)

// A watcher fails an instance if a context ends during a call. It outlasts the call, since the next one often has
// the same context, and registering with that costs more than a call does.
type watcher struct {
	done  <-chan struct{}
	state atomic.Int32
	stop  func() bool
}

const (
	idle = iota
	armed
	fired
)

func (in *Instance) newWatcher(ctx context.Context) *watcher {
	w := &watcher{done: ctx.Done()}
	w.stop = context.AfterFunc(ctx, func() {
		if w.state.CompareAndSwap(armed, fired) && in.hold() == nil {
			_ = in.fail(context.Cause(ctx))
			in.drop()
		}
	})
	return w
}

func (w *watcher) discard() {
	if w != nil {
		w.stop()
	}
}

// watched is run, until ctx ends. A context that has ended already does the instance no harm.
func (t *thread) watched(ctx context.Context, command uint32) error {
	if done := ctx.Done(); done != nil && done != t.watching {
		return t.runWatching(ctx, done, command)
	}
	return t.run(ctx, command)
}

func (t *thread) runWatching(ctx context.Context, done <-chan struct{}, command uint32) (err error) {
	if ctx.Err() != nil { // its watcher may be about to fire
		return context.Cause(ctx)
	}
	w, outer := t.watcher, t.watching
	if outer != nil {
		w = t.in.newWatcher(ctx)
		defer w.discard()
	} else if w == nil || w.done != done {
		w.discard()
		w = t.in.newWatcher(ctx)
		t.watcher = w
	}
	w.state.Store(armed)
	if ctx.Err() != nil && w.state.CompareAndSwap(armed, idle) {
		return context.Cause(ctx)
	}
	t.watching = done
	err = t.run(ctx, command)
	t.watching = outer
	if !w.state.CompareAndSwap(armed, idle) && err == nil { // too late to save the instance
		return t.in.fail(context.Cause(ctx))
	}
	return err
}
