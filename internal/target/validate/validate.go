// Package validate checks that machine code stays in its sandbox, whoever made it. docs/validator.md specifies the rules.
//
// The input is an image: a header, read-only data, and then code. A decoder for each ISA turns the instructions that it
// allows into a few operations (op.go), and refuses all others. The core is the same for every ISA. It follows the
// operations through each function (flow.go), keeps a range for each register (value.go), and checks every access and
// every change of the stack pointer (state.go).
package validate

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// A Rule is what an image must obey.
type Rule string

// The rules.
const (
	Layout        Rule = "layout"
	Instruction   Rule = "instruction"
	Reserved      Rule = "reserved-register"
	Memory        Rule = "memory"
	ReadOnly      Rule = "read-only"
	Frame         Rule = "frame"
	StackPointer  Rule = "stack-pointer"
	ReturnAddress Rule = "return-address"
	DirectJump    Rule = "direct-jump"
	IndirectJump  Rule = "indirect-jump"
)

// An Error is the first place where an image breaks a rule.
type Error struct {
	Rule  Rule
	Cause string

	// The rest is set unless the rule is Layout.
	Function   string // as the image names it
	Offset, At int64  // of the instruction, in the function and in the image
	Bytes      []byte // the instruction; if it is not allowed, up to 15 bytes from there
}

func (e *Error) Error() string {
	if e.Rule == Layout {
		return fmt.Sprintf("%s (rule %s)", e.Cause, e.Rule)
	}
	return fmt.Sprintf("in function %q at +%#x, instruction % x: %s (rule %s)", e.Function, e.Offset, e.Bytes, e.Cause, e.Rule)
}

func broken(rule Rule, cause string) *Error { return &Error{Rule: rule, Cause: cause} }

// Check returns an error unless image is safe to run. The caller must see that the header names the ISA and the kind of
// code that it wants, and must map these very bytes.
func Check(image []byte) (*Header, error) {
	header, err := ReadHeader(image)
	if err != nil {
		return nil, err
	}
	isa := ISAs[header.ISAName()]
	if isa == nil {
		return nil, broken(Layout, fmt.Sprintf("the code is for %q, which has no validator", header.ISAName()))
	}
	// Parts can only be too strict, about tables. The verdict on the whole is the one that counts.
	parts := min(runtime.GOMAXPROCS(0), mostParts, (len(image)-int(header.Text))/leastPart)
	if parts > 1 && check(isa, image, header, parts) == nil {
		return header, nil
	}
	if err := check(isa, image, header, 1); err != nil {
		return nil, err
	}
	return header, nil
}

// Code is checked in parallel parts, each of at least so many bytes.
const mostParts, leastPart = 8, 16 << 10

// A checker checks one run of functions. Of the others it only notes how they are called.
type checker struct {
	Machine
	image     []byte
	header    *Header
	starts    []int64  // of the functions, and then the end of the image
	functions []callee // in the same order
	service   callee   // stands for all of them
	called    []*callee

	first, last int // it checks the functions from first to before last

	tables      map[table]*targets
	tableBudget int64 // entries that may still be read, so that overlapping tables cannot take long

	flow // of the function that is being checked
}

// A callee is a function, a service, or all the functions of a table.
type callee struct {
	arguments int64     // how many bytes above its frame it may use
	from      []*callee // those that jump here, and so need as many
	settled   bool
	tightest  call // of those to it; its to is 0 if there is none
}

// A call has that much room for the callee's arguments.
type call struct{ room, at, to int64 }

func check(isa *ISA, image []byte, header *Header, parts int) *Error {
	starts := make([]int64, header.FunctionCount+1)
	for i := range int(header.FunctionCount) {
		starts[i], _ = header.Function(image, i)
	}
	starts[header.FunctionCount] = int64(len(image))
	checkers, failures := make([]*checker, parts), make([]*Error, parts)
	var running sync.WaitGroup
	first := 0
	for part := range parts {
		c := &checker{
			Machine: Machine{ISA: isa, Hosted: header.IsLibrary() && isa.WordSize == 8, ImageSize: int64(len(image)), FrameLimit: int64(header.FrameLimit)},
			image:   image, header: header, starts: starts, functions: make([]callee, header.FunctionCount),
			tables: map[table]*targets{}, tableBudget: int64(len(image) / 2 / parts), service: callee{arguments: isa.ServiceArguments},
		}
		c.first = first
		c.last, _ = slices.BinarySearch(starts, starts[0]+(c.ImageSize-starts[0])*int64(part+1)/int64(parts))
		checkers[part], first = c, c.last
		if work := func() { failures[part] = c.checkFunctions() }; part < parts-1 {
			running.Go(work)
		} else {
			work()
		}
	}
	if running.Wait(); cmp.Or(failures...) != nil {
		return cmp.Or(failures...)
	}
	if shareLabels(checkers) {
		return broken(IndirectJump, "two functions have the same table")
	}
	settleArguments(checkers)
	for _, c := range checkers {
		if err := c.checkCalls(); err != nil {
			return err
		}
	}
	return nil
}

// shareLabels reports whether two checkers have met the same table of labels, which only one function may own.
func shareLabels(checkers []*checker) bool {
	seen := map[table]bool{}
	for _, c := range checkers {
		for key, t := range c.tables {
			if seen[key] {
				return true
			}
			seen[key] = !t.functions
		}
	}
	return false
}

func (c *checker) checkFunctions() *Error {
	for i := c.first; i < c.last; i++ {
		if err := c.checkFunction(i); err != nil {
			return err
		}
	}
	return nil
}

// checkCalls needs the arguments to be settled.
func (c *checker) checkCalls() *Error {
	for _, f := range c.called {
		if call := f.tightest; f.arguments > call.room {
			return c.locate(broken(Frame, "the callee uses more of the stack for arguments than lies below this return address"), call.at, call.to)
		}
	}
	for _, entry := range c.header.entries() {
		if c.functionAt(int64(entry)).arguments > EntryArguments {
			return broken(Layout, "an entry point uses the runtime's stack for arguments")
		}
	}
	return nil
}

// settleArguments hands each callee's need to all that reach it by jumps. The largest go first, so each is visited once.
// Another checker's note of a function counts as a jump to it.
func settleArguments(checkers []*checker) {
	var work []*callee
	for _, c := range checkers {
		for i := c.first; i < c.last; i++ {
			f := &c.functions[i]
			work = append(work, f)
			for _, other := range checkers {
				if other != c {
					f.reachedFrom(&other.functions[i])
				}
			}
		}
	}
	slices.SortFunc(work, func(a, b *callee) int { return cmp.Compare(a.arguments, b.arguments) })
	for len(work) > 0 {
		f := work[len(work)-1]
		work, f.settled = work[:len(work)-1], true
		for _, from := range f.from {
			if !from.settled {
				from.arguments, from.settled, work = f.arguments, true, append(work, from)
			}
		}
		f.from = nil
	}
}

func (c *checker) functionAt(at int64) *callee {
	if i, found := slices.BinarySearch(c.starts[:len(c.functions)], at); found {
		return &c.functions[i]
	}
	return nil
}

// locate completes an error with the instruction from at to end.
func (c *checker) locate(err *Error, at, end int64) *Error {
	i, _ := slices.BinarySearch(c.starts, at+1)
	start, name := c.header.Function(c.image, i-1)
	err.Function, err.Offset, err.At, err.Bytes = Text(c.image, name), at-start, at, c.image[at:end]
	return err
}
