package repair

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// These are ways to confine a pointer more cheaply than just before its access. They act only where an access is sure to follow
// or has succeeded, so they change no valid address. They make no path longer.

// farthestLook bounds how many instructions a search passes, so that the time stays linear.
const farthestLook = 32

// narrow makes the instruction that last wrote r, before the one with this number, confine it for free.
func (f *function) narrow(r validate.Reg, before int) bool {
	for n := before - 1; n >= max(before-farthestLook, 0) && (n+1 == before || f.joins[n+1] == nil); n-- {
		in, l := &f.instructions[n], &f.lines[f.instructions[n].line]
		if in.has(validate.Jump) || in.has(validate.Call) {
			return false
		}
		if f.dialect.registersIn(in.source)>>r&1 == 0 {
			continue
		}
		narrowed := f.dialect.narrowed(in)
		if narrowed == "" || l.text != in.source || in.writes() != 1<<r {
			return false
		}
		l.text = narrowed
		return true
	}
	return false
}

// narrowStep confines a pointer's step for free. After an access the pointer is below 2^30, far from where the sum could wrap.
func (e *edit) narrowStep() {
	step := e.ops
	if len(step) != 1 || step[0].Kind != validate.Add || step[0].B != validate.Zero || step[0].A != step[0].Dst ||
		step[0].Imm < e.machine.Confined.Low || !e.isConfined(step[0].A) {
		return
	}
	r := step[0].A
	for n := e.number - 1; n >= max(e.number-4*farthestLook, 0) && e.joins[n+1] == nil && e.instructions[n].writes()>>r&1 == 0; n-- {
		if at := e.instructions[n].firstAccess(); at >= 0 && e.instructions[n].sources(at) == 1<<r {
			if narrowed := e.dialect.narrowed(e.instruction); narrowed != "" {
				e.replace(narrowed, e.confining(r))
			}
			return
		}
	}
}

func (in *instruction) writes() (registers uint32) {
	for _, op := range in.ops {
		if op.Kind < validate.Store {
			registers |= 1 << op.Dst
		}
	}
	return registers
}

// confineHere is a dialect's confine, if it has narrowed and confined.
func confineHere(e *edit, r validate.Reg) bool {
	if e.joins[e.number] != nil || !e.narrow(r, e.number) {
		e.insert("%s", e.dialect.confined(r))
	}
	return true
}

func (f *function) markConfined(r validate.Reg) {
	op := f.confining(r)
	_ = f.state.Step(&op)
}

// confining is an operation that gives r any confined value.
func (f *function) confining(r validate.Reg) validate.Op {
	op := validate.Op{Kind: validate.And, Dst: r, A: validate.Unknown, B: validate.Zero, Imm: f.machine.Confined.High}
	if f.machine.Confined.Low < 0 {
		op.Kind = validate.SignExtend
	}
	return op
}

func (f *function) isConfined(r validate.Reg) bool {
	known, ok := f.state.Number(r)
	return ok && known.Low >= f.machine.Confined.Low && known.High <= f.machine.Confined.High
}

// An earlyRepair confines registers on one path to a label, such as a loop's entry or the way back from a rare call.
// The other paths may then need nothing.
type earlyRepair struct {
	to        int // the join
	registers uint32
}

// pointersAt returns the registers that are sure to be used as an access's only one, from a label on.
func (f *function) pointersAt(label int) (pointers uint32) {
	written := uint32(1) << f.machine.SP
	for n := label; n < min(label+farthestLook, len(f.instructions)) && (n == label || f.joins[n] == nil); n++ {
		in := &f.instructions[n]
		if in.has(validate.Jump) || in.has(validate.Call) {
			break
		}
		if at := in.firstAccess(); at >= 0 && in.symbol == "" {
			if registers := in.sources(at); registers&(registers-1) == 0 {
				pointers |= registers &^ written
			}
		}
		written |= in.writes()
	}
	return pointers
}

// confineEarly serves the path from instruction n to a join, which is its only successor.
func (f *function) confineEarly(n, to int) {
	if f.dialect.confined == nil || f.machine.Hosted && f.dialect.extendsIndex {
		return
	}
	before, repair := n+1, earlyRepair{to: to}
	if f.instructions[n].isPlainJump() {
		before = n
	}
	for rest := f.pointersAt(to); rest != 0; rest &= rest - 1 {
		if r := lowest(rest); f.origins.of(r).kind == program && !f.isConfined(r) {
			if before == n && f.joins[n] != nil || !f.narrow(r, before) {
				repair.registers |= 1 << r
			}
			f.markConfined(r)
		}
	}
	f.instructions[n].early = repair
}

func (in *instruction) isPlainJump() bool { return in.has(validate.Jump) && !in.has(validate.Maybe) }

// writeEarlyRepairs leaves out those whose label has lost the fact on another path.
func (f *function) writeEarlyRepairs() {
	for n := range f.instructions {
		in, code := &f.instructions[n], []string(nil)
		for rest := in.early.registers; rest != 0; rest &= rest - 1 {
			if f.state.Reset(&f.machine, f.joins[in.early.to].facts); f.isConfined(lowest(rest)) {
				code = append(code, f.dialect.confined(lowest(rest)))
			}
		}
		if l := &f.lines[in.line]; code != nil && in.isPlainJump() {
			l.text = strings.Join(append(code, l.text), "\n")
		} else if code != nil {
			l.text += "\n" + strings.Join(code, "\n")
		}
	}
}
