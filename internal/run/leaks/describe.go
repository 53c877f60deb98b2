package leaks

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

// describe says where two runs part, what each does next, and how they came there.
func (s *search) describe(ctx context.Context, c comparison) (*diag.Error, error) {
	const mostCallers = 8
	a, b := c.runs[0], c.runs[1]
	if c.Instructions == 0 { // only one of them ever calls the function
		if c.last = a.place; a.ended {
			c.last = b.place
		}
	}
	pcs := []uint64{a.place.pc, b.place.pc}
	for p := &c.last; p != nil && len(pcs) < mostCallers; p = p.caller {
		if pcs = append(pcs, p.pc); p.function.name == "main" {
			break
		}
	}
	located, err := s.locate(ctx, pcs)
	if err != nil {
		return nil, err
	}
	var stack []location
	for _, inlined := range located[2:] {
		stack = append(stack, inlined...)
	}

	what := "control flow differs"
	if kind := a.event.Kind(); !a.ended && !b.ended && kind == b.event.Kind() && kind != trace.Instruction {
		what = fmt.Sprintf("the address of a %v differs", kind)
	}
	report := diag.Errorf(stack[0].Pos, "%s in %s, at %#x", what, stack[0].function, c.last.pc)
	for i, r := range c.runs {
		switch {
		case r.ended:
			report.Note("with %s, the program then ends with status %d", r.input.Label, r.status)
		case r.event.Kind() == trace.Instruction:
			report.Note("with %s, it goes on at %v", r.input.Label, located[i][0])
		default:
			report.Note("with %s, there is a %v at %#x", r.input.Label, r.event.Kind(), r.event.Address())
		}
	}
	for _, caller := range stack[1:] {
		report.Note("called from %v", caller)
	}
	report.Note("the traces are the same for the first %d instructions", c.Instructions)
	if s.Function == "" && slices.ContainsFunc(stack, func(l location) bool { return conversion.MatchString(l.function) }) {
		report.Note("to leave out the parsing of input and the printing of results, choose what to compare with --function")
	}
	if !slices.ContainsFunc(stack, func(l location) bool { return l.File != "" }) {
		report.Note("compile with -g to see source lines")
	}
	return report, nil
}

// conversion matches libc's functions between text and numbers.
var conversion = lazy.MustCompile(`scanf|printf|^(strto|ato|__intscan|__floatscan)`)

// location is an instruction, as part of one function. It has a Pos if the nexe has DWARF for it.
type location struct {
	diag.Pos
	function string
	pc       uint64
}

func (l location) String() string {
	if l.File == "" {
		return fmt.Sprintf("%#x, in %s", l.pc, l.function)
	}
	return fmt.Sprintf("%v, in %s", l.Pos, l.function)
}

// locate returns for each instruction its function, and then those that this was inlined into.
func (s *search) locate(ctx context.Context, pcs []uint64) ([][]location, error) {
	path := s.Program.Path // beside which a stripped nexe's debug file may lie
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		path = filepath.Join(s.scratch, "nexe")
		if err := os.WriteFile(path, s.Program.Nexe, 0o600); err != nil {
			return nil, err
		}
	}
	args := []string{"--obj=" + path, "--output-style=JSON", "--no-debuginfod", "--relativenames", "--skip-line-zero", "--functions=short"}
	for _, pc := range pcs {
		args = append(args, fmt.Sprintf("%#x", pc))
	}
	out, err := s.LLVM.Filter(ctx, llvm.Command{Tool: "llvm-symbolizer", Args: args}, nil)
	if err != nil {
		return nil, err
	}
	var answers []struct {
		Symbol []struct {
			FunctionName, FileName string
			Line                   int
		}
	}
	if err := json.Unmarshal(out, &answers); err != nil || len(answers) != len(pcs) {
		return nil, fmt.Errorf("llvm-symbolizer gave no place for each address: %s", out)
	}
	located := make([][]location, len(pcs))
	for i, pc := range pcs {
		for _, frame := range answers[i].Symbol {
			if frame.Line != 0 && frame.FunctionName != "" {
				located[i] = append(located[i], location{diag.Pos{File: frame.FileName, Line: frame.Line}, frame.FunctionName, pc})
			}
		}
		if located[i] == nil {
			located[i] = []location{{function: s.code.functionAt(pc).name, pc: pc}}
		}
	}
	return located, nil
}
