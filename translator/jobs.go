package translator

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
)

// Jobs bounds the work of all the translations that share it. The bound changes no result.
type Jobs struct {
	limit int
	slots *semaphore.Weighted
}

// NewJobs lets limit jobs run at once, or one for each CPU if limit is not positive.
func NewJobs(limit int) *Jobs {
	if limit <= 0 {
		limit = runtime.GOMAXPROCS(0)
	}
	return &Jobs{limit, semaphore.NewWeighted(int64(limit))}
}

// run does the work once a slot is free.
func (j *Jobs) run(ctx context.Context, work func() error) error {
	if err := j.slots.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer j.slots.Release(1)
	return work()
}
