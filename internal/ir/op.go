package ir

// Op says what a Value is or does.
type Op uint8

// The operations. A comment gives the fields that each uses; Args are in LLVM's textual order.
const (
	OpInvalid Op = iota

	OpConst        // integer or float: Int holds the bits, zero-extended; Extra.Words holds them all beyond 64
	OpZero         // null, zeroinitializer or the token none; never an integer or float
	OpUndef        //
	OpPoison       //
	OpData         // array or vector of 8- to 64-bit integers or floats: Extra.Data, little-endian
	OpAggregate    // struct, array or vector: Args
	OpGlobal       // the address of Global
	OpBlockAddress // Args[0] is the function, Int the index of the block in it; Targets[0] is the block once the body is loaded
	OpAsm          // the callee of an asm call: Elem is its type, Extra.Asm the text
	OpMetadata     // a metadata argument: Extra.MD[0], or Args[0] if it wraps a local value
	OpParam        // Int is the index

	OpAdd
	OpSub
	OpMul
	OpUDiv
	OpSDiv
	OpURem
	OpSRem
	OpShl
	OpLShr
	OpAShr
	OpAnd
	OpOr
	OpXor
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFRem
	OpFNeg

	OpTrunc
	OpZExt
	OpSExt
	OpFPToUI
	OpFPToSI
	OpUIToFP
	OpSIToFP
	OpFPTrunc
	OpFPExt
	OpPtrToInt
	OpIntToPtr
	OpBitcast
	OpAddrSpaceCast

	OpICmp           // Pred
	OpFCmp           // Pred
	OpSelect         // condition, if true, if false
	OpFreeze         //
	OpGEP            // base, indices; Elem is the source element type
	OpExtractElement // vector, index
	OpInsertElement  // vector, element, index
	OpShuffle        // vector, vector, constant mask
	OpExtractValue   // aggregate; Extra.Words is the path
	OpInsertValue    // aggregate, member; Extra.Words is the path
	OpPhi            // Args[i] comes from Targets[i], once for each edge

	OpAlloca     // count; Elem, Align
	OpLoad       // pointer; Align, Order
	OpStore      // value, pointer; Align, Order
	OpAtomicRMW  // pointer, value; Int is the RMW operation; Align, Order
	OpCmpXchg    // pointer, expected, new; Align, Order; Int is the Ordering on failure
	OpFence      // Order
	OpVAArg      // list
	OpCall       // callee, arguments, operands of Extra.Bundles; Elem is the function type, Int the convention; Attrs
	OpLandingPad // clauses, of which those of array type are filters; Cleanup flag

	// Debug records stand among the instructions, before the one that they are attached to.
	// Args are the located values, and Extra.MD starts with the variable and the expression.
	OpDbgValue
	OpDbgDeclare
	OpDbgAssign // the last of Args is the address; Extra.MD goes on with the DIAssignID and the address's expression
	OpDbgLabel  // Extra.MD is the label alone

	OpRet         // nothing, or the result
	OpBr          // Targets[0]; or a condition, and Targets for true and false
	OpSwitch      // Args[0] selects; case Args[i] goes to Targets[i]; Targets[0] is the default
	OpIndirectBr  // address; Targets
	OpInvoke      // as OpCall; Targets are the normal and the unwind block
	OpResume      // exception
	OpUnreachable //

	numOps
)

var opNames = [numOps]string{
	"invalid", "constant", "zeroinitializer", "undef", "poison", "data", "aggregate", "global", "blockaddress", "asm", "metadata", "parameter",
	"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor", "fadd", "fsub", "fmul", "fdiv", "frem", "fneg",
	"trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext", "ptrtoint", "inttoptr", "bitcast", "addrspacecast",
	"icmp", "fcmp", "select", "freeze", "getelementptr", "extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue", "phi",
	"alloca", "load", "store", "atomicrmw", "cmpxchg", "fence", "va_arg", "call", "landingpad",
	"dbg_value", "dbg_declare", "dbg_assign", "dbg_label",
	"ret", "br", "switch", "indirectbr", "invoke", "resume", "unreachable",
}

func (op Op) String() string { return opNames[op] }

// IsBinary reports whether op is arithmetic on two operands of the result's type.
func (op Op) IsBinary() bool { return op >= OpAdd && op <= OpFRem }

// IsDivision reports whether op is an integer division or remainder.
func (op Op) IsDivision() bool { return op >= OpUDiv && op <= OpSRem }

// IsShift reports whether op is a shift.
func (op Op) IsShift() bool { return op >= OpShl && op <= OpAShr }

// IsCast reports whether op converts one operand to the result's type.
func (op Op) IsCast() bool { return op >= OpTrunc && op <= OpAddrSpaceCast }

// IsDebug reports whether op is a debug record.
func (op Op) IsDebug() bool { return op >= OpDbgValue && op <= OpDbgLabel }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op >= OpRet }

// IsCall reports whether op is a call or an invoke.
func (op Op) IsCall() bool { return op == OpCall || op == OpInvoke }

// IsPure reports whether op computes its result from its operands alone. A division may still trap.
func (op Op) IsPure() bool { return op >= OpAdd && op <= OpPhi }

// Flags qualify an operation.
type Flags uint32

// The flags.
const (
	ConstantExpr Flags = 1 << iota // the value is a constant expression, in no block
	NUW                            // add, sub, mul, shl, trunc, getelementptr
	NSW                            // likewise; on getelementptr it is nusw, which InBounds implies and comes with
	Exact
	Disjoint
	NonNeg
	SameSign
	InBounds
	Volatile
	Weak         // cmpxchg
	SingleThread // the scope of an atomic
	Cleanup      // landingpad
	Tail
	MustTail
	NoTail
	ArgList // a debug record's location is a DIArgList
	NoNaNs
	NoInfs
	NoSignedZeros
	AllowReciprocal
	AllowContract
	ApproxFunc
	AllowReassoc

	FastMath = NoNaNs | NoInfs | NoSignedZeros | AllowReciprocal | AllowContract | ApproxFunc | AllowReassoc
	// PoisonFlags make a result poison when they do not hold.
	PoisonFlags = NUW | NSW | Exact | Disjoint | NonNeg | SameSign | InBounds | FastMath
)

// Pred is a comparison, numbered as in bitcode.
type Pred uint8

// The comparisons of floats.
const (
	FFalse Pred = iota
	FOEQ
	FOGT
	FOGE
	FOLT
	FOLE
	FONE
	FORD
	FUNO
	FUEQ
	FUGT
	FUGE
	FULT
	FULE
	FUNE
	FTrue
)

// The comparisons of integers and pointers.
const (
	EQ Pred = 32 + iota
	NE
	UGT
	UGE
	ULT
	ULE
	SGT
	SGE
	SLT
	SLE
)

// Ordering is an atomic ordering, numbered as in bitcode.
type Ordering uint8

// The orderings.
const (
	NotAtomic Ordering = iota
	Unordered
	Monotonic
	Acquire
	Release
	AcqRel
	SeqCst
)

// The operations of atomicrmw, numbered as in bitcode.
const (
	RMWXchg = iota
	RMWAdd
	RMWSub
	RMWAnd
	RMWNand
	RMWOr
	RMWXor
	RMWMax
	RMWMin
	RMWUMax
	RMWUMin
	RMWFAdd
	RMWFSub
	RMWFMax
	RMWFMin
)

// The calling conventions, numbered as in bitcode.
const (
	CallC     = 0
	CallFast  = 8
	CallAAPCS = 67 // arm's, with floats in general registers
)
