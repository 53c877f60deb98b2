package archive

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func TestRoundTrip(t *testing.T) {
	member := rapid.Custom(func(t *rapid.T) Member {
		return Member{
			Name:    rapid.StringMatching(`[a-cé/ #1.]{1,20}`).Draw(t, "name"),
			Data:    rapid.SliceOfN(rapid.Byte(), 0, 9).Draw(t, "data"),
			Symbols: rapid.SliceOfN(rapid.StringMatching(`[a-z]{1,4}`), 0, 3).Draw(t, "symbols"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		want := &Archive{Indexed: true, Members: rapid.SliceOfN(member, 1, 5).Draw(t, "members")}
		data, err := want.Bytes()
		if err != nil {
			t.Fatal(err)
		}
		got, err := Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

// The frozen form of a small archive.
const fixture = "!<arch>\n" +
	"/               0           0     0     0       16        `\n\x00\x00\x00\x02\x00\x00\x00\xa6\x00\x00\x00\xe6f\x00g\x00" +
	"//                                              22        `\nsixteen-letters.o.o/\n\n" +
	"a.o/            0           0     0     644     3         `\nodd\n" +
	"/0              0           0     0     644     4         `\neven"

func TestFixture(t *testing.T) {
	a := &Archive{Indexed: true, Members: []Member{
		{Name: "a.o", Data: []byte("odd"), Symbols: []string{"f"}},
		{Name: "sixteen-letters.o.o", Data: []byte("even"), Symbols: []string{"g"}},
	}}
	if data, err := a.Bytes(); err != nil || string(data) != fixture {
		t.Errorf("wrote %q: %v", data, err)
	}
	// Only the bare magic is an archive too: the index notices every other cut.
	for length := len(magic) + 1; length < len(fixture); length++ {
		if _, err := Parse([]byte(fixture[:length])); err == nil {
			t.Errorf("took the first %d bytes for an archive", length)
		}
	}
}

func TestReadsOtherTools(t *testing.T) {
	dir := t.TempDir()
	names := []string{"a.txt", "a name of more than 16 bytes.txt"}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(name), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range [][]string{
		{"ar", "rc", "gnu.a"}, {"ar", "rcT", "thin.a"}, {"llvm-ar", "--format=bsd", "rc", "bsd.a"}, {"llvm-ar", "rcT", "llvm-thin.a"},
	} {
		cmd := exec.Command(testenv.Tool(t, command[0]), append(command[1:], names...)...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		a, err := ReadFile(filepath.Join(dir, command[len(command)-1]))
		if err != nil || len(a.Members) != len(names) {
			t.Fatalf("%v: read %v: %v", command, a, err)
		}
		for i, m := range a.Members {
			if m.Name != names[i] || !bytes.Equal(m.Data, []byte(names[i])) {
				t.Errorf("%v: member %d is %v", command, i, m)
			}
		}
	}
}
