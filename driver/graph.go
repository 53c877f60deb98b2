package driver

import (
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// A job is one step of a command.
type job struct {
	// title is the line that -### prints in place of running the job.
	title string
	needs []*job
	run   func(ctx context.Context) error
	done  chan struct{}
}

// A graph lists jobs, each after those that it needs.
type graph []*job

func (g *graph) add(title string, run func(context.Context) error, needs ...*job) *job {
	j := &job{title: title, needs: needs, run: run, done: make(chan struct{})}
	*g = append(*g, j)
	return j
}

// run starts each job, in order, once those that it needs have succeeded, at
// most limit at a time. The first failure cancels the rest.
func (g graph) run(ctx context.Context, limit int) error {
	group, ctx := errgroup.WithContext(ctx)
	slots := semaphore.NewWeighted(int64(limit))
	start := func(j *job) {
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
	schedule := func(j *job) error {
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

// runGraph runs g with the session's -j, or only prints it for -###.
func (s *session) runGraph(ctx context.Context, g graph) error {
	if !s.dryRun {
		return g.run(ctx, s.jobs)
	}
	for _, j := range g {
		s.logf("%s", j.title)
	}
	return nil
}
