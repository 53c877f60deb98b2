// Package leaks finds the first place where a program's trace depends on its input, or follows the
// marked secrets of one run (track.go).
//
// Two runs go on side by side and their traces are compared as they come, so none is ever stored.
package leaks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

// Input is all that one run gets.
type Input struct {
	Label string // for the report
	Stdin []byte
	Args  []string
}

// Options say what to run, and what to compare.
type Options struct {
	Program  *launch.Program
	Grants   launch.Grants
	Function string // only its calls are compared, if it is not empty
	Plugin   trace.Plugin
	LLVM     *llvm.Tools
}

// Result is a difference, or else what all runs had in common.
type Result struct {
	Difference             *diag.Error
	Instructions, Accesses uint64
	Status                 int // of the first run
}

// search is one use of Find.
type search struct {
	Options
	code    *code
	scratch string
}

// Find compares the first input's trace with that of each other one.
func Find(ctx context.Context, o Options, inputs []Input) (result Result, err error) {
	s := &search{Options: o}
	if s.code, err = readCode(o.Program.Nexe, o.Function); err != nil {
		return result, err
	}
	if s.scratch, err = os.MkdirTemp("", "pnacl-leaks-"); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.scratch)) }()
	for _, other := range inputs[1:] {
		c, err := s.compare(ctx, inputs[0], other, ^uint64(0))
		if err != nil {
			return result, err
		}
		if result = c.Result; c.differs {
			result.Difference, err = s.confirm(ctx, c)
			return result, err
		}
	}
	if result.Instructions == 0 {
		return result, fmt.Errorf("nothing was compared: %s was never called, and the program ended with status %d", o.Function, result.Status)
	}
	return result, nil
}

// comparison is how far two runs agreed.
type comparison struct {
	Result
	differs bool
	last    place // the last instruction that both executed
	runs    [2]*run
}

// compare stops at a difference, at the end, or after most events.
func (s *search) compare(ctx context.Context, first, second Input, most uint64) (c comparison, err error) {
	ctx, cancel := context.WithCancel(ctx)
	c.runs = [2]*run{s.start(ctx, first), s.start(ctx, second)}
	a, b := c.runs[0], c.runs[1]
	defer func() { cancel(); a.wait(); b.wait() }()
	for c.Instructions+c.Accesses < most {
		a.next()
		b.next()
		switch {
		case a.err != nil:
			return c, a.err
		case b.err != nil:
			return c, b.err
		case a.ended && b.ended:
			c.Status = a.status
			return c, cmp.Or(a.incomplete(), b.incomplete())
		case a.ended || b.ended || a.event != b.event:
			c.differs = true
			return c, nil
		case a.event.Kind() == trace.Instruction:
			c.Instructions, c.last = c.Instructions+1, a.place
		default:
			c.Accesses++
		}
	}
	return c, nil
}

// confirm blames the inputs for a difference only if the first, run twice, agrees with itself that far.
func (s *search) confirm(ctx context.Context, c comparison) (*diag.Error, error) {
	first := c.runs[0].input
	again, err := s.compare(ctx, first, first, c.Instructions+c.Accesses+1)
	if err != nil {
		return nil, err
	}
	if !again.differs {
		return s.describe(ctx, c)
	}
	unsteady, err := s.describe(ctx, again)
	if err != nil {
		return nil, err
	}
	unsteady.Msg = "with the same input twice, " + unsteady.Msg
	return nil, unsteady.Note("keep the time, random numbers and changing files out of what is compared, as with --function")
}
