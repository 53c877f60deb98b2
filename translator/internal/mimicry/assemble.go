package mimicry

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A qualifier replaces the two low bits of an opcode. An assembler knows only the standard one, so the others
// are spelled with .insn. A standard instruction of a region is spelled as a mimic one, so that Qualify can tell it from llc's.
const (
	ghost, mimic, activating, persistent, standard = 0b00, 0b01, 0b01, 0b10, 0b11

	ghostLoad         = 0x00 | ghost
	persistentStore   = 0x20 | persistent
	persistentOp      = 0x30 | persistent
	standardImmediate = 0x10 | mimic
	standardOp        = 0x30 | mimic
	activatingBranch  = 0x60 | activating
)

// register is an operand of a region. Outputs are early clobbers, so that none shares a register with an input.
type register struct {
	initial *ir.Value // nil in a scratch register
	holds   *ir.Value // by now, if the region is active
	number  int
}

func (r *register) String() string {
	if r == nil {
		return "zero"
	}
	return fmt.Sprint("$", r.number)
}

// assembler writes one region. Lines are formatted last, when the operands have their numbers.
type assembler struct {
	*function
	outputs, inputs []*register
	formats         []string
	operands        [][]any
}

func (a *assembler) line(format string, operands ...any) {
	a.formats, a.operands = append(a.formats, format), append(a.operands, operands)
}

func (a *assembler) output(initial *ir.Value) *register {
	a.outputs = append(a.outputs, &register{initial: initial, holds: initial})
	return a.outputs[len(a.outputs)-1]
}

func holding(registers []*register, v *ir.Value) *register {
	if i := slices.IndexFunc(registers, func(r *register) bool { return r.holds == v }); i >= 0 {
		return registers[i]
	}
	return nil
}

// input is a register that holds v in either mode.
func (a *assembler) input(v *ir.Value) *register {
	if holding(a.inputs, v) == nil {
		a.inputs = append(a.inputs, &register{initial: v, holds: v})
	}
	return holding(a.inputs, v)
}

// read is a register that holds v if the region is active.
func (a *assembler) read(v *ir.Value) *register {
	if r := holding(a.outputs, v); r != nil || v.IsZero() {
		return r
	}
	return a.input(v)
}

// emit appends a region to the block.
func (f *function) emit(r *region) {
	f.Loc = r.loc
	a := &assembler{function: f}
	for _, c := range r.choices {
		a.output(c.passive)
	}
	carriers := a.carriers(r.stores)
	tests := f.tests(r.condition)
	for _, test := range tests {
		b := f.unless(test)
		a.line(".insn b %#x, %d, %v, %v, %d", activatingBranch, b.funct3, a.read(b.x), a.read(b.y))
	}
	a.stores(r.stores, carriers)
	a.choices(r.choices)
	for i := range tests { // each one's target is the end
		a.operands[i] = append(a.operands[i], 4*(len(a.formats)-i))
	}
	results := a.call(len(r.stores) > 0)
	for i, c := range r.choices {
		if f.replaced[c.result] = results; len(a.outputs) > 1 {
			f.replaced[c.result] = f.ExtractValue(results, uint64(i))
		}
	}
}

// carriers gives each store a register that its ghost load may overwrite. That leaves it as it is in an active region.
func (a *assembler) carriers(stores []*guardedStore) []*register {
	var carriers []*register
	var scratch *register
	for _, s := range stores {
		carrier := holding(carriers, s.value)
		if a.movesInside(s.value) {
			if scratch == nil {
				scratch = a.output(nil)
			}
			carrier = scratch
		} else if carrier == nil {
			carrier = a.output(s.value)
		}
		carriers = append(carriers, carrier)
	}
	return carriers
}

func (a *assembler) stores(stores []*guardedStore, carriers []*register) {
	var scratch *register
	for i, s := range stores {
		var base *register
		if a.confinesInside(s) {
			if scratch == nil {
				scratch = a.output(nil)
			}
			const and = 7
			base = scratch
			a.line(".insn r %#x, %d, 0, %v, %v, %v", persistentOp, and, base, a.input(s.pointer), a.input(s.base.Args[1]))
		} else {
			base = a.input(s.base)
		}
		a.compute(carriers[i], s.value)
		width, offset := bits.TrailingZeros64(s.value.Type.StoreSize()), s.offset&largestImmediate
		a.line(".insn i %#x, %d, %v, %d(%v)", ghostLoad, width, carriers[i], offset, base)
		a.line(".insn s %#x, %d, %v, %d(%v)", persistentStore, width, carriers[i], offset, base)
	}
}

