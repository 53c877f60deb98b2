// This program times empty calls.
package main

import (
	"context"

	"host/contest"
	"host/library"
)

func main() {
	ctx, count := context.Background(), contest.Count()
	lib := contest.Must(library.New(ctx))
	contest.Time(func() uint64 {
		for range count {
			contest.Check(lib.Nothing(ctx))
		}
		return uint64(count)
	})
}
