package validate

import "fmt"

// flow is what is known of one function's control flow.
type flow struct {
	self         *callee
	start, end   int64
	decoder      Decoder
	instructions []instruction // and then one that marks the end
	numbers      []int32       // by offset: 1 more than the number of the instruction that starts there, or 0
	labels       []label
	work         []int32 // instructions whose labels have changed behind the sweep
	sweep        int32
	state, other State
}

type instruction struct {
	at      int64
	firstOp int32
	label   int32 // 1 more than its index in labels, or 0
}

// A label is a place where paths meet.
type label struct {
	Facts
	reached, changed bool
}

// add reports whether the path can join the others.
func (l *label) add(f Facts) (ok bool) {
	if ok = true; l.reached {
		f, ok = f.Meet(l.Facts)
	}
	l.changed = l.changed || !l.reached || f != l.Facts
	l.Facts, l.reached = f, true
	return ok
}

func (c *checker) ops(n int32) []Op {
	return c.decoder.Ops[c.instructions[n].firstOp:c.instructions[n+1].firstOp]
}

func (c *checker) checkFunction(i int) *Error {
	c.self, c.start, c.end, c.arguments = &c.functions[i], c.starts[i], c.starts[i+1], 0
	if err := c.decodeFunction(); err != nil {
		return err
	}
	c.findLabels()
	c.labels[0].add(c.Entry())
	// In address order most labels have met all their paths before their turn comes.
	for c.sweep = 0; int(c.sweep) < len(c.instructions); c.sweep++ {
		if c.instructions[c.sweep].label == 0 {
			continue
		}
		for c.work = append(c.work, c.sweep); len(c.work) > 0; {
			n := c.work[len(c.work)-1]
			c.work = c.work[:len(c.work)-1]
			if err := c.follow(n); err != nil {
				return err
			}
		}
	}
	c.self.arguments = c.arguments
	return nil
}

func (c *checker) decodeFunction() *Error {
	if c.end-c.start > LargestFunction {
		return broken(Layout, fmt.Sprintf("a function has more than %d MiB of code", LargestFunction>>20))
	}
	c.decoder = Decoder{ISA: c.ISA, Hosted: c.Hosted, Ops: c.decoder.Ops[:0]}
	c.instructions, c.numbers = c.instructions[:0], append(c.numbers[:0], make([]int32, c.end-c.start)...)
	for at := c.start; at < c.end; {
		c.instructions = append(c.instructions, instruction{at: at, firstOp: int32(len(c.decoder.Ops))})
		c.numbers[at-c.start] = int32(len(c.instructions))
		length := c.decoder.Decode(c.image[at:c.end], at)
		if length == 0 {
			return c.locate(broken(Instruction, "the instruction is not on the list of those allowed"), at, min(at+15, c.end))
		}
		at += int64(length)
	}
	c.instructions = append(c.instructions, instruction{at: c.end, firstOp: int32(len(c.decoder.Ops))})
	return nil
}

// instructionAt returns the number of the instruction that starts at an offset in the image, if that is in this function.
func (c *checker) instructionAt(at int64) (n int32, ok bool) {
	if at < c.start || at >= c.end {
		return 0, false
	}
	return c.numbers[at-c.start] - 1, c.numbers[at-c.start] != 0
}

// findLabels marks where jumps land. The target of a computed jump must follow from the instructions since the last jump
// or call, so each instruction is tried at most once here. What is wrong is reported later, if it can be reached.
func (c *checker) findLabels() {
	c.labels = c.labels[:0]
	c.markLabel(c.start)
	since := 0
	for i := range c.decoder.Ops {
		op := &c.decoder.Ops[i]
		switch {
		case op.Kind != Jump && op.Kind != Call:
			continue
		case op.Kind == Jump && op.A == ImageBase:
			c.markLabel(op.Imm)
		case op.Kind == Jump:
			c.markComputed(c.decoder.Ops[since:i], op)
		}
		since = i + 1
	}
}

func (c *checker) markComputed(before []Op, jump *Op) {
	arguments := c.arguments
	c.state.Reset(&c.Machine, Facts{})
	for i := range before {
		if op := &before[i]; c.state.Step(op) != nil && op.Kind < Store {
			c.state.known &^= 1 << op.Dst
		}
	}
	c.arguments = arguments
	if to := c.state.place(jump); to.isExact(image) {
		c.markLabel(to.low)
	} else if t := c.table(to); t != nil && !t.marked && !t.functions {
		t.marked = true
		for _, at := range t.places {
			c.markLabel(at)
		}
	}
}

func (c *checker) markLabel(at int64) {
	if n, ok := c.instructionAt(at); ok && c.instructions[n].label == 0 {
		c.labels = append(c.labels, label{})
		c.instructions[n].label = int32(len(c.labels))
	}
}

// follow checks the code from a label up to the next, if the label's facts have changed.
func (c *checker) follow(n int32) *Error {
	l := &c.labels[c.instructions[n].label-1]
	if !l.changed {
		return nil
	}
	l.changed = false
	c.state.Reset(&c.Machine, l.Facts)
	for ; ; n++ {
		at, next := c.instructions[n].at, c.instructions[n+1]
		goesOn, err := c.execute(c.ops(n), at, next.at)
		switch {
		case err != nil || !goesOn:
		case next.at == c.end:
			err = broken(DirectJump, "the code runs past the end of its function")
		case next.label != 0:
			err = c.arrive(next.at, c.state.Facts())
		default:
			continue
		}
		if err != nil {
			return c.locate(err, at, next.at)
		}
		return nil
	}
}

// execute checks one instruction, and reports whether the next can follow it.
func (c *checker) execute(ops []Op, at, end int64) (goesOn bool, err *Error) {
	for i := range ops {
		switch op := &ops[i]; op.Kind {
		case Halt:
			return false, nil
		case Jump:
			return false, c.jump(c.state.place(op))
		case Maybe:
			return true, c.executeMaybe(ops[i+1:], at, end)
		case Call:
			if err := c.call(c.state.place(op), at, end); err != nil {
				return false, err
			}
		}
		if err := c.state.Step(&ops[i]); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (c *checker) executeMaybe(ops []Op, at, end int64) *Error {
	if len(ops) == 1 && ops[0].Kind == Jump { // it changes nothing, so the state needs no copy
		return c.jump(c.state.place(&ops[0]))
	}
	c.other = c.state
	goesOn, err := c.execute(ops, at, end)
	if err != nil || !goesOn {
		c.state = c.other
		return err
	}
	return c.state.Skip(&c.other, ops)
}

// arrive adds a path to a label of this function.
func (c *checker) arrive(at int64, f Facts) *Error {
	n, ok := c.instructionAt(at)
	if !ok || c.instructions[n].label == 0 {
		return broken(DirectJump, "it jumps to where no instruction of this function starts")
	}
	l := &c.labels[c.instructions[n].label-1]
	waiting := l.changed
	if !l.add(f) {
		return broken(StackPointer, "two paths meet with different stack pointers")
	}
	if l.changed && !waiting && n <= c.sweep {
		c.work = append(c.work, n)
	}
	return nil
}