// choices overwrites first what no other choice reads. Where none is left, a value is passed in a second time.
func (a *assembler) choices(choices []choice) {
	waiting := slices.Clone(choices)
	isFree := func(c choice) bool {
		return !slices.ContainsFunc(waiting, func(other choice) bool {
			return other != c && (other.active == c.passive || a.movesInside(other.active) && slices.Contains(other.active.Args, c.passive))
		})
	}
	for len(waiting) > 0 {
		next := max(slices.IndexFunc(waiting, isFree), 0)
		a.compute(a.outputs[slices.Index(choices, waiting[next])], waiting[next].active)
		waiting = slices.Delete(waiting, next, next+1)
	}
}

func isImmediate(v *ir.Value) bool {
	return v.Op == ir.OpConst && v.Signed() >= -largestImmediate-1 && v.Signed() <= largestImmediate
}

// An encoding is the funct3 and funct7 of an instruction.
type encoding struct{ funct3, funct7 int64 }

var encodings = map[ir.Op]encoding{
	ir.OpAdd: {0, 0}, ir.OpSub: {0, 0x20}, ir.OpMul: {0, 1}, ir.OpAnd: {7, 0}, ir.OpOr: {6, 0}, ir.OpXor: {4, 0},
	ir.OpShl: {1, 0}, ir.OpLShr: {5, 0}, ir.OpAShr: {5, 0x20},
}

// isOneInstruction reports whether one computes v. Above a narrow value a register holds anything.
func isOneInstruction(v *ir.Value) bool {
	_, ok := encodings[v.Op]
	return ok && v.IsLocal() && (!v.Op.IsShift() || v.Type == ir.I32)
}

// compute puts v in a register, with at most one standard instruction.
func (a *assembler) compute(to *register, v *ir.Value) {
	withImmediate := func(op ir.Op, from *register, n int64) {
		a.line(".insn i %#x, %d, %v, %v, %d", standardImmediate, encodings[op].funct3, to, from, encodings[op].funct7<<5|n)
	}
	switch {
	case to.holds == v:
	case isImmediate(v):
		withImmediate(ir.OpAdd, nil, v.Signed())
	case holding(a.outputs, v) != nil || !a.movesInside(v):
		withImmediate(ir.OpAdd, a.read(v), 0)
	case isImmediate(v.Args[1]) && v.Op != ir.OpSub && v.Op != ir.OpMul:
		withImmediate(v.Op, a.read(v.Args[0]), v.Args[1].Signed())
	default:
		y := v.Args[1]
		if v.Op.IsShift() && y.Op == ir.OpAnd && y.Args[1].Op == ir.OpConst && y.Args[1].Int == 31 { // as the instruction does
			y = y.Args[0]
		}
		a.line(".insn r %#x, %d, %d, %v, %v, %v", standardOp, encodings[v.Op].funct3, encodings[v.Op].funct7, to, a.read(v.Args[0]), a.read(y))
	}
	to.holds = v
}

// call emits the statement. Without a store or a side it is a pure function of its inputs, which LLVM may move or merge.
func (a *assembler) call(writes bool) *ir.Value {
	var constraints, ties []string
	var results, params []*ir.Type
	var args []*ir.Value
	for i, r := range a.outputs {
		r.number, constraints, results = i, append(constraints, "=&r"), append(results, ir.I32)
		if r.initial != nil {
			results[i], ties, args = r.initial.Type, append(ties, strconv.Itoa(i)), append(args, r.initial)
		}
	}
	constraints = append(constraints, ties...)
	for _, r := range a.inputs {
		r.number, constraints, args = len(constraints), append(constraints, "r"), append(args, r.initial)
	}
	if writes {
		constraints = append(constraints, "~{memory}")
	}
	lines := make([]string, len(a.formats))
	for i, format := range a.formats {
		lines[i] = fmt.Sprintf(format, a.operands[i]...)
	}
	for _, v := range args {
		params = append(params, v.Type)
	}
	t := ir.Func(ir.Void, params...)
	if len(results) == 1 {
		t = ir.Func(results[0], params...)
	} else if len(results) > 1 {
		t = ir.Func(ir.Struct(results...), params...)
	}
	text := &ir.Asm{Text: strings.Join(lines, "\n"), Constraints: strings.Join(constraints, ","), SideEffect: writes || a.hasModes}
	return a.CallPointer(t, &ir.Value{Op: ir.OpAsm, Type: ir.Ptr, Elem: t, Extra: &ir.Extra{Asm: text}}, args...)
}
