package validate

// An ISA is all that the core knows of an instruction set.
type ISA struct {
	WordSize int64
	SP, Link Reg // Link is Unknown if a call pushes its return address
	Base     Reg // holds the sandbox's base in hosted code; Unknown if no ordinary register does

	// Reserved registers may not be written. Each has a bit.
	Reserved, ReservedIfHosted uint32

	// Reach is the sandbox with its guards, counted from its base.
	Reach Range
	// Confined is the one fact about a register that survives a label. It is empty if the ISA needs none.
	Confined Range

	RedZone          int64 // bytes below the stack pointer that signals leave alone
	StackAlign       int64 // at a call
	ServiceArguments int64 // bytes of the stack that a service may use for its arguments

	// decode adds the operations of the instruction that starts code, and returns its length; or 0 if it is not allowed.
	decode func(d *Decoder, code []byte) int
}

// ISAs has each ISA by its name.
var ISAs = map[string]*ISA{"x86-32": x86_32, "x86-64": x86_64, "arm": arm, "aarch64": aarch64, "riscv64": riscv64}

// A Range is the integers from Low to High, with both.
type Range struct{ Low, High int64 }

// A Reg is a general register by the ISA's own number, or one of the following. Other registers never hold an address, so
// the core does not follow them.
type Reg uint8

// The registers that are not the ISA's.
const (
	T0 Reg = 32 + iota // T0 and T1 hold values within one instruction
	T1
	Unknown // may have any value; what is written to it is dropped
	Zero
	ImageBase
	SandboxBase   // as a segment gives it
	ThreadPointer // as a segment or a system register gives it
)

// A Kind says what an operation does. In the following, X is B<<Shift + Imm.
type Kind uint8

// The kinds. Arithmetic wraps at the ISA's word. On a 32-bit ISA, Imm is the signed form of its 32 bits.
const (
	Add        Kind = iota // Dst = A + X
	And                    // Dst = A & X
	Or                     // Dst = A | X
	ShiftRight             // Dst = A >> Shift, unsigned
	SignExtend             // Dst = the low 32 bits of A, signed
	Load                   // Dst = Size bytes at A + X, unsigned
	LoadSigned             // the same, signed
	Store                  // Size bytes at A + X = Dst
	Jump                   // to A + X
	Call                   // of A + X, with the next instruction's address in Link or on the stack
	Halt                   // the instruction always faults
	Maybe                  // the rest of the instruction happens only on a condition; at most once in each
)

// An Op is one step of an instruction. Together an instruction's steps name each general register that it may write, each
// byte that it may access and each place where it may go. Only a Jump, a Call or a Halt can be the last step of a path.
type Op struct {
	Kind        Kind
	Dst, A, B   Reg
	Shift, Size uint8
	Exclusive   bool // the access must lie in the sandbox
	Imm         int64
}

// A Decoder turns instructions into operations.
type Decoder struct {
	ISA    *ISA
	Hosted bool // the code runs in a host's process, where it may use only the ISA's baseline
	Ops    []Op

	pc int64 // of the instruction, in the image
}

// Decode appends the operations of the instruction that starts code, and lies at pc in its image. It returns the
// instruction's length, or 0 if it is not allowed.
func (d *Decoder) Decode(code []byte, pc int64) int {
	d.pc = pc
	return d.ISA.decode(d, code)
}

// An address is base + index<<shift + offset.
type address struct {
	base, index Reg
	shift       uint8
	offset      int64
}

func offsetFrom(base Reg, offset int64) address { return address{base, Zero, 0, offset} }

// relative is the address at a distance from the start of the instruction.
func (d *Decoder) relative(distance int64) address { return offsetFrom(ImageBase, d.pc+distance) }

func (d *Decoder) emit(kind Kind, dst Reg, a address, size int) {
	d.Ops = append(d.Ops, Op{})
	op := &d.Ops[len(d.Ops)-1] // filled in place: copying bytes that were just stored one by one stalls the CPU
	op.Kind, op.Dst, op.A, op.B, op.Shift, op.Size, op.Imm = kind, dst, a.base, a.index, a.shift, uint8(size), a.offset
}

// exclusive marks the last operation as one of Arm's exclusive accesses. If a store's address or size is not that of the load
// before it, the manual lets the memory of both take any value, whatever has been stored there in between.
func (d *Decoder) exclusive() { d.Ops[len(d.Ops)-1].Exclusive = true }

func (d *Decoder) set(dst Reg, a address)     { d.emit(Add, dst, a, 0) }
func (d *Decoder) add(dst, a Reg, imm int64)  { d.set(dst, offsetFrom(a, imm)) }
func (d *Decoder) clobber(dst Reg)            { d.add(dst, Unknown, 0) }
func (d *Decoder) and(dst, a Reg, mask int64) { d.emit(And, dst, offsetFrom(a, mask), 0) }
func (d *Decoder) shiftRight(dst, a Reg, count uint8) {
	d.emit(ShiftRight, dst, address{a, Zero, count, 0}, 0)
}
func (d *Decoder) load(dst Reg, a address, size int)  { d.emit(Load, dst, a, size) }
func (d *Decoder) store(src Reg, a address, size int) { d.emit(Store, src, a, size) }
func (d *Decoder) jump(to address)                    { d.emit(Jump, Unknown, to, 0) }
func (d *Decoder) call(to address)                    { d.emit(Call, Unknown, to, 0) }
func (d *Decoder) halt()                              { d.emit(Halt, Unknown, offsetFrom(Zero, 0), 0) }
func (d *Decoder) maybe()                             { d.emit(Maybe, Unknown, offsetFrom(Zero, 0), 0) }
func (d *Decoder) branch(to address)                  { d.maybe(); d.jump(to) }
