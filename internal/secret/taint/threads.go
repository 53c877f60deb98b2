package taint

// pthread_create hands its function and argument to the new thread through that thread's stack, which is memory that
// is not told apart. So it is taken to call the function itself, and libc gets to see neither.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// The operands of a call of pthread_create.
const threadFunction, threadArgument = 3, 4

func startsThread(call *ir.Value) bool {
	return marks.IsThreadStarter(call.CalleeName()) && len(call.Args) == threadArgument+1
}

// threadFunctions lists what a call of pthread_create may start.
func (in *instance) threadFunctions(call *ir.Value) []*ir.Global {
	asCalled := &ir.Value{Op: ir.OpCall, Elem: ir.Func(ir.Ptr, ir.Ptr), Args: call.Args[threadFunction:]}
	return slices.DeleteFunc(in.functionsAt(in.operand(call, threadFunction), asCalled), (*ir.Global).IsDeclaration)
}

func (in *instance) startThread(call *ir.Value) abstractValue {
	a := in.analysis
	a.threadArguments.join(in.operand(call, threadArgument))
	for _, f := range in.threadFunctions(call) {
		result := in.enter(call, f, call.Args[threadArgument:])
		in.storeIn(pointee{object: &a.unknown, high: unbounded}, nil, result) // for pthread_join
	}
	return in.enter(call, call.Callee(), call.Args[1:threadFunction])
}
