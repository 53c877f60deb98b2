// This program makes, calls and closes instances of zlib. The first one, which loads the module, is not timed.
package main

import (
	"context"

	"host/contest"
	"host/library"
)

func main() {
	ctx := context.Background()
	contest.Check(contest.Must(library.New(ctx)).Close())
	contest.Time(func() (sum uint64) {
		for i := range contest.Count() {
			lib := contest.Must(library.New(ctx))
			sum += uint64(contest.Must(lib.CompressBound(ctx, uint32(i))))
			contest.Check(lib.Close())
		}
		return sum
	})
}
