// Package legalize lowers a linked, optimized program to the subset of LLVM IR that a pexe may hold (docs/abi.md).
//
// Each pass removes one construct that the ABI lacks, and has a file of its own. testdata/NAME shows the pass NAME
// before and after. A new pass needs a line in passes, its reasons in ordering, and a case in testdata.
package legalize

import (
	"context"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
)

// newPass takes a function that changes the program in place, and reports what it cannot lower with program.refuse.
func newPass(name string, run func(*program)) pass.Pass[*program] {
	return pass.Pass[*program]{Name: name, Run: func(p *program, _ context.Context) error {
		run(p)
		return p.err
	}}
}

// passes is the pipeline. ordering says why it runs in this order.
var passes = []pass.Pass[*program]{
	newPass("aliases", resolveAliases),
	newPass("constructors", gatherConstructors),
	newPass("coverage", keepCoverageMapping),
	newPass("sections", gatherSections),
	newPass("reachable", keepReachableAndHelpers),
	newPass("musttail", lowerMustTail),
	newPass("computed-goto", lowerComputedGoto),
	newPass("assignments", untrackAssignments),
	newPass("canaries", placeCanaries),
	newPass("allocas", lowerAllocas),
	newPass("stack-coloring", colorStackSlots),
	newPass("hints", dropHints),
	newPass("unsupported", refuseUnsupported),
	newPass("features", lowerFeatures),
	newPass("calls", adaptCalls),
	newPass("safepoints", insertSafepoints),
	newPass("setjmp", lowerSetjmp),
	newPass("unwinding", lowerUnwinding),
	newPass("unwound-canaries", checkCanariesOnUnwinding),
	newPass("call-paths", hashCallPaths),
	newPass("constant-expressions", expandConstantExpressions),
	newPass("thread-locals", lowerThreadLocals),
	newPass("byval", copyByVal),
	newPass("varargs", lowerVarargs),
	newPass("by-reference", passByReference),
	newPass("wide-atomics", lowerWideAtomics),
	newPass("atomics", lowerAtomics),
	newPass("halves", lowerHalves),
	newPass("intrinsics", lowerIntrinsics),
	newPass("accesses", widenAccesses),
	newPass("scalarize", scalarize),
	newPass("aggregates", splitAggregates),
	newPass("arithmetic", lowerArithmetic),
	newPass("parameters", widenParameters),
	newPass("addresses", lowerAddresses),
	newPass("poison-flags", dropPoisonFlags),
	newPass("sanitizer-calls", keepCallersOfSanitizers),
	newPass("shadow-addresses", offsetShadowAddresses),
	newPass("roots", storeRoots),
	newPass("dead-strip", keepReachable),
	newPass("data", flattenData),
	newPass("strings", putStringsLast),
	newPass("alignment", alignFunctions),
	newPass("step-finders", lowerStepFinders),
	newPass("host-calls", fillHostCalls),
	newPass("metadata", keepAllowedMetadata),
	newPass("symbols", plainSymbols),
}

