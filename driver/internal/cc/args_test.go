package cc

import (
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

// FuzzCommandLines checks that no command line makes a parser panic or lose an input.
func FuzzCommandLines(f *testing.F) {
	f.Add("-c a.c -xc++ b -o a.o -O2 -MD -MFa.d -Wp,-MD,b.d -j2")
	f.Add("a.o -lm -L. -Wl,--wrap=f,-z,now,--push-state,--pop-state,--defsym=a=b -Xlinker -Map -Xlinker m -- --= -")
	f.Fuzz(func(t *testing.T, text string) {
		words := cli.SplitWords(strings.ReplaceAll(text, "@", "")) // which would read files
		_, _ = parseLink(cli.NewSession(), words, 2)
		line, err := parseCC(cli.NewSession(), words, false)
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
