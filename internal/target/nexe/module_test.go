package nexe_test

import (
	"bytes"
	"cmp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

const oneExport = `{"version":1,"exports":[{"name":"answer","type":0}],"types":[{"kind":"int","name":"int","size":4,"align":4,"signed":true}]}`

// link makes a file with clang and lld alone, so that the reader is tested apart from the translator. Its code returns at once.
func link(t testing.TB, target *isa.Target, libraryInterface string) []byte {
	t.Helper()
	return testenv.Link(t, target, testenv.ImageSource(target, cmp.Or(map[string]string{"arm": "bx lr"}[target.Name], "ret"), libraryInterface))
}

func TestReadModule(t *testing.T) {
	for _, target := range isa.All {
		data := link(t, target, oneExport)
		m, err := nexe.ReadModule(data)
		if err != nil {
			t.Fatalf("on %s: %v", target.Name, err)
		}
		if m.Target != target || len(m.Interface.Exports) != 1 || m.Interface.Exports[0].Name != "answer" || !bytes.Contains(data, m.Image) {
			t.Errorf("on %s: got %s and %+v", target.Name, m.Target.Name, m.Interface)
		}
		if clear(data); m.Image[0] == 0 {
			t.Errorf("on %s: the image is not a copy", target.Name)
		}
	}
}

func TestReadModuleRefuses(t *testing.T) {
	target := isa.All[0]
	source, good := testenv.ImageSource(target, "ret", oneExport), link(t, target, oneExport)
	edited := func(old, with string) []byte { return testenv.Link(t, target, strings.Replace(source, old, with, 1)) }
	patched := func(at int, with ...byte) []byte {
		data := bytes.Clone(good)
		copy(data[at:], with)
		return data
	}
	const machine, sectionCount, secondSegmentOffset = 18, 48, 52 + 32 + 4 // in a 32-bit ELF file
	for want, data := range map[string][]byte{
		"it is a pexe":             []byte("BC\xc0\xde\x35\x14\x00\x00"),
		"it is not an ELF file":    nil,
		"it is not a whole ELF":    good[:len(good)/2],
		"but no module":            edited(nexe.Section, "other"),
		"it has no image":          edited(nexe.DataSection, "other"),
		"it is a nexe":             link(t, target, ""),
		"module for EM_MIPS":       patched(machine, 8),
		"its segment at":           patched(secondSegmentOffset, 0, 0, 0, 0x70),
		"more than 1,000 sections": patched(sectionCount, 0),
		"the code has version 2":   edited("image: .long 1", "image: .long 2"),
		`with code for "x86-64"`:   edited("x86-32", "x86-64"),
		"a program's in a module":  edited("text - image, text - image, text - image", "text - image, text - image, 0"),
		"(rule instruction)":       edited("\nret", "\nint $0x80"),
		"interface has version 2":  link(t, target, `{"version":2,"exports":"of another form"}`),
		"unexpected end of JSON":   link(t, target, oneExport[:20]),
	} {
		if _, err := nexe.ReadModule(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWithSectionMovesNothingElse(t *testing.T) {
	for _, target := range isa.All[:2] { // one of each size of address
		file, err := nexe.Open(link(t, target, `{"version":1}`))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := file.WithSection(nexe.Section, nil); err == nil {
			t.Error("a loaded section was replaced")
		}
		edited, err := file.WithSection(nexe.InterfaceSection, []byte(oneExport))
		if err != nil {
			t.Fatal(err)
		}
		if m, err := nexe.ReadModule(edited); err != nil || len(m.Interface.Exports) != 1 {
			t.Errorf("on %s: got %+v, %v", target.Name, m, err)
		}
	}
}

// FuzzReadModule checks that no file makes a reader panic.
func FuzzReadModule(f *testing.F) {
	for _, target := range isa.All[:2] {
		f.Add(link(f, target, oneExport))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := nexe.ReadModule(data); err == nil && (m.Target == nil || m.Interface == nil) {
			t.Fatalf("got %+v", m)
		}
		if file, err := nexe.OpenELF(data); err == nil {
			_, _ = file.Symbols()
			for _, field := range file.AddressFields() { // a C host writes there
				if field+8 > uint64(len(data)) {
					t.Errorf("the field at %d lies outside the file", field)
				}
			}
			_, _ = file.CodeSections()
			_, _ = file.BuildID()
			_, _ = file.LargestFrame()
		}
		if file, err := nexe.Open(data); err == nil {
			if image, err := file.ValidImage(); err == nil {
				join(t, file, image)
			}
		}
	})
}
