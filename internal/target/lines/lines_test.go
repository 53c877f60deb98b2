package lines

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func flatten(p *Position) (all []Position) {
	for ; p != nil && *p != (Position{}); p = p.InlinedAt {
		all = append(all, Position{p.Function, p.File, p.Line, p.Column, nil})
	}
	return all
}

func TestLookupFindsWhatWasEncoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		positions := []*Position{nil}
		rows, place := []Row{}, uint32(1)
		for range rapid.IntRange(0, 3*rowsInBlock).Draw(t, "rows") {
			p := Position{}
			if rapid.IntRange(0, 9).Draw(t, "kind") > 0 {
				p = Position{
					rapid.SampledFrom([]string{"", "f", "größe(int)"}).Draw(t, "function"), rapid.SampledFrom([]string{"a.c", "my dir/b.h"}).Draw(t, "file"),
					rapid.Uint32().Draw(t, "line"), rapid.Uint32Max(300).Draw(t, "column"), rapid.SampledFrom(positions).Draw(t, "call"),
				}
				positions = append(positions, &p)
			}
			rows, place = append(rows, Row{place, p}), place+rapid.Uint32Range(1, 1<<20).Draw(t, "size")
		}
		table := Encode(rows)
		if got := table.Lookup(0); got != nil || table.Check() != nil {
			t.Fatalf("before the first row there is %v (%v)", got, table.Check())
		}
		for i, row := range rows {
			last := place
			if i+1 < len(rows) {
				last = rows[i+1].Place - 1
			}
			for _, at := range []uint32{row.Place, last} {
				if diff := cmp.Diff(flatten(&row.Position), table.Lookup(at)); diff != "" {
					t.Fatalf("at %#x:\n%s", at, diff)
				}
			}
		}
	})
}

// The fixture stands for the debug files that users have stored.
func TestVersion1(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.lines")
	if err != nil {
		t.Fatal(err)
	}
	want := []Position{{"quotient", "math.h", 3, 12, nil}, {"", "main.c", 200, 7, nil}}
	if diff := cmp.Diff(want, Table(stored).Lookup(0x1012)); diff != "" {
		t.Error(diff)
	}
	if err := Table(append([]byte{2}, stored[1:]...)).Check(); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later version gave %v", err)
	}
}

func FuzzLookup(f *testing.F) {
	stored, err := os.ReadFile("testdata/version1.lines")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(stored, uint32(0x1012))
	f.Add(bytes.ReplaceAll(stored, []byte("quot"), []byte("\x1b[2J")), uint32(0x1012))
	f.Fuzz(func(t *testing.T, table []byte, place uint32) {
		positions := Table(table).Lookup(place)
		if len(positions) > mostInlined+1 {
			t.Errorf("there are %d positions", len(positions))
		}
		for _, p := range positions {
			if strings.ContainsFunc(p.Function+p.File, unicode.IsControl) {
				t.Errorf("%q at %q is not printable", p.Function, p.File)
			}
		}
	})
}
