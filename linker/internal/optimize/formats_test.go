package optimize

import (
	"math/rand/v2"
	"testing"
)

const floats, texts, wide, errnoText, counters, positions, octal, hex = 1, 2, 4, 8, 16, 32, 64, 128

// pieces are parts of formats of printf or scanf, with what each needs.
var pieces = []struct {
	text  string
	needs int64
}{
	{"%%", 0}, {"f", 0}, {"ls", 0}, {"$", 0}, {" ", 0}, {"%d", 0}, {"%-+08.3lld", 0}, {"%c", 0}, {"%[^%]", 0}, {"%[]%%]", 0},
	{"%f", floats}, {"%#'*.*LG", floats}, {"%*3la", floats}, {"%.5s", texts}, {"%ls", wide}, {"%3lc", wide}, {"%C", wide},
	{"%m", errnoText}, {"%9ms", errnoText}, {"%hhn", counters}, {"%2$d", positions}, {"%.*1$d", positions}, {"%zo", octal},
	{"%p", hex}, {"%#jX", hex},
}

func TestNoPartOfAFormatIsMissed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		format, needs := "", int64(0)
		for range 1 + random.IntN(4) {
			piece := pieces[random.IntN(len(pieces))]
			format, needs = format+piece.text, needs|piece.needs
		}
		if got := partsOf(format); got&needs != needs {
			t.Fatalf("%q needs the parts %#b, and was given %#b", format, needs, got)
		}
	}
	if got := partsOf("100%% of %d files, %lu lines"); got != 0 {
		t.Errorf("a format of integers was given the parts %#b", got)
	}
}
