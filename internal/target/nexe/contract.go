package nexe

// This file is the contract between translated code and the runtime. The runtime's side is in
// toolchain/runtime/core/runtime.h, and contract_test.go has clang compare the two.

// The symbols that a nexe's runtime defines for translated code.
const (
	ThreadSymbol   = "pnacl_thread"    // the thread words; thread-local
	ServicesSymbol = "pnacl_services"  // a native pointer for each of abi.Services
	PagesSymbol    = "pnacl_pages"     // the table of pages
	TrapSymbol     = "pnacl_trap"      // void(uint32_t reason)
	TrapFromSymbol = "pnacl_trap_from" // void(uint32_t reason, void *return_address)
)

// The symbols that the translator defines for the runtime.
const (
	DescriptorSymbol   = "pnacl_program"
	CPUNeedsSymbol     = "pnacl_cpu_needs"     // the CPU's features, each with a zero after it; a baseline nexe has none
	UnprobedSizeSymbol = "pnacl_unprobed_size" // its address is the longest step down the native stack that no probe precedes
)

// A ThreadWord is the offset of one of a thread's 32-bit registers. They lie outside the sandbox.
type ThreadWord int64

// The thread words, as in struct registers.
const (
	StackPointer ThreadWord = 4 * iota
	StackLimit
	ThreadPointer
	Unwinding

	ThreadWordsSize = 16 // in bytes
)

// The table of pages has a byte for each page of the 4 GiB that a 32-bit address reaches.
const (
	PageBits  = 16
	PageCount = 1 << (32 - PageBits)

	PageRead  = 1 // the bits of that byte
	PageWrite = 2
)

// ModuleVersion is the first word of a descriptor. A nexe holds its own runtime, so only a module's is checked.
const ModuleVersion = 1

// A DescriptorField is an index in the descriptor, struct program, from which the runtime loads and starts the code.
type DescriptorField int

// The fields. Those before FieldStart have 32 bits, and the rest are native pointers.
const (
	FieldVersion       DescriptorField = iota
	FieldFunctionCount                 // of FieldFunctions
	FieldDataSize                      // of FieldData
	FieldReadOnlyEnd                   // the sandbox's address at which the constants end
	FieldDataEnd                       // and that at which the variables end
	FieldExports                       // the sandbox's address of a library's table of exports, or 0
	FieldStart                         // void(void)
	FieldThreadMain                    // void(address argument)
	FieldCall                          // void(address frame) in a library, or null
	FieldData                          // the first bytes of the sandbox's data
	FieldFunctions                     // pairs of a function's code and its name, for backtraces

	DescriptorFields // how many there are
)

// IsPointer reports whether the field is a native pointer.
func (f DescriptorField) IsPointer() bool { return f >= FieldStart }
