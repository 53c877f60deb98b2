package irtest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// Variants tests a checker on the files that match a pattern. Each section of such a txtar file is a module that
// check must accept. Its comments list small changes to it, under the exact message that each must get:
//
//	  %x = add i32 1, 2
//	; refused: add: it has a flag that is not allowed
//	;   add => add nsw
//	; accepted:
//	;   add => sub ;; 2 => 3
//
// A change replaces the nearest match above it, or else the first below. In it, \n ends a line.
// check gets the section's name, and returns its message or "".
func Variants(t *testing.T, pattern string, check func(t *testing.T, section, text string) string) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		number := strings.Count(string(archive.Comment), "\n")
		for _, section := range archive.Files {
			number++
			try := func(change, text, want string) {
				t.Run(fmt.Sprint(filepath.Base(path), ":", number), func(t *testing.T) {
					if got := check(t, section.Name, text); got != want {
						t.Errorf("%s\n got %q\nwant %q", change, got, want)
					}
				})
			}
			module, above, want := Tidy(string(section.Data)), 0, ""
			try("unchanged", module, "")
			for line := range strings.Lines(string(section.Data)) {
				number++
				if message, ok := strings.CutPrefix(line, "; refused:"); ok {
					want = strings.TrimSpace(message)
				} else if line == "; accepted:\n" {
					want = ""
				} else if change, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), ";   "); ok {
					try(change, changed(t, module[:above], module[above:], change), want)
				} else if line[0] != ';' {
					above += len(line)
				}
			}
		}
	}
}

func changed(t *testing.T, above, below, change string) string {
	for edit := range strings.SplitSeq(strings.ReplaceAll(change, `\n`, "\n"), " ;; ") {
		from, to, _ := strings.Cut(edit, " =>")
		to = strings.TrimPrefix(to, " ")
		if i := strings.LastIndex(above, from); i >= 0 {
			above = above[:i] + to + above[i+len(from):]
		} else if strings.Contains(below, from) {
			below = strings.Replace(below, from, to, 1)
		} else {
			t.Errorf("%s: the module does not hold %q", change, from)
		}
	}
	return above + below
}
