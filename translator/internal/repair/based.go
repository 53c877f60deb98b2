package repair

import "github.com/rules-pnacl/pnacl/internal/target/validate"

// In hosted code on aarch64 and riscv64, an access with an offset needs the sandbox's base and its pointer added in a
// scratch register. The accesses that follow can use that sum again, for as long as the validator remembers it.

// basedPointers says whose sum each of two scratch registers holds.
type basedPointers struct {
	of   [2]validate.Reg // Unknown if none
	last int             // the one that was used last
}

// advance forgets what the previous instruction, or a label after it, has made stale.
func (b *basedPointers) advance(e *edit, isLabel bool) {
	if isLabel || e.joins[e.number] != nil || e.instructions[e.number-1].has(validate.Call) {
		b.forget()
		return
	}
	for _, op := range e.instructions[e.number-1].ops {
		for i, r := range b.of {
			if op.Kind < validate.Store && op.Dst == r {
				b.of[i] = validate.Unknown
			}
		}
	}
}

func (b *basedPointers) forget() { b.of = [2]validate.Reg{validate.Unknown, validate.Unknown} }

// take returns the scratch register for a pointer, and whether it holds the sum already. Unknown is for any other use.
func (b *basedPointers) take(pointer validate.Reg) (scratch int, holds bool) {
	for i, r := range b.of {
		if r == pointer && r != validate.Unknown {
			b.last = i
			return i, true
		}
	}
	if b.of[b.last] != validate.Unknown {
		b.last = 1 - b.last
	}
	b.of[b.last] = pointer
	return b.last, false
}
