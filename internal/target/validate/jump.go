package validate

// A table is words in the image, each of which gives a place when it is added to base.
type table struct {
	at, entries int32
	base        int64
}

// targets are a table's places.
type targets struct {
	places    []int64
	functions bool // whether each starts a function
	callee         // if so
	marked    bool // if not: whether the places have their labels
	label          // and the paths to them
	owner     *callee
}

// table returns nil unless v comes from a table. Each is read once.
func (c *checker) table(v value) *targets {
	key := table{v.table, v.entries, v.low}
	if !v.isExact(tableJump) || c.tables[key] == nil && int64(key.entries) > c.tableBudget {
		return nil
	}
	if c.tables[key] == nil {
		c.tableBudget -= int64(key.entries)
		t := &targets{functions: true, owner: c.self}
		for i := range int64(key.entries) {
			at := key.base + word(c.image, int64(key.at)+4*i)
			if f := c.functionAt(at); f != nil {
				f.reachedFrom(&t.callee)
			} else {
				t.functions = false
			}
			t.places = append(t.places, at)
		}
		c.tables[key] = t
	}
	return c.tables[key]
}

// jump checks a return, a jump within the function, or a tail call.
func (c *checker) jump(to value) *Error {
	facts := c.state.Facts()
	switch t := c.table(to); {
	case to.is(trap, 0): // it never returns, so it needs only the stack's alignment
		if facts.sp != c.Entry().sp {
			return broken(StackPointer, "it jumps to the trap from within a frame")
		}
		return nil
	case to.is(returnAddress, 0):
		if facts.sp != 0 {
			return broken(StackPointer, "it returns with another stack pointer than the caller had")
		}
		return nil
	case to.isExact(image) && to.within(c.start, c.end-1):
		return c.arrive(to.low, facts)
	case t != nil && !t.functions:
		return c.jumpThrough(t, facts)
	}
	f, err := c.callee(to)
	switch entry := c.Entry(); {
	case err != nil:
		return err
	case facts.sp != entry.sp:
		return broken(StackPointer, "it jumps to another function from within a frame")
	case facts.slot != entry.slot || entry.linked && !facts.linked:
		return broken(ReturnAddress, "it jumps to another function without its own return address in place")
	}
	f.reachedFrom(c.self)
	c.arguments = max(c.arguments, f.arguments)
	return nil
}

// reachedFrom drops repeats, since a jump is checked again whenever its label loses a fact.
func (f *callee) reachedFrom(from *callee) {
	if len(f.from) == 0 || f.from[len(f.from)-1] != from {
		f.from = append(f.from, from)
	}
}

// jumpThrough treats a table as a label, so that many jumps through it cost no more than one.
func (c *checker) jumpThrough(t *targets, facts Facts) *Error {
	if t.owner != c.self {
		return broken(IndirectJump, "it jumps through the table of another function")
	}
	if !t.add(facts) {
		return broken(StackPointer, "two paths meet with different stack pointers")
	}
	for i := 0; t.changed && i < len(t.places); i++ {
		if err := c.arrive(t.places[i], t.Facts); err != nil {
			if err.Rule == DirectJump {
				err = broken(IndirectJump, "its table leads to where no instruction of this function starts")
			}
			return err
		}
	}
	t.changed = false
	return nil
}

func (c *checker) call(to value, at, end int64) *Error {
	f, err := c.callee(to)
	facts := c.state.facts
	switch room := facts.slot - facts.sp; {
	case err != nil:
		return err
	case facts.slot == 0: // saving it also touches each frame, so that no recursion steps over the stack's guard
		return broken(ReturnAddress, "it calls without having saved its return address")
	case facts.sp%c.StackAlign != 0:
		return broken(StackPointer, "it calls with a misaligned stack pointer")
	case f.tightest.to == 0:
		c.called = append(c.called, f)
		fallthrough
	case room < f.tightest.room:
		f.tightest = call{room, at, end}
	}
	return nil
}

// callee finds what a call or a tail call reaches.
func (c *checker) callee(to value) (*callee, *Error) {
	switch t := c.table(to); {
	case to.is(service, 0):
		return &c.service, nil
	case t != nil && t.functions:
		return &t.callee, nil
	case !to.isExact(image):
		return nil, broken(IndirectJump, "the target is not shown to be the return address, a service, or from a table of functions")
	}
	if f := c.functionAt(to.low); f != nil {
		return f, nil
	}
	return nil, broken(DirectJump, "no function starts at its target")
}