// ordering lists the passes that must come before others. A test holds passes to it.
var ordering = []struct{ first, then, because string }{
	{"aliases", "calls", "a call through an alias is a direct call"},
	{"constructors", "reachable", "only the arrays keep constructors alive"},
	{"coverage", "reachable", "no code refers to the mapping"},
	{"sections", "reachable", "only the section's bounds keep its members alive"},
	{"reachable", "unsupported", "dead code may hold anything"},
	{"reachable", "unwinding", "a longjmp in dead code must cost nothing"},
	{"musttail", "unwinding", "an exception may come out of a step"},
	{"musttail", "byval", "a step takes a struct by value"},
	{"data", "step-finders", "the spacing of pointers depends on the final types, and on whose address is taken"},
	{"alignment", "step-finders", "it sets the spacing"},
	{"data", "host-calls", "it needs the final types of the functions whose address is taken"},
	{"unwinding", "call-paths", "it knows only plain calls, and the safepoints must be there"},
	{"call-paths", "thread-locals", "the hash is a thread-local"},
	{"aggregates", "roots", "a pointer may be part of a struct"},
	{"arithmetic", "roots", "it is the last pass that adds calls"},
	{"roots", "metadata", "a named node asks for it"},
	{"computed-goto", "constant-expressions", "differences of labels fold to numbers"},
	{"assignments", "stack-coloring", "a variable finds its alloca by a mark that sharing loses"},
	{"canaries", "allocas", "only its type shows that a variable is an array"},
	{"canaries", "unwinding", "a handler of SIGABRT may leave by longjmp"},
	{"unwinding", "unwound-canaries", "it adds the returns that are left to check"},
	{"allocas", "stack-coloring", "sizes are compared in bytes"},
	{"stack-coloring", "hints", "lifetimes are hints"},
	{"hints", "unsupported", "hints take tokens and metadata"},
	{"hints", "unwinding", "a hint between a call and a return would hide that the call needs no test"},
	{"features", "constant-expressions", "the name must still be a constant"},
	{"calls", "varargs", "the callee's type says which arguments are variadic"},
	{"allocas", "safepoints", "splitting the entry block would make its later allocas dynamic"},
	{"computed-goto", "safepoints", "a computed goto may close a loop"},
	{"safepoints", "unwinding", "a handler may call longjmp"},
	{"allocas", "setjmp", "splitting the entry block would make its later allocas dynamic"},
	{"setjmp", "unwinding", "unwinding branches to the places that setjmp marks"},
	{"unwinding", "constant-expressions", "no code can follow an invoke in its block"},
	{"unwinding", "thread-locals", "the exception in flight is a thread-local"},
	{"unwinding", "aggregates", "a landing pad yields a struct"},
	{"constant-expressions", "thread-locals", "a thread-local's address is no constant"},
	{"byval", "varargs", "the buffer holds the address of the copy"},
	{"byval", "intrinsics", "the copy is an llvm.memcpy"},
	{"varargs", "by-reference", "a variadic aggregate goes into the buffer itself"},
	{"by-reference", "aggregates", "only values inside a function are split"},
	{"wide-atomics", "atomics", "what is left must fit an instruction"},
	{"atomics", "halves", "an atomicrmw may add halves"},
	{"constant-expressions", "halves", "only literals are retyped"},
	{"halves", "intrinsics", "an intrinsic on halves becomes one on floats"},
	{"atomics", "intrinsics", "a floating-point atomicrmw may need llvm.minnum"},
	{"intrinsics", "scalarize", "expansions work on vectors of any type"},
	{"intrinsics", "arithmetic", "saturating conversions become plain ones, perhaps wide"},
	{"accesses", "scalarize", "a vector of odd lanes is loaded as an integer, then cast"},
	{"scalarize", "aggregates", "a vector that the ABI lacks is split once nothing computes on it"},
	{"scalarize", "arithmetic", "library functions take scalars"},
	{"scalarize", "addresses", "a getelementptr may be a vector"},
	{"parameters", "poison-flags", "signext and zeroext say how to widen"},
	{"arithmetic", "dead-strip", "it is the last pass that calls into libc"},
	{"data", "strings", "only bytes without pointers count as a string"},
	{"dead-strip", "data", "dead initializers may hold anything"},
}

// Run lowers m. Its result passes abi.Verify.
func Run(ctx context.Context, m *ir.Module) error { return run(ctx, m, passes) }

// Prepare does what must precede the optimizer, which would otherwise guess at the meaning of mismatched calls,
// merge calls of pnacl_has_feature, inline a frame away from its canary, and take it that no exception passes through C.
func Prepare(ctx context.Context, m *ir.Module) error { return run(ctx, m, preparation) }

var preparation = []pass.Pass[*program]{
	newPass("address-sanitizer", fitAddressSanitizer), // on its calls as LLVM wrote them
	newPass("features", lowerFeatures),
	newPass("calls", adaptCalls),
	newPass("scans", findStackScans),   // before inlining and dead stores blur the signs
	newPass("musttail", lowerMustTail), // so that the optimizer can inline the steps
	newPass("dispatchers", spareDispatchers),
	newPass("protected-frames", keepProtectedFrames),
	newPass("handlers", findHandlers),
	newPass("strip-nounwind", stripNoUnwind),
}

// Passes lists the names of the passes of Prepare and Run.
func Passes() []string { return pass.Names(slices.Concat(preparation, passes)) }

func run(ctx context.Context, m *ir.Module, pipeline []pass.Pass[*program]) error {
	if err := m.Load(); err != nil {
		return err
	}
	return pass.Run(ctx, newProgram(m), pipeline)
}
