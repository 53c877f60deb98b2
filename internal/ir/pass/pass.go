// Package pass runs lists of passes, as LLVM's pass manager does. The link, the optimizer, legalization and
// translation are each one such list. The runner times each pass, turns a panic into an error that names the pass
// and the function, and prints or checks the IR between passes if Options ask for it.
//
// To add a pass, add a line to its stage's list. Its name then works in --print-after and its like.
package pass

import (
	"context"
	"runtime/debug"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// State is what the passes of one list work on.
type State interface {
	// IR is the module as it now stands, or nil while there is none.
	IR() *ir.Module
}

// A Pass is one step of a stage.
type Pass[S State] struct {
	Name string
	When func(S) bool // nil means always
	Run  func(S, context.Context) error
}

type pathKey struct{}

// Within names the stage whose passes run under the returned context. The list that a pass runs in its turn is
// named after that pass, as in "link: simplify: unwinding".
func Within(ctx context.Context, stage string) context.Context {
	return context.WithValue(ctx, pathKey{}, stage)
}

// Run runs the passes in order, up to the first error.
func Run[S State](ctx context.Context, state S, passes []Pass[S]) error {
	for _, p := range passes {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := p.run(ctx, state); err != nil {
			return err
		}
	}
	return nil
}

func (p Pass[S]) run(ctx context.Context, state S) (err error) {
	path := p.Name
	if outer, ok := ctx.Value(pathKey{}).(string); ok {
		path = outer + ": " + p.Name
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = crashed(path, cause)
		}
	}()
	if p.When != nil && !p.When(state) {
		return nil
	}
	o := optionsOf(ctx)
	if err := o.before(ctx, p.Name, path, state.IR()); err != nil {
		return err
	}
	end := timing.Phase(ctx, path)
	err = p.Run(state, Within(ctx, path))
	end()
	if err != nil {
		return err
	}
	return o.after(ctx, p.Name, path, state.IR())
}

// crashed must be called while the panic's frames are still on the stack.
func crashed(path string, cause any) error {
	place := ""
	if in, ok := cause.(ir.FunctionPanic); ok {
		place, cause = " in function "+in.Function.Name, in.Cause
	}
	stack := string(debug.Stack())
	if at := strings.LastIndex(stack, "\npanic("); at >= 0 {
		stack = stack[at+1:]
	}
	return diag.Errorf(diag.Pos{}, "internal error: the pass %q crashed%s: %v", path, place, cause).
		Note("%s", pleaseReport).Note("%s", strings.ReplaceAll(strings.TrimSpace(stack), "\n", "\n  "))
}

const pleaseReport = "this is a fault in the toolchain; please report it, with the command, its inputs and this message"

// Names lists the passes as flags spell them.
func Names[S State](passes []Pass[S]) []string {
	names := make([]string, len(passes))
	for i, p := range passes {
		names[i] = flagName(p.Name)
	}
	return names
}

func flagName(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "-")) }
