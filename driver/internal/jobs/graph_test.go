package jobs

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

// Any graph runs each job once, after its needs and within the limit; nothing runs that needs a failed job.
func TestGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, limit := rapid.IntRange(1, 20).Draw(t, "jobs"), rapid.IntRange(1, 4).Draw(t, "limit")
		failing := rapid.IntRange(0, 2*count).Draw(t, "failing")
		failure := errors.New("the failure")
		succeeded := make([]atomic.Int32, count)
		var running atomic.Int32
		var g Graph
		for i := range count {
			var needed []int
			if i > 0 {
				needed = rapid.SliceOfN(rapid.IntRange(0, i-1), 0, 3).Draw(t, "needs")
			}
			var needs []*Job
			for _, n := range needed {
				needs = append(needs, g[n])
			}
			g.Add("", func(context.Context) error {
				defer running.Add(-1)
				if int(running.Add(1)) > limit {
					t.Errorf("more than %d jobs at once", limit)
				}
				for _, n := range needed {
					if succeeded[n].Load() != 1 {
						t.Errorf("job %d ran without job %d", i, n)
					}
				}
				runtime.Gosched()
				if i == failing {
					return failure
				}
				succeeded[i].Add(1)
				return nil
			}, needs...)
		}
		err := g.Run(context.Background(), limit)
		if failing < count {
			if err != failure {
				t.Fatalf("got %v, not the first failure", err)
			}
			return
		}
		for i := range succeeded {
			if runs := succeeded[i].Load(); err != nil || runs != 1 {
				t.Fatalf("job %d ran %d times: %v", i, runs, err)
			}
		}
	})
}
