package bitcode_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func requireLines(t *testing.T, text string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains("\n"+text, "\n"+line) {
			t.Errorf("no line starts with %q in:\n%s", line, text)
		}
	}
}

// verified writes a module that ir.Check would refuse, and has LLVM verify and print it.
func verified(t *testing.T, m *ir.Module) string {
	t.Helper()
	data, err := bitcode.Write(m)
	if err != nil {
		t.Fatal(err)
	}
	return irtest.Tidy(string(irtest.Filter(t, data, "opt", "-S", "-passes=verify")))
}

func TestOutsidersAreDeclared(t *testing.T) {
	m := irtest.Parse(t, `
		$c = comdat any
		@data = internal thread_local constant i32 1, section "s", align 8
		@weak = extern_weak global i8
		@alias = alias void (), ptr @c
		@unused = global i8 0
		define linkonce_odr fastcc void @c() comdat { ret void }
		define ptr @shard() {
			call fastcc void @c()
			store ptr @alias, ptr @weak
			ret ptr getelementptr (i8, ptr @data, i32 1), !note !{ptr @unused, ptr @weak}
		}`)
	text := verified(t, &ir.Module{Globals: []*ir.Global{m.Find("shard")}})
	requireLines(t, text, "@data = external hidden thread_local constant i32, align 8", "@weak = extern_weak global i8",
		"declare fastcc void @c()\n", "declare void @alias()", "!0 = !{null, ptr @weak}")
	if strings.Contains(text, "unused") {
		t.Errorf("metadata keeps a global alive:\n%s", text)
	}
}

func TestDebugRecordsForgetWhatIsGone(t *testing.T) {
	m := irtest.Parse(t, string(readFile(t, "testdata/debug.ll")))
	m.Remove(func(g *ir.Global) bool { return g.Name == "counter" })
	text := verified(t, m)
	if requireLines(t, text, "    #dbg_value(ptr poison,"); strings.Contains(text, "@counter") {
		t.Errorf("a debug record keeps a global alive:\n%s", text)
	}
}

func TestLocalsGiveWayToExternalNames(t *testing.T) {
	m := irtest.Parse(t, "@a = internal global i8 1\n@b = global i8 2\n@c = private global i8 3")
	for _, g := range m.Globals {
		g.Name = "x"
	}
	requireLines(t, verified(t, m), "@x.1 = internal global i8 1", "@x = global i8 2", "@x.2 = private global i8 3")
	m.Globals[0].Linkage = ir.External
	_, err := bitcode.Write(m)
	requireError(t, err, "two globals named x")
}

func TestBlockAddressFollowsItsBlock(t *testing.T) {
	m := irtest.Parse(t, `
		@moved = global ptr blockaddress(@f, %moved)
		@gone = global ptr blockaddress(@f, %gone)
		define void @f() {
			br label %moved
		gone:
			ret void
		moved:
			ret void
		}`)
	f := m.Find("f")
	f.Blocks = slices.Delete(f.Blocks, 1, 2)
	requireLines(t, verified(t, m), "@moved = global ptr blockaddress(@f, %moved)", "@gone = global ptr inttoptr (i32 1 to ptr)")
}

func TestValueOfAnotherFunctionIsRefused(t *testing.T) {
	m := irtest.Parse(t, "define i32 @f(i32 %x) { ret i32 %x }\ndefine i32 @g(i32 %y) { ret i32 %y }")
	m.Find("f").Blocks[0].Values[0].Args[0] = m.Find("g").Params[0]
	_, err := bitcode.Write(m)
	requireError(t, err, "cannot write f: it uses a parameter that is not in it")
}

func TestConcurrentWritesAgree(t *testing.T) {
	m, err := bitcode.Read(compiled(t, "-O2 -g"))
	if err != nil {
		t.Fatal(err)
	}
	var group errgroup.Group
	files := make([][]byte, 8)
	for i := range files {
		group.Go(func() (err error) {
			files[i], err = bitcode.Write(m)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if len(slices.CompactFunc(files, bytes.Equal)) != 1 {
		t.Error("one module gives different files")
	}
}

// Build systems search a linked program for text that they compiled into it.
func TestStringsCanBeSearchedFor(t *testing.T) {
	for _, text := range []string{"INFO:size[00004]", "größe\x00", strings.Repeat("long", 100)} {
		m := &ir.Module{}
		init := ir.Bytes([]byte(text))
		m.Add(ir.NewGlobal(ir.Variable, "text", init.Type)).Init = init
		if !bytes.Contains(irtest.Encode(t, m), []byte(text)) {
			t.Errorf("%q does not stand in the file as it is", text)
		}
	}
}

// This covers each width of an array's length, and more shapes of record than there are abbreviations.
func TestRecordsOfEveryLengthAndShape(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var text strings.Builder
	for i, n := range []int{1, 31, 32, 33, 1023, 1024, 32767, 32768} {
		fmt.Fprintf(&text, "@g%d = global [%d x i64] [i64 1", i, n)
		for range n - 1 {
			fmt.Fprint(&text, ", i64 ", int64(random.Uint64())>>random.IntN(64))
		}
		text.WriteString("]\n")
	}
	text.WriteString("define void @f(ptr %p) {\n")
	for range 3000 {
		fmt.Fprintf(&text, "load i%d, ptr %%p, align %d\n", 1+random.IntN(100), 1<<random.IntN(4))
	}
	requireRoundTrip(t, irtest.Assemble(t, text.String()+"ret void }"))
}
