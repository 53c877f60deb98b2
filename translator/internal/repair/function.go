package repair

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// function is the repair of one function. Its slices are used again for the next.
type function struct {
	*shard
	decoder      validate.Decoder
	instructions []instruction
	places       map[string]int // the instruction that each label precedes
	joins        []*join        // by instruction; nil unless something jumps there
	work         []int
	sweep        int

	state, trial validate.State
	origins      origins
	based        basedPointers
}

// An instruction is one line of code.
type instruction struct {
	line   int
	source string // as llc wrote it
	ops    []validate.Op
	fixup  string
	symbol string // in the fixup
	offset int64  // from the symbol
	early  earlyRepair
}

// A join is what holds on all paths to a label.
type join struct {
	facts            validate.Facts
	origins          origins
	reached, changed bool
}

func (f *function) repair(where span) error {
	if err := f.decode(where); err != nil || f.machine.ISA == nil {
		return err
	}
	f.findJoins(where)
	f.sweep = -1
	if err := f.arrive(0, f.machine.Entry(), nil); err != nil {
		return err
	}
	for f.sweep = 0; f.sweep < len(f.instructions); f.sweep++ {
		for f.work = append(f.work, f.sweep); len(f.work) > 0; {
			n := f.work[len(f.work)-1]
			f.work = f.work[:len(f.work)-1]
			if j := f.joins[n]; j != nil && j.changed {
				if err := f.follow(n); err != nil {
					return err
				}
			}
		}
	}
	f.writeEarlyRepairs()
	return nil
}

func (f *function) decode(where span) error {
	f.decoder = validate.Decoder{ISA: f.machine.ISA, Hosted: f.machine.Hosted, Ops: f.decoder.Ops[:0]}
	f.instructions, f.places = f.instructions[:0], map[string]int{}
	var code []byte
	for i := where.first; i < where.end; i++ {
		l := &f.lines[i]
		if l.label != "" {
			f.places[l.label] = len(f.instructions)
		}
		if l.encoding == "" {
			continue
		}
		in := instruction{line: i, fixup: l.fixup}
		in.symbol, in.offset = symbolIn(l.fixup)
		if in.symbol != "" && !strings.HasPrefix(in.symbol, "pnacl_") && !strings.Contains(in.symbol, ".") {
			l.text = strings.Replace(l.text, in.symbol, in.symbol+HelperSuffix, 1)
		}
		if f.machine.ISA == nil { // its simulator confines it
			continue
		}
		first := len(f.decoder.Ops)
		code = appendBytes(code[:0], l.encoding)
		for at := 0; at < len(code); { // a line may stand for several instructions
			length := f.decoder.Decode(code[at:], int64(at))
			if length == 0 {
				return fmt.Errorf("the validator does not know the instruction %q", strings.Join(strings.Fields(l.text), " "))
			}
			at += length
		}
		in.ops = f.decoder.Ops[first:]
		if err := f.loadNumber(l, &in); err != nil {
			return err
		}
		in.source = l.text
		f.instructions = append(f.instructions, in)
		if in.symbol == ThreadSymbol { // there is no such symbol, and at -O0 llc leaves code that no repair reaches
			l.text = f.dialect.halt
		}
	}
	return nil
}

// findJoins marks the targets of branches and of jump tables. llc puts a function's tables in it, or right after it.
func (f *function) findJoins(where span) {
	f.joins = append(f.joins[:0], make([]*join, len(f.instructions)+1)...)
	mark := func(label string) {
		if n, ok := f.places[label]; ok && f.joins[n] == nil {
			f.joins[n] = new(join)
		}
	}
	mark(where.symbol)
	marked := map[*datum]bool{}
	for i := range f.instructions {
		in := &f.instructions[i]
		if d := f.data[in.symbol]; d != nil && !marked[d] {
			marked[d] = true
			for _, label := range d.entries {
				mark(label)
			}
		} else if in.symbol != "" && in.has(validate.Jump) {
			mark(in.symbol)
		}
	}
}

func (in *instruction) has(kind validate.Kind) bool {
	return slices.ContainsFunc(in.ops, func(op validate.Op) bool { return op.Kind == kind })
}

func (f *function) arrive(n int, facts validate.Facts, from origins) error {
	j := f.joins[n]
	waiting := j.changed
	if !j.reached {
		j.facts, j.origins, j.reached, j.changed = facts, slices.Clone(from), true, true
	} else {
		met, ok := facts.Meet(j.facts)
		if !ok {
			return errors.New("two paths meet with different stack pointers")
		}
		lost := j.origins.meet(from)
		j.facts, j.changed = met, j.changed || lost || met != j.facts
	}
	if j.changed && !waiting && n <= f.sweep {
		f.work = append(f.work, n)
	}
	return nil
}

// follow repairs from one join to the next. If the join changes later, the repairs are made anew.
func (f *function) follow(n int) error {
	j := f.joins[n]
	j.changed, f.origins = false, append(f.origins[:0], j.origins...)
	f.state.Reset(&f.machine, j.facts)
	f.origins.forgetEntries()
	for ; n < len(f.instructions); n++ {
		in := &f.instructions[n]
		e := edit{function: f, instruction: in, number: n, text: in.source}
		goesOn, err := e.examine()
		if err != nil {
			return fmt.Errorf("at %q: %w", strings.Join(strings.Fields(in.source), " "), err)
		}
		if f.lines[in.line].text = e.text; len(e.before)+len(e.after) > 0 {
			f.lines[in.line].text = strings.Join(slices.Concat(e.before, []string{e.text}, e.after), "\n")
		}
		if !goesOn {
			break
		}
		if f.joins[n+1] != nil {
			f.confineEarly(n, n+1)
			return f.arrive(n+1, f.state.Facts(), f.origins)
		}
	}
	return nil
}

// leave follows a jump to each place in this function where it may go.
func (e *edit) leave(jump *validate.Op) error {
	labels := []string{e.symbol}
	if o := e.origins.of(jump.A); o.kind == entry {
		labels = e.data[o.symbol].entries
	} else if o.kind != program && e.symbol == "" {
		return ErrLost
	}
	if to, ok := e.places[e.symbol]; ok && e.isPlainJump() {
		e.confineEarly(e.number, to)
	}
	facts := e.state.Facts()
	for _, label := range labels {
		if n, ok := e.places[label]; ok {
			if err := e.arrive(n, facts, e.origins); err != nil {
				return err
			}
		}
	}
	return nil
}
