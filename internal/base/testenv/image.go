package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// BuildID is that of every file from Link.
const BuildID = "0123456789abcdef"

// Link makes a static executable with clang and lld alone. If it has an image, that lies where a nexe's does.
func Link(t testing.TB, target *isa.Target, assembly string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	script := fmt.Appendf(nil, "SECTIONS { %s %#x : { *(%[1]s) } %[3]s : { *(%[3]s) } .text : { *(.text) } }", nexe.DataSection, nexe.ImageAddress(target), nexe.Section)
	if err := os.WriteFile(path+".ld", script, 0o666); err != nil {
		t.Fatal(err)
	}
	clang := exec.CommandContext(t.Context(), Tool(t, "clang"), append(target.ClangFlags(), "-w", "-nostdlib", "-static",
		"--ld-path="+Tool(t, "ld.lld"), "-Wl,--no-relax,--build-id=0x"+BuildID,
		"-T", path+".ld", "-x", "assembler", "-", "-o", path)...)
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

// ImageSource is the assembly of a nexe that has no runtime, or, given an interface, of a module. The code is one function,
// "start", which serves for every entry point. In it, HOSTED is 1 in a 64-bit library and otherwise 0.
func ImageSource(target *isa.Target, code, libraryInterface string) string {
	call, hosted, more := "0", 0, ""
	if libraryInterface != "" {
		call, hosted, more = "text - image", target.Bits/64, fmt.Sprintf(".section %s,\"\"\n.ascii %q\n", nexe.InterfaceSection, libraryInterface)
	}
	return fmt.Sprintf(`.set HOSTED, %d
.section %s,"ax"
.balign 16
image: .long %d
.ascii %q
.zero %d
.long text - image + size, text - image, %d, functions - image, 1, text - image, text - image, %s
.long text - 4 - image, 0, 0, 0, 0x10000, 0x20000, 0x10000, 0
functions: .long text - functions, name - functions
name: .asciz "start"
.long 0
.balign 16, 0
text:
.section %s,"ax"
start:
%s
.set size, . - start
%s`, hosted, nexe.DataSection, validate.Version, target.Name, len(validate.Header{}.ISA)-len(target.Name),
		validate.LargestLibraryFrame, call, nexe.Section, code, more)
}
