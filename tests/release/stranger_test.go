package release

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// rehash replaces a file of a bundle by another of its size, and makes every hash match.
func (u *user) rehash(dir, name, content string) {
	hash := func(content string) string { return bundle.Describe("", []byte(content)).SHA256 }
	old, manifest := u.read(dir+"/"+name), u.read(dir+"/manifest.yaml")
	u.write(dir+"/"+name, content)
	u.replace(dir+"/manifest.yaml", hash(old), hash(content))
	u.replace(dir+"/SHA256SUMS", hash(old), hash(content))
	u.replace(dir+"/SHA256SUMS", hash(manifest), hash(u.read(dir+"/manifest.yaml")))
}

// altered returns a nexe or a module with other bytes at the start of its first function, and that function's name.
func (u *user) altered(name string, code []byte) (content, function string) {
	data := []byte(u.read(name))
	file, err := nexe.Open(data)
	u.check(err)
	image, err := file.ValidImage()
	u.check(err)
	header, err := validate.ReadHeader(image)
	u.check(err)
	start, named := header.Function(image, 0)
	copy(data[bytes.Index(data, image[start:]):], code)
	return string(data), validate.Text(image, named)
}

var systemCalls = map[string]struct {
	code []byte
	text string
}{
	"x86-32": {[]byte{0xcd, 0x80}, "int $0x80"}, "x86-64": {[]byte{0x0f, 0x05}, "syscall"}, "arm": {[]byte{0, 0, 0, 0xef}, "svc 0x00000000"},
	"aarch64": {[]byte{1, 0, 0, 0xd4}, "svc #0x0"}, "riscv64": {[]byte{0x73, 0, 0, 0}, "ecall"},
}

func TestAStrangersBundle(t *testing.T) {
	u := newUser(t)
	u.pnacl("bundle", "--libc-notices=false", "-o", "unsigned", "probe.pexe").prints("")
	u = u.withoutLLVM().with("PNACL_CACHE=" + t.TempDir())
	u.equal(len(systemCalls), strings.Count(u.pnacl("validate", "unsigned").succeeds().stdout, ": ok: "))
	for arch, call := range systemCalls {
		name := arch + "/probe.nexe"
		u.pnacl("run", "--arch", arch, "unsigned").prints("hello\n")

		content, function := u.altered("unsigned/"+name, call.code)
		u.rehash("unsigned", name, content)
		refusal := fmt.Sprintf("%s: its code is not valid: in function %q at +0x0", name, function)
		u.pnacl("run", "--arch", arch, "unsigned").fails(refusal, "(rule instruction)")
		u.pnacl("run", "unsigned/"+name).fails(refusal)
		u.pnacl("verify", "unsigned").fails(refusal)
		u.pnacl("validate", "unsigned/"+name).fails(fmt.Sprintf("pnacl: error: unsigned/%s: its code breaks the rule \"instruction\": "+
			"the instruction is not on the list of those allowed\n  in function %s, at offset 0x0\n  % x  %s\n", name, function, call.code, call.text))
	}
	u.tool("sh", "-c", "cd unsigned && sha256sum --strict -c SHA256SUMS").succeeds()
	u.equal(len(systemCalls), strings.Count(u.pnacl("validate", "unsigned").gives(1, "").stderr, "pnacl: error: "))
}

func TestAStrangersRuntimeDoesNotRun(t *testing.T) {
	u := newUser(t).withoutLLVM()
	data := []byte(u.read("dist/x86-64/probe.nexe"))
	file, err := nexe.Open(data)
	u.check(err)
	segments, err := file.Segments()
	u.check(err)
	for _, s := range segments {
		if at := file.Entry() - s.Address; at < s.Size {
			copy(s.Data[at:], "\xbf\x07\x00\x00\x00\xb8\x3c\x00\x00\x00\x0f\x05") // exit(7)
		}
	}
	u.write("dist/x86-64/probe.nexe", string(data))
	u.tool("sh", "-c", "chmod +x dist/x86-64/probe.nexe").succeeds()
	u.tool("qemu-x86_64", "dist/x86-64/probe.nexe").gives(7, "")
	u.pnacl("run", "dist/x86-64/probe.nexe").prints("hello\n")
}

func TestADebuggerFindsTheProgramsSymbols(t *testing.T) {
	u := newUser(t)
	u.tool("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-ex", "catch exec", "-ex", "handle SIGURG nostop noprint", "-ex", "run",
		"-ex", `python gdb.execute("file /proc/%d/exe" % gdb.selected_inferior().pid)`, "-ex", "break pnacl_trap",
		"-ex", "continue", "-ex", "backtrace", "--args", u.driver, "run", "dist/x86-64/probe.nexe", "trap").says("in pnacl_trap", "probe.c:")
}
