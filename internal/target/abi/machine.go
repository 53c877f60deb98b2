package abi

// The address space of the portable machine.
const (
	PageSize      = 64 << 10
	MemorySize    = 1 << 30
	DataStart     = PageSize // the page below it traps
	StackSize     = 8 << 20  // of the main thread; it ends at MemorySize
	StackAlign    = 16
	FirstFunction = 16 // the lowest function pointer; SIG_IGN and its kin lie below it
)

// The machine's own operations, which a translator puts in line.
const (
	IntrinsicThreadPointer    = "__pnacl_thread_pointer"
	IntrinsicSetThreadPointer = "__pnacl_set_thread_pointer"
	IntrinsicUnwinding        = "__pnacl_unwinding"
	IntrinsicSetUnwinding     = "__pnacl_set_unwinding"
	IntrinsicTrap             = "__pnacl_trap"
	FeaturePrefix             = "pnacl.feature."
)

// Trap is a reason for which the machine stops a program.
type Trap uint32

// The reasons. Their numbers are part of the ABI.
const (
	TrapExplicit         Trap = 1 + iota // __builtin_trap
	TrapUnreachable                      // control reached unreachable
	TrapDivideByZero                     // integer division or remainder
	TrapStackOverflow                    // of the sandbox's stack or the native one
	TrapMemory                           // an access to an unmapped or protected page
	TrapMisalignedAtomic                 // an atomic access off its natural alignment
	TrapNotAFunction                     // a call through a pointer to no function
	TrapSignature                        // a call whose type does not fit the function's
	TrapLongjmp                          // a longjmp to no live setjmp
)
