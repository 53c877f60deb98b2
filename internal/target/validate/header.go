package validate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
)

// What code and the runtime agree on. The runtime's side is toolchain/runtime/core/runtime.h.
const (
	Version = 1 // of the image

	MemorySize = 1 << 30
	PageSize   = 1 << 16
	StackSize  = 8 << 20 // the sandbox's own, at the end of its memory

	LargestImage    = 512 << 20
	LargestFunction = 16 << 20

	// FixedAddress is where an image lies on a 32-bit ISA. On the others it lies at any multiple of PageSize.
	FixedAddress = 0x5040_0000

	// A program's runtime makes its guard fit the frames. A library's guard has a fixed size.
	LargestProgramFrame = 64 << 20
	LargestLibraryFrame = 448 << 10
	// EntryArguments is how much of the stack the runtime gives an entry point for its arguments.
	EntryArguments = 16

	// HostedStackSize is the size and the alignment of a native stack in a host's process. The thread block ends it.
	HostedStackSize = 8 << 20
	ThreadBlockSize = 64
	ThreadWordsSize = 16  // the block starts with the code's own words; the pointers to the services, pages and trap follow
	TransferSize    = 512 // the bytes before the block, which are the code's own too
	ServiceSlots    = 128
	PageTableSize   = 1 << 16
)

// A Header starts an image. Places in the image are offsets from its start.
type Header struct {
	Version    uint32
	ISA        [12]byte // its name, with zeros after it
	Size, Text uint32   // the code is from Text to Size
	FrameLimit uint32   // no native frame is larger

	// Functions is a table, sorted by address. An entry has the distances from itself to the code, and to the name.
	Functions, FunctionCount uint32
	Start, ThreadMain, Call  uint32 // the entry points; Call is 0 in a program
	CPUNeeds                 uint32 // names of features, and then an empty one
	FrameIndex               uint32 // .eh_frame_hdr, for backtraces; the runtime trusts nothing in it

	Data, DataSize                uint32 // the first bytes of the sandbox's data
	ReadOnlyEnd, DataEnd, Exports uint32 // addresses in the sandbox

	BuildID uint32 // its note, if the image was made with a table of lines; the runtime checks each read
}

const functionEntrySize = 8

// ReadHeader checks all of an image but its code. On a simulated ISA it is the only check.
func ReadHeader(image []byte) (*Header, error) {
	h := new(Header)
	if _, err := binary.Decode(image, binary.LittleEndian, h); err != nil {
		return nil, broken(Layout, "the header is cut short")
	}
	size, text := int64(len(image)), int64(h.Text)
	inData := func(at uint32, size int64) bool { return int64(at)+size <= text }
	cause := ""
	switch {
	case h.Version != Version:
		cause = fmt.Sprintf("the code has version %d, and this release knows %d", h.Version, Version)
	case int64(h.Size) != size || size > LargestImage:
		cause = fmt.Sprintf("the image has not the size that it states, or has more than %d MiB", LargestImage>>20)
	case text < int64(binary.Size(h)) || text >= size || text%16 != 0 || word(image, text-4) != 0: // so every name ends
		cause = "the code does not start at a multiple of 16, after four zeros"
	case h.FrameLimit > LargestProgramFrame || h.IsLibrary() && h.FrameLimit > LargestLibraryFrame:
		cause = "the limit on frames is more than the guard below the stack allows"
	case h.Functions%4 != 0 || !inData(h.Functions, int64(h.FunctionCount)*functionEntrySize) ||
		!inData(h.CPUNeeds, 4) || !inData(h.Data, int64(h.DataSize)):
		cause = "a table lies outside the read-only data"
	case (h.ReadOnlyEnd|h.DataEnd)%PageSize != 0 || h.ReadOnlyEnd < PageSize || h.DataEnd < h.ReadOnlyEnd ||
		h.DataEnd > MemorySize-StackSize || h.DataSize > h.DataEnd-PageSize:
		cause = "the variables do not fit in the sandbox"
	case !h.functionsCoverCode(image):
		cause = "the table of functions does not cover the code in order, or a name lies outside the read-only data"
	case slices.ContainsFunc(h.entries(), func(at uint32) bool { return !h.startsFunction(image, int64(at)) }):
		cause = "an entry point is not the start of a function"
	default:
		return h, nil
	}
	return nil, broken(Layout, cause)
}

func (h *Header) functionsCoverCode(image []byte) bool {
	last := int64(-1)
	for i := range int(h.FunctionCount) {
		start, name := h.Function(image, i)
		if start <= last || i == 0 && start != int64(h.Text) || start >= int64(h.Size) || name < 0 || name >= int64(h.Text) {
			return false
		}
		last = start
	}
	return last >= 0
}

func (h *Header) startsFunction(image []byte, at int64) bool {
	_, found := sort.Find(int(h.FunctionCount), func(i int) int {
		start, _ := h.Function(image, i)
		return cmp.Compare(at, start)
	})
	return found
}

// Function returns where the code and the name of a function lie.
func (h *Header) Function(image []byte, i int) (start, name int64) {
	at := int64(h.Functions) + int64(i)*functionEntrySize
	return at + word(image, at), at + word(image, at+4)
}

// ISAName is the name of the code's ISA.
func (h *Header) ISAName() string { return string(bytes.TrimRight(h.ISA[:], "\x00")) }

// IsLibrary tells a library from a program.
func (h *Header) IsLibrary() bool { return h.Call != 0 }

func (h *Header) entries() []uint32 {
	if h.IsLibrary() {
		return []uint32{h.Start, h.ThreadMain, h.Call}
	}
	return []uint32{h.Start, h.ThreadMain}
}

// Text returns a name from an image, cut to a length that suits a message.
func Text(image []byte, at int64) string {
	const longest = 1024
	name, _, _ := bytes.Cut(image[at:min(at+longest, int64(len(image)))], []byte{0})
	return string(name)
}

func word(image []byte, at int64) int64 { return int64(int32(binary.LittleEndian.Uint32(image[at:]))) }
