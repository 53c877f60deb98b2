package repair

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// An edit is the repair of one instruction. A dialect may change its text, and add lines before and after.
type edit struct {
	*function
	*instruction
	number        int // of the instruction, in its function
	text          string
	before, after []string
}

func (e *edit) insert(format string, args ...any) {
	e.before = append(e.before, fmt.Sprintf(format, args...))
}

// replace puts another instruction in the place of llc's.
func (e *edit) replace(text string, ops ...validate.Op) {
	e.text, e.instruction = text, &instruction{line: e.line, source: text, ops: ops}
}

// knowsAddressIn reports whether the validator still knows the native address that a register holds.
func (e *edit) knowsAddressIn(r validate.Reg) bool {
	return allows(&e.state, validate.Op{A: r, B: validate.Zero, Size: 1})
}

func (e *edit) newLabel() string {
	e.labels++
	return fmt.Sprint(".Lrepair", e.labels)
}

// symbolPlace stands for any symbol's offset in the image, which is not known yet.
const symbolPlace = 1 << 20

// ErrLost says that llc has moved or merged its own use of an address beyond repair. Less optimized code may do.
var ErrLost = errors.New("the validator cannot follow how llc made a native address")

// examine repairs the instruction and carries it out. It reports whether the next can follow it.
func (e *edit) examine() (goesOn bool, err error) {
	if e.dialect.rewrite != nil {
		if err := e.dialect.rewrite(e); err != nil {
			return false, err
		}
	}
	// Once an access is repaired, it is carried out at this address.
	var repaired *validate.Op
	var defines origin
	switch at := e.firstAccess(); {
	case e.symbol != "" && at < 0 && (e.has(validate.Call) || e.has(validate.Jump)):
		e.repairCall()
	case e.symbol != "":
		defines, repaired = e.dialect.resolve(e), &validate.Op{A: validate.ImageBase, B: validate.Zero}
		if at >= 0 && e.dialect.indexesSymbols {
			err = e.maskIndices(defines, &e.ops[at])
		}
	default:
		if err = e.showNativeAddresses(); err == nil && at >= 0 && !e.isAllowed() {
			repaired, err = e.confineAccess(at)
		}
	}
	if err != nil {
		return false, err
	}
	if goesOn, err = e.carryOut(repaired, defines); e.isTrap() {
		e.after = append(e.after, e.dialect.halt)
		return e.has(validate.Maybe), err
	}
	return goesOn, err
}

func (in *instruction) isTrap() bool {
	return in.symbol == nexe.TrapSymbol || in.symbol == TrapFromSymbol
}

func isAccess(op validate.Op) bool {
	return op.Kind == validate.Load || op.Kind == validate.LoadSigned || op.Kind == validate.Store
}

func (in *instruction) firstAccess() int { return slices.IndexFunc(in.ops, isAccess) }

// repairCall saves the jump to a table's stub, where it can.
func (e *edit) repairCall() {
	if !strings.HasPrefix(e.symbol, tablePrefix) || e.has(validate.Maybe) {
		return
	}
	entries, _ := strconv.Atoi(e.symbol[strings.LastIndexByte(e.symbol, '.')+1:])
	e.text = e.dialect.throughTable(e.symbol+entriesSuffix, entries, e.has(validate.Call))
}

// allows asks the validator about an address alone.
func allows(state *validate.State, op validate.Op) bool {
	op.Kind, op.Dst = validate.Load, validate.Unknown
	err := state.Step(&op)
	return err == nil || err.Rule != validate.Memory
}

// isAllowed reports whether the validator takes the instruction's accesses, after the given operations.
func (e *edit) isAllowed(first ...validate.Op) bool {
	state := &e.state
	if len(first) > 0 || !isAccess(e.ops[0]) {
		e.trial, state = e.state, &e.trial
	}
	for i := range first {
		_ = state.Step(&first[i])
	}
	for i := range e.ops {
		if op := &e.ops[i]; isAccess(*op) && !allows(state, *op) {
			return false
		} else if state == &e.trial {
			_ = state.Step(op)
		}
	}
	return true
}

// sources returns the ISA's registers from which an operation's A + X is made.
func (in *instruction) sources(at int) (registers uint32) {
	wanted := uint64(1)<<in.ops[at].A | 1<<in.ops[at].B
	for _, op := range slices.Backward(in.ops[:at]) {
		if op.Kind < validate.Store && op.Dst < validate.Unknown && wanted>>op.Dst&1 != 0 {
			wanted = wanted&^(1<<op.Dst) | 1<<op.A | 1<<op.B
		}
	}
	return uint32(wanted)
}

