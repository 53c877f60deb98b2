package validate

import (
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"testing"
	"time"
)

// The core is the same for every ISA, so the images that are built to be slow are all arm's.

// An armImage is words of data, and then code. Its functions' table comes last in the data.
type armImage struct {
	data, code []uint32
	starts     []int // of functions, in code
	pointers   []int // the words of data that are indexes in code
}

const (
	armReturn    = 0xe12fff1e // bx lr
	armDataStart = 128
)

func (a *armImage) function()            { a.starts = append(a.starts, len(a.code)) }
func (a *armImage) emit(words ...uint32) { a.code = append(a.code, words...) }

// branchIfEqual goes to an index in code.
func (a *armImage) branchIfEqual(to int) { a.emit(0x0a000000 | uint32(to-len(a.code)-2)&0xffffff) }

func (a *armImage) pointer(to int) {
	a.pointers, a.data = append(a.pointers, len(a.data)), append(a.data, uint32(to))
}

// jumpThroughIfEqual takes four instructions. Its table has 2^bits entries, from an index in data.
func (a *armImage) jumpThroughIfEqual(first, bits int) {
	table := uint32(FixedAddress + armDataStart + 4*first)
	a.emit(0xe7e00050|uint32(bits-1)<<16, // ubfx r0, r0, #0, #bits
		0xe3001000|table&0xf000<<4|table&0xfff,       // movw r1
		0xe3401000|table>>12&0xf0000|table>>16&0xfff, // movt r1
		0x0791f100) // ldreq pc, [r1, r0, lsl #2]
}

// confineAll sets every bit of Facts.confined from r2 up, and forgetOne takes one of those back.
func (a *armImage) confineAll() {
	for r := uint32(2); r <= 12; r++ {
		a.emit(0xe3a00000 | r<<12) // mov r, #0
	}
}
func (a *armImage) forgetOne(i int) { a.emit(0xe3e00000 | uint32(2+i%11)<<12) } // mvn r, #0

func (a *armImage) bytes(t testing.TB) []byte {
	functions := armDataStart + 4*len(a.data)
	text := (functions + functionEntrySize*len(a.starts) + 4 + 15) &^ 15
	words := slices.Clone(a.data)
	for _, i := range a.pointers {
		words[i] = FixedAddress + uint32(text) + 4*words[i]
	}
	for i, start := range a.starts {
		entry := functions + functionEntrySize*i
		words = append(words, uint32(text+4*start-entry), uint32(text-4-entry))
	}
	image := make([]byte, text+4*len(a.code))
	for at, part := range map[int]any{armDataStart: words, text: a.code, 0: Header{
		Version: Version, ISA: [12]byte{'a', 'r', 'm'}, Size: uint32(len(image)), Text: uint32(text), FrameLimit: 1 << 20,
		Functions: uint32(functions), FunctionCount: uint32(len(a.starts)), Start: uint32(text), ThreadMain: uint32(text),
		ReadOnlyEnd: PageSize, DataEnd: PageSize,
	}} {
		if _, err := binary.Encode(image[at:], binary.LittleEndian, part); err != nil {
			t.Fatal(err)
		}
	}
	return image
}

