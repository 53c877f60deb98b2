package ir

import (
	"fmt"
	"iter"
)

// FunctionPanic is a panic that arose while a pass worked on a function.
type FunctionPanic struct {
	Function *Global
	Cause    any
}

func (p FunctionPanic) Error() string {
	return fmt.Sprintf("in function %s: %v", p.Function.Name, p.Cause)
}

// Blame, when deferred, adds f to a panic that passes by, so that the pass runner can name it.
func Blame(f *Global) {
	switch cause := recover(); cause.(type) {
	case nil:
	case FunctionPanic: // the innermost function is the one at fault
		panic(cause)
	default:
		panic(FunctionPanic{f, cause})
	}
}

// EachFunction yields what Functions lists, and blames a panic in the loop's body on the function at hand.
func (m *Module) EachFunction() iter.Seq[*Global] {
	return func(yield func(*Global) bool) {
		visit := func(f *Global) bool {
			defer Blame(f)
			return yield(f)
		}
		for _, f := range m.Functions() {
			if !visit(f) {
				return
			}
		}
	}
}
