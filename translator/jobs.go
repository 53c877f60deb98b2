package translator

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
)

// Jobs bounds the work of all the translations that share it. The bound changes no result.
type Jobs struct {
	limit   int
	acquire func(context.Context) error
	release func()
}

// NewJobs lets limit jobs run at once, or one for each CPU if limit is not positive.
func NewJobs(limit int) *Jobs {
	if limit <= 0 {
		limit = runtime.GOMAXPROCS(0)
	}
	slots := semaphore.NewWeighted(int64(limit))
	return SharedJobs(limit, func(ctx context.Context) error { return slots.Acquire(ctx, 1) }, func() { slots.Release(1) })
}

// SharedJobs takes each job's slot from the caller, who may share them with other processes. A translation asks for at most
// limit at once, which must be positive.
func SharedJobs(limit int, acquire func(context.Context) error, release func()) *Jobs {
	return &Jobs{limit, acquire, release}
}

// run does the work once a slot is free.
func (j *Jobs) run(ctx context.Context, work func() error) error {
	if err := j.acquire(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer j.release()
	return work()
}
