package archive

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// FuzzParse checks that whatever Parse accepts survives being written and read again.
func FuzzParse(f *testing.F) {
	for _, thin := range []bool{false, true} {
		a := Archive{Thin: thin, Indexed: true, Members: []Member{
			{Name: "a.o", Data: []byte("odd"), Symbols: []string{"f", "g"}},
			{Name: "a name that is too long for a header.o", Data: []byte("even"), Symbols: []string{"h"}},
		}}
		data, err := a.Bytes()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add(append(appendHeader([]byte(magic), "#1/4", "0", "644", 6), "b.o\x00xy"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := Parse(data)
		if err != nil {
			return
		}
		written, err := a.Bytes()
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse(written)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(a.Members, again.Members, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}
