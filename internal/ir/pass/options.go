package pass

import (
	"context"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// All stands for every pass in a list of Options.
const All = "*"

// Options say what to do between passes. Each list holds names as Names spells them. None changes the result.
type Options struct {
	PrintBefore, PrintAfter, VerifyAfter []string
	// Print shows a module. Several goroutines may call it at once.
	Print func(ctx context.Context, title string, m *ir.Module) error
}

type optionsKey struct{}

// With returns a context under which all passes run with o.
func With(ctx context.Context, o *Options) context.Context {
	return context.WithValue(ctx, optionsKey{}, o)
}

// Verifying returns a context under which the IR is checked after each pass. It is for tests.
func Verifying(ctx context.Context) context.Context {
	return With(ctx, &Options{VerifyAfter: []string{All}})
}

func optionsOf(ctx context.Context) Options {
	if o, ok := ctx.Value(optionsKey{}).(*Options); ok {
		return *o
	}
	return Options{}
}

func selects(list []string, name string) bool {
	return slices.Contains(list, All) || slices.Contains(list, flagName(name))
}

func (o Options) before(ctx context.Context, name, path string, m *ir.Module) error {
	if m == nil || !selects(o.PrintBefore, name) {
		return nil
	}
	return o.print(ctx, "before "+path, m)
}

// after checks first, since malformed IR may not be printable.
func (o Options) after(ctx context.Context, name, path string, m *ir.Module) error {
	if m != nil && selects(o.VerifyAfter, name) {
		if err := ir.Check(m); err != nil {
			return diag.Errorf(diag.Pos{}, "after the pass %q: %v", path, err).Note("unless an input was malformed, %s", pleaseReport)
		}
	}
	if m == nil || !selects(o.PrintAfter, name) {
		return nil
	}
	return o.print(ctx, "after "+path, m)
}

func (o Options) print(ctx context.Context, title string, m *ir.Module) error {
	if err := o.Print(ctx, title, m); err != nil {
		return fmt.Errorf("printing the IR %s: %w", title, err)
	}
	return nil
}
