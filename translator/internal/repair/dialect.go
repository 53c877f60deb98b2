package repair

import "github.com/rules-pnacl/pnacl/internal/target/validate"

// A dialect spells repairs in the assembly of one ISA. What it inserts must keep the flags and all live registers, except
// where a function says otherwise.
type dialect struct {
	comment   string // starts one
	halt      string // an instruction that faults
	fill      uint32 // the bytes between objects, the first highest; they must decode
	preserved uint32 // the registers that llc keeps across a call
	// indexesSymbols says that an access can add registers to a symbol's whole address.
	indexesSymbols bool
	// extendsIndex says that hosted code confines a pointer for free, as it adds the base.
	extendsIndex bool

	// prepare may edit the lines before any is decoded. It may be nil.
	prepare func(s *shard)
	// registersIn returns the general registers that an instruction's text names.
	registersIn func(text string) uint32

	// rewrite sees each instruction first, and may replace it by one that the validator follows better. It may be nil.
	rewrite func(e *edit) error
	// resolve serves an instruction that names a symbol and is no jump or call of it. It edits it so that the validator sees
	// the whole address, and returns that address if the instruction loads from it or puts it in a register.
	resolve func(e *edit) origin
	// number respells an instruction that loads a symbol's address, or a part of it, for a symbol that is a number of 32 bits.
	number func(text, symbol string) (respelled string, ok bool)
	// symbolAddress and frameAddress insert code that puts into r the address that it holds already.
	symbolAddress func(e *edit, r validate.Reg, expression string)
	frameAddress  func(e *edit, r validate.Reg, fromSP int64)
	// mask inserts r &= mask. It may use a mask with more bits, and returns the one that it used.
	mask func(e *edit, r validate.Reg, mask int64) int64
	// confine inserts code that brings r into ISA.Confined, or returns false. It is nil if that is never of use.
	confine func(e *edit, r validate.Reg) bool
	// confined spells that code where it needs no context, and narrowed the form of an instruction whose result is confined,
	// or "". They are for early.go, and may both be nil.
	confined func(r validate.Reg) string
	narrowed func(in *instruction) string
	// redirect makes any access of the program's safe, and adds the base in hosted code. No register may end up less known.
	redirect func(e *edit) error

	// throughTable calls, or jumps to, the entry whose index is in the register of LLVM's "nest" parameter.
	// The number of entries is a power of two. It may destroy what a call may, but for arguments.
	throughTable func(table string, entries int, isCall bool) string
	// throughThread jumps to the pointer at an offset in the thread block; or, if slot is not negative, to that of the
	// pointers to which it points. It may destroy as much.
	throughThread func(hosted bool, offset, slot int64) string
	// clearSecond makes the second argument of a C function null.
	clearSecond string

	// These are inline assembly, in which $0 is a register of the ISA's size, and early clobber.
	readThread  func(hosted bool, offset int64) string // $0 = the 32 bits at an offset from the thread block, in its low half
	writeThread func(hosted bool, offset int64) string // those bits = the i32 $1; $0 is free to use
	readPages   func(hosted bool, offset int64) string // $0 = the byte for the i32 address $1, which it may destroy; offset is the table's pointer's
}

var dialects = map[string]*dialect{}
