package nexe

// Only the translator still uses these names. The runtime knows none of them.

// The symbols that a nexe's runtime defines for translated code.
const (
	ThreadSymbol   = "pnacl_thread"    // the thread words; thread-local
	ServicesSymbol = "pnacl_services"  // a native pointer for each of abi.Services
	PagesSymbol    = "pnacl_pages"     // the table of pages
	TrapFromSymbol = "pnacl_trap_from" // void(uint32_t reason, void *return_address)
)

// The symbols that the translator defines for the runtime.
const (
	DescriptorSymbol   = "pnacl_program"
	CPUNeedsSymbol     = "pnacl_cpu_needs"     // the CPU's features, each with a zero after it; a baseline nexe has none
	UnprobedSizeSymbol = "pnacl_unprobed_size" // its address is the longest step down the native stack that no probe precedes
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
