package nexe

// Code finds its runtime through the thread block, which holds the thread words, and then four native pointers. The thread
// pointer points at it; in a host's process it is the last bytes of a native stack that is aligned to its size.

// A BlockPointer is one of the native pointers in the thread block.
type BlockPointer int64

// The pointers, in their order.
const (
	BlockServices BlockPointer = iota // the table of services
	BlockPages                        // the table of pages
	BlockTrap                         // void(uint32_t reason, void *return_address_or_null)
	BlockBase                         // the sandbox's base, which only a debugger reads here
)

// Offset is the pointer's place in the block, on an ISA with that many bits.
func (p BlockPointer) Offset(bits int) int64 { return ThreadWordsSize + int64(p)*int64(bits/8) }