func lowest(registers uint32) validate.Reg { return validate.Reg(bits.TrailingZeros32(registers)) }

// confineAccess repairs an access of the program's. It is best to confine the register itself, which serves later accesses too.
func (e *edit) confineAccess(at int) (repaired *validate.Op, err error) {
	registers := e.sources(at)
	for rest := registers; rest != 0; rest &= rest - 1 {
		if r := lowest(rest); r == e.machine.SP || e.origins.of(r).kind != program {
			return nil, ErrLost
		}
	}
	confine := validate.Op{Kind: validate.And, Dst: lowest(registers), A: validate.Unknown, B: validate.Zero, Imm: e.machine.Confined.High}
	if e.machine.Confined.Low < 0 {
		confine.Kind = validate.SignExtend
	}
	// If the access is conditional, the register need hold no address.
	if e.dialect.confine != nil && !e.machine.Hosted && bits.OnesCount32(registers) == 1 && !e.has(validate.Maybe) &&
		e.isAllowed(confine) && e.dialect.confine(e, confine.Dst) {
		_ = e.state.Step(&confine)
		return nil, nil
	}
	return &validate.Op{A: validate.SandboxBase, B: validate.Zero}, e.dialect.redirect(e)
}

// showNativeAddresses makes each native address again that the instruction needs and the validator has lost.
func (e *edit) showNativeAddresses() error {
	for i := 0; i < len(e.ops) && len(e.origins) > 0; i++ {
		op := &e.ops[i]
		if !isAccess(*op) && op.Kind != validate.Add {
			continue
		}
		registers := e.sources(i)
		if op.Kind == validate.Add && op.Dst != e.machine.SP && bits.OnesCount32(registers) < 2 {
			continue // a copy, or a constant step
		}
		for rest := registers; rest != 0; rest &= rest - 1 {
			r := lowest(rest)
			o := e.origins.of(r)
			if o.isExact() && !e.knowsAddressIn(r) {
				e.remake(r, o)
			}
			if index := registers &^ (1 << r); o.kind == atSymbol && index != 0 && e.origins.of(lowest(index)).kind == program {
				if err := e.maskIndex(o, lowest(index), op); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *edit) remake(r validate.Reg, o origin) {
	op := validate.Op{Dst: r, A: validate.ImageBase, B: validate.Zero, Imm: symbolPlace}
	if o.kind == inFrame {
		sp, _ := e.state.InFrame(&validate.Op{A: e.machine.SP, B: validate.Zero})
		op.A, op.Imm = e.machine.SP, o.offset-sp
		e.dialect.frameAddress(e, r, op.Imm)
	} else {
		e.dialect.symbolAddress(e, r, fmt.Sprintf("%s%+d", o.symbol, o.offset))
	}
	_ = e.state.Step(&op)
}

// maskIndices serves an access that adds registers to a symbol.
func (e *edit) maskIndices(table origin, op *validate.Op) error {
	switch {
	case op.A < validate.T0 && op.B < validate.T0:
		return ErrLost
	case op.A < validate.T0 || op.B < validate.T0:
		return e.maskIndex(table, min(op.A, op.B), op)
	}
	return nil
}

// maskIndex shows that an index, which op adds to a table, stays near it. A valid index does not change.
func (e *edit) maskIndex(table origin, index validate.Reg, op *validate.Op) error {
	d, shift := e.data[table.symbol], op.Shift
	if op.A == index {
		shift = 0
	}
	if d == nil || table.offset < 0 || op.Imm < 0 {
		return ErrLost
	}
	mask := (int64(1)<<bits.Len64(uint64(d.size-1)) - 1) >> shift
	if known, ok := e.state.Number(index); ok && known.Low >= 0 && known.High <= mask && (d.entries == nil || shift > 0) {
		d.reach = max(d.reach, (known.High+1)<<shift)
		return nil
	}
	if table.offset != 0 || !e.readsAtSum(op) {
		return ErrLost
	}
	if d.entries != nil && shift == 0 {
		mask &^= entrySize - 1
	}
	mask = e.dialect.mask(e, index, mask)
	d.reach = max(d.reach, int64(1)<<bits.Len64(uint64(mask<<shift)))
	_ = e.state.Step(&validate.Op{Kind: validate.And, Dst: index, A: validate.Unknown, B: validate.Zero, Imm: mask})
	return nil
}

// readsAtSum reports whether an access is sure to be at op's very sum. Only then is a valid index not negative: llc may choose
// between two constants by adding 0 or -8 to an address, and then reading 8 bytes further.
func (e *edit) readsAtSum(op *validate.Op) bool {
	if op.Imm != 0 || isAccess(*op) {
		return op.Imm == 0
	}
	seen := false
	for n := e.number; n < min(e.number+4*farthestLook, len(e.instructions)) && (n == e.number || e.joins[n] == nil); n++ {
		ops := e.instructions[n].ops
		if n == e.number {
			ops = e.ops
		}
		for i := range ops {
			switch next := &ops[i]; {
			case !seen:
				seen = next == op
			case isAccess(*next) && next.A == op.Dst && next.B == validate.Zero && next.Imm == 0:
				return true
			case next.Kind > validate.Store, next.Kind < validate.Store && next.Dst == op.Dst:
				return false
			}
		}
	}
	return false
}

// carryOut steps through the operations. A repaired access is taken to be at the given address.
// If the instruction names a symbol, that is where it loads from, or else what it puts in its register.
func (e *edit) carryOut(repaired *validate.Op, symbol origin) (goesOn bool, err error) {
	maybe := -1
	var originsBefore origins
	for i, op := range e.ops {
		switch op.Kind {
		case validate.Maybe:
			if maybe = i; len(e.ops) > i+2 || !e.has(validate.Jump) {
				e.trial, originsBefore = e.state, slices.Clone(e.origins)
			} else { // a plain branch. Except on arm, the assembler may turn it into two, with a label after them.
				if err = e.leave(&e.ops[i+1]); !e.target.IsARM() || e.precedesLookUp() {
					e.state.Reset(&e.machine, e.state.Facts())
				}
				return true, err
			}
		case validate.Halt, validate.Jump:
			if op.Kind == validate.Jump {
				err = e.leave(&op)
			}
			if maybe >= 0 {
				e.state, e.origins = e.trial, originsBefore
			}
			return maybe >= 0, err
		}
		e.step(op, repaired, symbol)
	}
	if maybe >= 0 {
		_ = e.state.Skip(&e.trial, e.ops[maybe+1:])
	}
	return true, nil
}

// precedesLookUp reports whether the next jump goes through a table. The validator must see all of that after this branch.
func (e *edit) precedesLookUp() bool {
	for i := e.number + 1; i < len(e.instructions) && e.joins[i] == nil; i++ {
		if in := &e.instructions[i]; in.has(validate.Jump) || in.has(validate.Call) {
			return in.symbol == "" && in.sources(len(in.ops)-1)&(1<<e.machine.SP) == 0
		}
	}
	return false
}

func (e *edit) step(op validate.Op, repaired *validate.Op, symbol origin) {
	switch {
	case isAccess(op) && repaired != nil:
		op.A, op.B, op.Imm = repaired.A, repaired.B, 0
	case symbol.kind == atSymbol && e.firstAccess() < 0 && op.Kind < validate.Load && op.Dst < validate.T0:
		op = validate.Op{Dst: op.Dst, A: validate.ImageBase, B: validate.Zero, Imm: symbolPlace}
	case repaired != nil && repaired.A == validate.ImageBase && e.firstAccess() < 0 && op.Kind < validate.Load:
		op = validate.Op{Dst: op.Dst, A: validate.Unknown, B: validate.Zero} // part of an address
	}
	e.track(&op)
	switch d := e.data[symbol.symbol]; {
	case symbol.kind != atSymbol || op.Kind >= validate.Store:
	case op.Kind == validate.Add && op.A == validate.ImageBase:
		e.origins.set(holder(op.Dst), symbol)
	case isAccess(op) && d != nil && d.entries != nil:
		e.origins.set(holder(op.Dst), origin{kind: entry, symbol: symbol.symbol})
	}
	if e.state.Step(&op) != nil && op.Kind < validate.Store { // the validator will say what is wrong
		_ = e.state.Step(&validate.Op{Dst: op.Dst, A: validate.Unknown, B: validate.Zero})
	}
}
