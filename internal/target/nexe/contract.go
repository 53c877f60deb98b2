package nexe

import "github.com/rules-pnacl/pnacl/internal/target/validate"

// This file and validate/header.go are the contract between translated code and the runtime. The runtime's side is in
// toolchain/runtime/core/runtime.h, and contract_test.go has clang compare the two.

// The symbols that an image defines.
const (
	ImageSymbol = "pnacl_image" // its header, where a nexe's runtime finds it
	TrapSymbol  = "pnacl_trap"  // void(uint32_t reason), which jumps to the runtime's; a place for a breakpoint
)

// MainStackSize is the size of the native stack of a program's first thread.
const MainStackSize = 64 << 20

// A ThreadWord is the offset of one of a thread's 32-bit registers. They lie outside the sandbox.
type ThreadWord int64

// The thread words, as in struct registers.
const (
	StackPointer ThreadWord = 4 * iota
	StackLimit
	ThreadPointer
	Unwinding

	ThreadWordsSize = validate.ThreadWordsSize // in bytes
)

// The table of pages has a byte for each page of the 4 GiB that a 32-bit address reaches.
const (
	PageBits  = 16
	PageCount = 1 << (32 - PageBits)

	PageRead  = 1 // the bits of that byte
	PageWrite = 2
)
