package binutils

import (
	"testing"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

// FuzzARCommandLine checks that a line which ar takes has an operation.
func FuzzARCommandLine(f *testing.F) {
	f.Add("rcsDN 2 a.a --thin b.o")
	f.Fuzz(func(t *testing.T, text string) {
		if a := new(archiver); a.parse(cli.SplitWords(text)) == nil && a.operation == 0 {
			t.Errorf("%q has no operation", text)
		}
	})
}
