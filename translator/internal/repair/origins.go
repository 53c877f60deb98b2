package repair

import (
	"math/bits"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// An origin says that a value is a native address that llc made. Unlike the validator, this follows it across labels, calls
// and spills, since it may believe that llc keeps its conventions.
type origin struct {
	kind   originKind
	symbol string
	offset int64
}

type originKind uint8

const (
	program  originKind = iota // no native address
	inFrame                    // offset, counted as the validator does
	atSymbol                   // symbol + offset
	inexact                    // some native address
	entry                      // from the jump table that symbol names
)

func (o origin) isExact() bool { return o.kind == inFrame || o.kind == atSymbol }

// A holder is a register, or from firstSlot down a word of the frame.
type holder int64

const firstSlot holder = -1 << 32

func slotAt(offset int64) holder { return firstSlot + holder(offset) }

// origins lists the few holders of native addresses.
type origins []held

type held struct {
	holder
	origin
}

func (all origins) of(r validate.Reg) origin { return all.in(holder(r)) }

func (all origins) in(h holder) origin {
	for i := range all {
		if all[i].holder == h {
			return all[i].origin
		}
	}
	return origin{}
}

func (all *origins) set(h holder, o origin) {
	all.drop(func(other holder) bool { return other == h })
	if o.kind != program && h != holder(validate.Unknown) {
		*all = append(*all, held{h, o})
	}
}

func (all *origins) drop(is func(holder) bool) {
	*all = slices.DeleteFunc(*all, func(h held) bool { return is(h.holder) })
}

// meet adds another path, and reports whether anything was lost. A holder that has a native address on only one of them is
// most often dead, but llc may also have merged two accesses that read alike.
func (all *origins) meet(other origins) (lost bool) {
	for i, h := range *all {
		if h.kind != inexact && other.in(h.holder) != h.origin {
			(*all)[i].origin, lost = origin{kind: inexact}, true
		}
	}
	for _, h := range other {
		if all.in(h.holder).kind == program {
			*all, lost = append(*all, held{h.holder, origin{kind: inexact}}), true
		}
	}
	return lost
}

// forgetEntries is for a place where the validator forgets what was read from a jump table.
func (all origins) forgetEntries() {
	for i, h := range all {
		if h.kind == entry {
			all[i].origin = origin{kind: inexact}
		}
	}
}

// originOf is that of the address or sum A + X.
func (e *edit) originOf(op *validate.Op) origin {
	if offset, ok := e.state.InFrame(op); ok {
		return origin{kind: inFrame, offset: offset}
	}
	a, b := e.origins.of(op.A), e.origins.of(op.B)
	switch {
	case a.kind == entry:
		return a
	case b.kind == entry:
		return b
	case a.isExact() && op.B == validate.Zero:
		a.offset += op.Imm
		return a
	case b.isExact() && op.A == validate.Zero && op.Shift == 0:
		b.offset += op.Imm
		return b
	case a.kind != program:
		return origin{kind: inexact, symbol: a.symbol}
	case b.kind != program || op.A == e.machine.SP:
		return origin{kind: inexact, symbol: b.symbol}
	}
	return origin{}
}

// track follows an operation, before the validator's state does.
func (e *edit) track(op *validate.Op) {
	if len(e.origins) == 0 && (op.A != e.machine.SP && op.B != e.machine.SP || op.Kind != validate.Add || op.Dst == e.machine.SP) {
		return
	}
	word, from, result := e.machine.WordSize, e.originOf(op), origin{}
	switch op.Kind {
	case validate.Jump, validate.Halt, validate.Maybe:
		return
	case validate.Call:
		e.origins.forgetEntries()
		e.origins.drop(func(h holder) bool { return h >= 0 && e.dialect.preserved>>h&1 == 0 })
		return
	case validate.Store:
		if from.kind == inFrame {
			e.origins.drop(func(h holder) bool { return h > slotAt(from.offset-word) && h < slotAt(from.offset+int64(op.Size)) })
			e.origins.set(slotAt(from.offset), e.origins.of(op.Dst))
		}
		return
	case validate.Load, validate.LoadSigned:
		if d := e.data[from.symbol]; d != nil && d.entries != nil {
			result = origin{kind: entry, symbol: from.symbol}
		} else if from.kind == inFrame && int64(op.Size) == word {
			if result = e.origins.in(slotAt(from.offset)); result.kind == entry {
				result = origin{kind: inexact}
			}
		}
	default:
		if result = from; op.Kind != validate.Add && from.kind != program || op.A == validate.Unknown && e.readsNativeAddress() {
			result = origin{kind: inexact}
		}
	}
	if old := e.origins.of(op.Dst); old.kind != program && result.kind != program && old != result && e.has(validate.Maybe) {
		result = origin{kind: inexact}
	}
	if op.Dst != e.machine.SP {
		e.origins.set(holder(op.Dst), result)
	}
}

// readsNativeAddress asks the text, since the decoder does not name the sources of a result that it does not follow.
// To take such a result for the program's address would make wrong code, and to take it for inexact only an error.
func (e *edit) readsNativeAddress() bool {
	if e.firstAccess() >= 0 {
		return false
	}
	read := e.dialect.registersIn(e.source)
	for _, op := range e.ops { // what a result's register held before does not count
		read &^= 1 << op.Dst
	}
	for rest := read; rest != 0; rest &= rest - 1 {
		if e.origins.of(validate.Reg(bits.TrailingZeros32(rest))).kind != program {
			return true
		}
	}
	return false
}
