// This program times one call of a workload.
package main

import (
	"context"

	"host/contest"
	"host/library"
)

func main() {
	ctx := context.Background()
	lib := contest.Must(library.New(ctx))
	contest.Time(func() uint64 { return uint64(contest.Must(lib.Work(ctx, int32(contest.Count())))) })
}
