package nexe_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/embedded"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// join checks that the new executable loads the runtime, the image, and nothing else. It is nil if that has damaged sections.
func join(t *testing.T, file *nexe.File, image []byte) *nexe.File {
	own := must(embedded.ForPrograms(file.Target.Name))
	joined, err := nexe.OpenELF(must(file.Join(own, image)))
	if err != nil {
		return nil
	}
	runtime := must(nexe.OpenELF(own))
	want, got := must(runtime.Segments()), must(joined.Segments())
	const headerSize = 64 // the ELF header is the new file's, and its segment is only read
	if first := want[0]; nexe.IsELF(first.Data) && !first.Executable && !first.Writable && len(got[0].Data) >= headerSize {
		want[0].Data, got[0].Data = first.Data[headerSize:], got[0].Data[headerSize:]
	}
	if joined.Entry() != runtime.Entry() || !slices.EqualFunc(want, got[:len(want)], func(a, b nexe.Segment) bool {
		return a.Address == b.Address && a.Size == b.Size && a.Writable == b.Writable && a.Executable == b.Executable && bytes.Equal(a.Data, b.Data)
	}) {
		t.Errorf("on %s, the runtime is not ours", file.Target.Name)
	}
	var loaded []byte
	for _, s := range got[len(want):] {
		if s.Address != nexe.ImageAddress(file.Target)+uint64(len(loaded)) || s.Writable {
			t.Errorf("on %s, there is a segment at %#x", file.Target.Name, s.Address)
		}
		loaded = append(loaded, s.Data...)
	}
	if !bytes.Equal(loaded, image) {
		t.Errorf("on %s, what is loaded is not the image", file.Target.Name)
	}
	return joined
}

func TestJoinLoadsNothingElseOfTheFile(t *testing.T) {
	for _, target := range isa.All[:2] { // one of each size of address
		const stranger = ".text\n.globl _start\n_start: int $0x80\n.data\n.long 1\n"
		file := must(nexe.Open(testenv.Link(t, target, testenv.ImageSource(target, "ret", "")+stranger)))
		image := must(file.ValidImage())
		joined := join(t, file, image)
		if !slices.Equal(must(joined.Symbols()), must(file.Symbols())) || !bytes.Equal(must(joined.Image()), image) || len(must(joined.CodeSections())) != 2 {
			t.Errorf("on %s, a debugger would not see the image and its symbols, or would see other code", target.Name)
		}
	}
}
