package linker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

// randomLibrary makes objects that each define one variable, which points at some of the others. It also says
// which of them the first one reaches.
func randomLibrary(t *testing.T, random *rand.Rand) (objects []archive.Member, reached []string) {
	const count = 30
	edges := make([][]int, count)
	for i := range count {
		m := &ir.Module{}
		var targets []*ir.Value
		for _, j := range random.Perm(count)[:random.IntN(3)] {
			if j != i {
				edges[i] = append(edges[i], j)
				targets = append(targets, m.Add(ir.NewGlobal(ir.Variable, fmt.Sprint("v", j), ir.I8)).Ref())
			}
		}
		g := m.Add(ir.NewGlobal(ir.Variable, fmt.Sprint("v", i), ir.Array(uint64(len(targets)), ir.Ptr)))
		g.Init = ir.Aggregate(g.Type, targets...)
		objects = append(objects, archive.Member{Name: "same.o", Data: irtest.Encode(t, m)})
	}
	var reach func(i int)
	reach = func(i int) {
		if name := fmt.Sprint("v", i); !slices.Contains(reached, name) {
			reached = append(reached, name)
			for _, j := range edges[i] {
				reach(j)
			}
		}
	}
	reach(0)
	slices.Sort(reached)
	return objects, reached
}

func TestArchivesInAnyOrder(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		objects, want := randomLibrary(t, random)
		random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		config := Config{Relocatable: true, Undefined: []string{"v0"}}
		for members := range slices.Chunk(objects, 1+random.IntN(10)) {
			config.Inputs = append(config.Inputs, Input{Name: "lib.a", Data: archiveOf(t, members...)})
		}
		output, err := Link(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := Link(t.Context(), config); err != nil || !bytes.Equal(output, again) {
			t.Errorf("seed %d: a second link differs (%v)", seed, err)
		}
		m, err := bitcode.Read(output)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, g := range m.Globals {
			if !g.IsDeclaration() {
				got = append(got, g.Name)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) || len(m.Globals) != len(want) {
			t.Errorf("seed %d: linked %v among %d globals, want %v", seed, got, len(m.Globals), want)
		}
	}
}

func TestManyErrorsAreCutShort(t *testing.T) {
	var source strings.Builder
	for i := range 50 {
		fmt.Fprintf(&source, "@missing%d = external global i8\n@use%[1]d = global i8* @missing%[1]d\n", i)
	}
	source.WriteString("define i32 @main() { ret i32 0 }")
	_, err := Link(t.Context(), Config{NoLibc: true, Inputs: []Input{{Name: "a.ll", Data: []byte(source.String())}, tinyLibcInput(t)}})
	if err == nil || strings.Count(err.Error(), "undefined symbol") != maxErrors || !strings.HasSuffix(err.Error(), "30 more symbols are undefined or defined twice") {
		t.Errorf("got %v", err)
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{"; llir's\n@p = global i8* null\n", "; LLVM's\n@p = global ptr null\n"} {
		link := func(text string) []byte {
			output, err := Link(t.Context(), Config{Relocatable: true, Inputs: []Input{{Name: "é a.ll", Data: []byte(text)}}})
			if err != nil {
				t.Fatal(err)
			}
			return output
		}
		if !bytes.Equal(link(text), link("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))) {
			t.Errorf("%q links differently with CRLF and a byte order mark", text)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Link(ctx, Config{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// FuzzLink checks that a damaged object gives an error or a pexe, and never a panic.
func FuzzLink(f *testing.F) {
	f.Add(compile(f, "a.c", `
		int tentative, *pointer = &tentative;
		__attribute__((constructor)) static void first(void) { asm("" : "+r"(tentative)); }
		__attribute__((weak)) int hook(int x) { return x + *pointer; }
		int other(int) __attribute__((alias("hook")));
		void main(void) { tentative = other(1); }`, "-O1", "-fcommon"))
	libc := tinyLibcInput(f)
	f.Fuzz(func(t *testing.T, object []byte) {
		in := Input{Name: "a.o", Data: object}
		if output, err := Link(t.Context(), Config{NoLibc: true, Inputs: []Input{in, libc}}); err == nil && !bitcode.Is(output) {
			t.Error("the output is not bitcode")
		}
		_, _ = Link(t.Context(), Config{Relocatable: true, Inputs: []Input{in, in}, AllowMultipleDefinition: true})
	})
}
