package abi

import "github.com/rules-pnacl/pnacl/internal/ir"

// MarkPrefix starts the names of T @pnacl.secret.T(T, i32 mark), which return their first argument.
const MarkPrefix = "pnacl.secret."

// SecretMetadata names the list that holds the choice of -fsecret, in a pexe that has secrets.
const SecretMetadata = "pnacl.secret"

// Mark says what a call of pnacl.secret.T means for the tracking of secrets.
type Mark uint32

// The marks. Their numbers are part of the ABI.
const (
	MarkPublic        Mark = iota // the result, and what is read through it, is not secret
	MarkValue                     // the result is secret
	MarkPointee                   // what is read through the result is secret
	MarkObject                    // the variable at this address is secret
	MarkPointerObject             // what is read through the pointer at this address is secret
	MarkCondition                 // the source branches on this value; only in objects
	MarkRead                      // the source reads a secret variable through this address; only in objects

	MarkScoped Mark = 8  // added to a mark that holds only until its function returns
	MarkMemory Mark = 16 // added to a mark that also speaks of other pointers, and of later stores
)

// The marks that describe memory.
const (
	MarkField      Mark = 32 + iota // the bytes at this address are a secret field
	MarkBeside                      // the result points to a field that is not secret, in a struct that has one that is
	MarkPart                        // the result points to the start of a field, in which an index stays
	MarkResult                      // the function's result is stored through the result
	MarkArray                       // an array that is a field of a struct starts at this address
	MarkFirstArray                  // the same, where a struct starts too
	MarkExempt                      // what leaks in the calls of this function is known
)

// The marks that bound loops.
const (
	MarkBound Mark = 64 + iota // until its MarkBoundEnd, no loop whose end a secret decides runs more rounds than this value
	MarkBoundEnd
)

// The functions void(ptr, i32 size), after which some bytes are secret, or public.
const (
	SecretBytes = "pnacl.bytes.secret"
	PublicBytes = "pnacl.bytes.public"
)

// MarksBytes reports whether a function's name is one of those two.
func MarksBytes(name string) bool { return name == SecretBytes || name == PublicBytes }

const markSizeShift, largestMarkSize = 8, 1<<23 - 1

// Kind is the mark without its additions.
func (m Mark) Kind() Mark { return m & (1<<markSizeShift - 1) &^ (MarkScoped | MarkMemory) }

// Size is the number of bytes that the mark speaks of, or 0 if it does not say.
func (m Mark) Size() int64 { return int64(m >> markSizeShift) }

// Sized adds a size to the mark, if it fits.
func (m Mark) Sized(size uint64) Mark {
	if size > largestMarkSize {
		return m
	}
	return m | Mark(size)<<markSizeShift
}

func (m Mark) isInPexes() bool {
	return m.Kind() < MarkCondition || m.Kind() >= MarkField && m.Kind() <= MarkExempt || m == MarkBound || m == MarkBoundEnd
}

// OpaqueCall lets the optimizer do all but drop, merge or look through a call of the function that has it.
var OpaqueCall = OpaqueCallWith(3 << 2) // inaccessiblemem: readwrite

// OpaqueCallWith is OpaqueCall with other effects on memory, in LLVM's encoding.
func OpaqueCallWith(memory uint64) *ir.AttrList {
	return &ir.AttrList{Func: ir.AttrSet{
		{Kind: ir.AttrNoUnwind}, {Kind: ir.AttrWillReturn}, {Kind: ir.AttrNoMerge}, {Kind: ir.AttrNoSync}, {Kind: ir.AttrNoFree},
		{Form: ir.FormInt, Kind: ir.AttrMemory, Int: memory},
	}}
}

var markTypes = map[string]*ir.Type{MarkPrefix + "i32": ir.I32, MarkPrefix + "i64": ir.I64, MarkPrefix + "p0": ir.Ptr}

// IsMark reports whether a function's name is that of a mark.
func IsMark(name string) bool { return markTypes[name] != nil }

// SecretModes lists the choices of -fsecret.
var SecretModes = []string{"warn", "error", "linearize"}

// SecretMode is the choice of -fsecret that a pexe records, or "" if it has no secret.
func SecretMode(pexe *ir.Module) string {
	if nodes := pexe.NamedNodes(SecretMetadata); len(nodes) > 0 {
		return nodes[0].Ref(0).Text()
	}
	return ""
}

// HardeningPrefix starts the names of the operations that a translator adds to a verified pexe. A pexe may not use it.
const HardeningPrefix = "pnacl.hardening."
