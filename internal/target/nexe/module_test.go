package nexe_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

const (
	code         = ".section pnacl_text,\"ax\"\n.type f.pnacl,%function\nf.pnacl: .long 0\n.size f.pnacl,4\n"
	oneExport    = `{"version":1,"exports":[{"name":"answer","type":0}],"types":[{"kind":"int","name":"int","size":4,"align":4,"signed":true}]}`
	descriptorAt = ".section .rodata\n.globl pnacl_program\npnacl_program: "
)

func moduleSource(version int, json string) string {
	return fmt.Sprintf("%s%s.long %d\n.section .pnacl.interface,\"\"\n.ascii %q\n", code, descriptorAt, version, json)
}

// link makes a file with clang and lld alone, so that the reader is tested apart from the translator.
func link(t testing.TB, target *isa.Target, assembly, kind string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	clang := exec.CommandContext(t.Context(), testenv.Tool(t, "clang"), append(target.ClangFlags(), "-w", "-nostdlib", kind,
		"--ld-path="+testenv.Tool(t, "ld.lld"), "-Wl,-e,pnacl_program", "-x", "assembler", "-", "-o", path)...)
	clang.Stdin = strings.NewReader(assembly)
	if output, err := clang.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestReadModule(t *testing.T) {
	for _, target := range isa.All {
		m, err := nexe.ReadModule(link(t, target, moduleSource(1, oneExport), "-shared"))
		if err != nil {
			t.Fatalf("on %s: %v", target.Name, err)
		}
		if m.Target != target || len(m.Interface.Exports) != 1 || m.Interface.Exports[0].Name != "answer" {
			t.Errorf("on %s: got %s and %+v", target.Name, m.Target.Name, m.Interface)
		}
	}
}

func TestReadModuleRefuses(t *testing.T) {
	shared := func(assembly string) []byte { return link(t, isa.All[0], assembly, "-shared") }
	good := shared(moduleSource(1, oneExport))
	patched := func(at int, with ...byte) []byte {
		data := bytes.Clone(good)
		copy(data[at:], with)
		return data
	}
	const machine, entry, secondSegmentOffset = 18, 24, 52 + 32 + 4 // in a 32-bit ELF file
	for want, data := range map[string][]byte{
		"it is a pexe":            []byte("BC\xc0\xde\x35\x14\x00\x00"),
		"it is not an ELF file":   nil,
		"it is not a whole ELF":   good[:len(good)/2],
		"but no module":           shared(descriptorAt + ".long 1\n"),
		"it is a nexe":            link(t, isa.All[0], code+descriptorAt+".long 1\n", "-static"),
		"not a shared object":     link(t, isa.All[0], moduleSource(1, oneExport), "-static"),
		"module for EM_MIPS":      patched(machine, 8),
		"it has no descriptor":    patched(entry, 0, 0, 0, 0x70),
		"its segment at":          patched(secondSegmentOffset, 0, 0, 0, 0x70),
		"it has module version 2": shared(moduleSource(2, oneExport)),
		"interface has version 2": shared(moduleSource(1, `{"version":2,"exports":"of another form"}`)),
		"unexpected end of JSON":  shared(moduleSource(1, oneExport[:20])),
	} {
		if _, err := nexe.ReadModule(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWithSectionMovesNothingElse(t *testing.T) {
	for _, target := range isa.All[:2] { // one of each size of address
		file, err := nexe.Open(link(t, target, moduleSource(1, `{"version":1}`), "-shared"))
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
		f.Add(link(f, target, moduleSource(1, oneExport), "-shared"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := nexe.ReadModule(data); err == nil && (m.Target == nil || m.Interface == nil) {
			t.Fatalf("got %+v", m)
		}
		if file, err := nexe.OpenELF(data); err == nil {
			_, _ = file.Symbols()
			_, _ = file.CodeSections()
			_, _ = file.BuildID()
			_, _ = file.LargestFrame()
		}
	})
}
