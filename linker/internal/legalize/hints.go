package legalize

import (
	"regexp"
	"strings"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// dropHints removes the intrinsics that only inform the optimizer or ask what it knows, and all operand bundles.
// It also makes a call of each invoke of an intrinsic or of setjmp, none of which throws.
func dropHints(p *program) {
	for f := range p.EachFunction() {
		rewriteFunction(f, isBuiltinInvoke, func(b *ir.Builder, v *ir.Value) *ir.Value {
			next := v.Targets[0]
			v.Op, v.Targets = ir.OpCall, nil
			b.Keep(v)
			b.Jump(next)
			return nil
		})
		f.Prune()
		for v := range f.Instructions() {
			if v.Op.IsCall() && v.Extra != nil {
				v.Args, v.Extra = v.Args[:1+len(v.CallArgs())], nil
			}
		}
		rewriteFunction(f, func(v *ir.Value) bool { return hints[calledIntrinsic(v)] != nil }, func(_ *ir.Builder, v *ir.Value) *ir.Value {
			return hints[calledIntrinsic(v)](v)
		})
	}
}

func isBuiltinInvoke(v *ir.Value) bool {
	return v.Op == ir.OpInvoke && (calledIntrinsic(v) != "" || isSetjmp(v))
}

var hints = map[string]func(call *ir.Value) *ir.Value{
	"assume":                          zeroResult,
	"clear_cache":                     zeroResult,
	"codeview.annotation":             zeroResult,
	"donothing":                       zeroResult,
	saveRegisters:                     zeroResult,
	"experimental.noalias.scope.decl": zeroResult,
	"fake.use":                        zeroResult,
	"get.dynamic.area.offset":         zeroResult,
	"invariant.end":                   zeroResult,
	"invariant.start":                 zeroResult,
	"is.constant":                     zeroResult,
	"lifetime.end":                    zeroResult,
	"lifetime.start":                  zeroResult,
	"prefetch":                        zeroResult,
	"pseudoprobe":                     zeroResult,
	"readcyclecounter":                zeroResult,
	"readsteadycounter":               zeroResult,
	"returnaddress":                   zeroResult,
	"sideeffect":                      zeroResult,
	"va_end":                          zeroResult,
	"var.annotation":                  zeroResult,

	"annotation":              firstArgument,
	"arithmetic.fence":        firstArgument,
	"expect":                  firstArgument,
	"expect.with.probability": firstArgument,
	"launder.invariant.group": firstArgument,
	"ptr.annotation":          firstArgument,
	"ssa.copy":                firstArgument,
	"strip.invariant.group":   firstArgument,
	"threadlocal.address":     firstArgument,

	"allow.runtime.check": oneResult,
	"allow.ubsan.check":   oneResult,
	"get.rounding":        oneResult, // to nearest
	"public.type.test":    oneResult,

	"objectsize": func(call *ir.Value) *ir.Value {
		if atMost := call.Args[2].IsZero(); atMost {
			return ir.Const(call.Type, -1)
		}
		return ir.Zero(call.Type)
	},
}

func zeroResult(call *ir.Value) *ir.Value    { return zeroOrNothing(call.Type) }
func oneResult(call *ir.Value) *ir.Value     { return ir.Const(call.Type, 1) }
func firstArgument(call *ir.Value) *ir.Value { return call.Args[1] }

// calledIntrinsic is the intrinsicName of what v calls, or "".
func calledIntrinsic(v *ir.Value) string { return intrinsicName(v.CalleeName()) }

// intrinsicName turns "llvm.memcpy.p0.p0.i32" into "memcpy", and a name that is not LLVM's into "".
func intrinsicName(symbol string) string {
	name, found := strings.CutPrefix(symbol, "llvm.")
	if !found {
		return ""
	}
	known, found := intrinsicNames.Load(name)
	if !found {
		known, _ = intrinsicNames.LoadOrStore(name, typeSuffixes.ReplaceAllString(name, ""))
	}
	return known.(string)
}

var (
	typeSuffixes   = regexp.MustCompile(`(\.(v\d+)?[ifp]\d+)+$`)
	scalarSuffixes = regexp.MustCompile(`\.v\d+`)
	intrinsicNames sync.Map // several passes ask about every call
)
