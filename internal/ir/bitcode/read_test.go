package bitcode_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

var damages = flag.Int("damages", 1500, "how many damaged copies of each sample to read")

func requireError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	object := func(target string) []byte {
		return irtest.Filter(t, []byte("int x;"), "clang", "--target="+target, "-c", "-xc", "-", "-o", "-")
	}
	for want, data := range map[string][]byte{
		"native object (ELF)":    object("x86_64-linux-gnu"),
		"native object (Mach-O)": object("arm64-apple-macos"),
		"native object (COFF)":   object("x86_64-windows-msvc"),
		"WebAssembly module":     object("wasm32"),
		"an archive":             []byte("!<arch>\n"),
		"not a bitcode file":     []byte("int main;"),
		"empty":                  nil,
	} {
		_, err := bitcode.Read(data)
		if requireError(t, err, want); bitcode.Is(data) {
			t.Errorf("Is accepts %s", want)
		}
	}
}

func TestEveryTruncationIsNamed(t *testing.T) {
	theirs := assembled(t, "native.ll")
	for _, data := range [][]byte{theirs, rewrite(t, theirs)} {
		for n := 1; n < len(data) && !t.Failed(); n++ {
			_, err := bitcode.ReadLazy(data[:n])
			requireError(t, err, "truncated")
		}
	}
}

func TestAsmGotoIsRefusedWithItsPlace(t *testing.T) {
	source := "int g(void);\nint f(void) {\n  g();\n  asm goto(\"\" :::: out);\n  return 0;\nout:\n  return 1;\n}"
	_, err := bitcode.Read(irtest.Filter(t, []byte(source), "clang", "--target=wasm32", "-g", "-c", "-emit-llvm", "-xc", "-", "-o", "-"))
	requireError(t, err, "in function f, at <stdin>:4:3: unsupported record CALLBR (57) in the function block: asm goto is not supported")
}

func TestDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"globals.ll", "instructions.ll", "debug.ll"} {
		theirs := assembled(t, name)
		for _, data := range [][]byte{theirs, rewrite(t, theirs)} {
			for range *damages {
				damaged := slices.Clone(data)
				for range 1 + random.IntN(2) {
					damaged[random.IntN(len(data))] ^= 1 << random.IntN(8)
				}
				readCheckWrite(t, damaged)
			}
		}
	}
}

func readLazy(t *testing.T, data []byte) *ir.Module {
	t.Helper()
	m, err := bitcode.ReadLazy(data)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestBodiesLoadInAnyOrder(t *testing.T) {
	data := assembled(t, "instructions.ll")
	want := rewrite(t, data)

	m := readLazy(t, data)
	if jump := m.Find("jump"); len(m.Functions()) > 0 || jump.IsDeclaration() {
		t.Fatal("ReadLazy must leave definitions waiting")
	}
	_, err := bitcode.Write(m)
	requireError(t, err, "its body is not loaded")
	var group errgroup.Group
	for _, g := range slices.Backward(m.Globals) {
		group.Go(g.Load)
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(irtest.Encode(t, m), want) {
		t.Error("loading backwards and concurrently gives another module")
	}
}

func TestWaitingBodySeesReplacement(t *testing.T) {
	m := readLazy(t, irtest.Assemble(t, "@old = global i32 0\n@new = global i64 0\ndefine ptr @f() { ret ptr @old }"))
	m.Find("old").ReplaceWith(ir.ConstOffset(m.Find("new").Ref(), 4))
	if err := m.Load(); err != nil {
		t.Fatal(err)
	}
	requireLines(t, irtest.Print(t, m), "  ret ptr getelementptr (i8, ptr @new, i32 4)")
}
