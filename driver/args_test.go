package driver

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWordsSurviveAResponseFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringOf(rapid.SampledFrom([]rune("aé \t\r\n'\"\\$")))).Draw(t, "words")
		if got := splitWords(string(joinWords(words))); !slices.Equal(got, words) {
			t.Fatalf("got %q", got)
		}
	})
}

// FuzzCommandLines checks that no command line makes a parser panic or lose an input.
func FuzzCommandLines(f *testing.F) {
	f.Add("-c a.c -xc++ b -o a.o -O2 -MD -MFa.d -Wp,-MD,b.d -j2")
	f.Add("a.o -lm -L. -Wl,--wrap=f,-z,now,--push-state,--pop-state,--defsym=a=b -Xlinker -Map -Xlinker m -- --= -")
	f.Add("rcsDN 2 a.a --thin b.o")
	f.Fuzz(func(t *testing.T, text string) {
		words := splitWords(strings.ReplaceAll(text, "@", "")) // which would read files
		_, _ = newSession().parseLink(words, 2)
		_ = (&archiver{}).parse(words)
		line, err := newSession().parseCC(words, false)
		if err != nil {
			return
		}
		for _, src := range line.sources {
			if !slices.Contains(line.link, src.path) {
				t.Errorf("%s would not be linked", src.path)
			}
		}
	})
}
