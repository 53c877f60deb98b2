package cli

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestWordsSurviveAResponseFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringOf(rapid.SampledFrom([]rune("aé \t\r\n'\"\\$")))).Draw(t, "words")
		if got := SplitWords(string(JoinWords(words))); !slices.Equal(got, words) {
			t.Fatalf("got %q", got)
		}
	})
}
