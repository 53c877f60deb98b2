// Package jobs runs the steps of a command in parallel, each after those that it needs.
package jobs

import (
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// A Job is one step of a command.
type Job struct {
	// Title is the line that -### prints in place of running the job.
	Title string
	needs []*Job
	run   func(ctx context.Context) error
	done  chan struct{}
}

// A Graph lists jobs, each after those that it needs.
type Graph []*Job

// Add appends a job that waits for those that it needs.
func (g *Graph) Add(title string, run func(context.Context) error, needs ...*Job) *Job {
	j := &Job{Title: title, needs: needs, run: run, done: make(chan struct{})}
	*g = append(*g, j)
	return j
}

// Run starts each job, in order, once those that it needs have succeeded, at
// most limit at a time. The first failure cancels the rest.
func (g Graph) Run(ctx context.Context, limit int) error {
	group, ctx := errgroup.WithContext(ctx)
	slots := semaphore.NewWeighted(int64(limit))
	start := func(j *Job) {
		group.Go(func() error {
			// A job that fails keeps its slot, so that no other starts in its place.
			if err := j.run(ctx); err != nil {
				return err
			}
			close(j.done)
			slots.Release(1)
			return nil
		})
	}
	schedule := func(j *Job) error {
		for _, needed := range j.needs {
			select {
			case <-needed.done:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if err := slots.Acquire(ctx, 1); err != nil {
			return err
		}
		start(j)
		return nil
	}
	group.Go(func() error {
		for _, j := range g {
			if len(j.needs) > 0 {
				group.Go(func() error { return schedule(j) })
			} else if err := schedule(j); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}