// slowImages each have about 2^bits parts, and would take a simple validator the square of that.
var slowImages = []struct {
	name  string
	rule  Rule // that it breaks
	build func(a *armImage, bits int)
}{
	{"BackEdges", "", func(a *armImage, bits int) { // each lost fact has to travel all the way back
		a.confineAll()
		for i := range 1 << bits {
			a.branchIfEqual(len(a.code) - 1)
			if left := 1<<bits - i; left <= 11 {
				a.forgetOne(left)
			}
		}
	}},
	{"NestedLoops", "", func(a *armImage, bits int) {
		a.confineAll()
		for range 1 << bits {
			a.emit(0xe320f000) // nop
		}
		for i := range 1 << bits {
			a.forgetOne(i * 11 >> bits)
			a.branchIfEqual(11 + 1<<bits - 1 - i)
		}
	}},
	{"SharedTable", "", func(a *armImage, bits int) {
		a.confineAll()
		for i := range 1 << bits {
			a.pointer(len(a.code))
			a.forgetOne(i * 11 >> bits)
			a.jumpThroughIfEqual(0, bits)
		}
	}},
	{"OverlappingTables", IndirectJump, func(a *armImage, bits int) {
		for i := range 1 << bits {
			a.pointer(len(a.code))
			a.pointer(len(a.code))
			a.jumpThroughIfEqual(i, bits)
		}
	}},
	{"SharedTableOfFunctions", "", func(a *armImage, bits int) {
		for range 1 << bits {
			a.emit(armReturn)
			a.function()
			a.pointer(len(a.code))
			a.jumpThroughIfEqual(0, bits)
		}
	}},
	{"TailCalls", "", func(a *armImage, bits int) { // each function needs more arguments than the one that jumps to it
		for i := range uint32(1) << bits {
			a.emit(armReturn)
			a.function()
			a.emit(0xe28d0a00|i>>12, 0xe5d00000|i&0xfff) // add r0, sp, #high; ldrb r0, [r0, #low]
			a.branchIfEqual(len(a.code) + 2)
		}
		a.emit(armReturn)
		a.function()
	}},
}

func slowImage(t testing.TB, i, bits int) []byte {
	a := &armImage{starts: []int{0}}
	slowImages[i].build(a, bits)
	a.emit(armReturn)
	image := a.bytes(t)
	_, err := Check(image)
	if refusal, _ := errors.AsType[*Error](err); (refusal == nil) != (slowImages[i].rule == "") || refusal != nil && refusal.Rule != slowImages[i].rule {
		t.Fatalf("%s: got %v, want the rule %q", slowImages[i].name, err, slowImages[i].rule)
	}
	return image
}

func TestSlowImagesGetTheirVerdicts(t *testing.T) {
	for i := range slowImages {
		slowImage(t, i, 8)
	}
}

// The code after a label is checked again whenever the label loses a fact. That must not record its calls again.
func TestRoundsTakeNoMemory(t *testing.T) {
	allocated := func(rounds int) uint64 {
		a := &armImage{starts: []int{0}}
		a.emit(armReturn)
		a.function()
		a.confineAll()
		loop := len(a.code)
		for r := uint32(2); r < 2+uint32(rounds); r++ {
			a.emit(0xe1a00000 | r<<12 | (r + 1)) // mov r, r+1
		}
		a.forgetOne(rounds)
		a.branchIfEqual(loop)
		for range 1 << 12 {
			a.branchIfEqual(0)
		}
		a.emit(0xe92d4001) // push {r0, lr}
		for range 1 << 12 {
			a.emit(0xeb000000 | uint32(-len(a.code)-2)&0xffffff) // bl to the first function
		}
		a.emit(0xe8bd8001) // pop {r0, pc}
		image := a.bytes(t)

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := Check(image); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(0), allocated(10); many > few+few/4 {
		t.Errorf("ten more rounds take %d bytes, against %d", many, few)
	}
}

// BenchmarkGrowth compares the time for each byte of an image with that of one 64 times smaller. Linear time gives 1, or a
// little more once the caches are full, and quadratic time gives 64.
func BenchmarkGrowth(b *testing.B) {
	for i, slow := range slowImages {
		b.Run(slow.name, func(b *testing.B) {
			images, best := [][]byte{slowImage(b, i, 11), slowImage(b, i, 17)}, [2]float64{1e9, 1e9}
			for b.Loop() {
				for size, image := range images {
					start := time.Now()
					_, _ = Check(image) // slowImage has seen the verdict
					best[size] = min(best[size], float64(time.Since(start))/float64(len(image)))
				}
			}
			b.ReportMetric(best[1], "ns/byte")
			b.ReportMetric(best[1]/best[0], "growth")
			if best[1] > 16*best[0] {
				b.Errorf("each byte takes %.0f times as long in the larger image", best[1]/best[0])
			}
		})
	}
}
