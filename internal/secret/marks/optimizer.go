package marks

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// OptimizerFlags keep LLVM from copying public work into the sides of a secret branch, or merging it from there.
// Either would leave a public value that a secret seems to choose.
var OptimizerFlags = append(slices.Clip(LinkFlags), "-vectorize-loops=false", "-interleave-loops=false")

// LinkFlags are those for the link, which knows the loops that must stay scalar.
var LinkFlags = []string{
	"-enable-pre=false", "-enable-gvn-memdep=false", "-jump-threading-threshold=0", "-sink-common-insts=false", "-vectorize-slp=false",
}

// Prepare readies an unoptimized file that has secrets for the optimizer.
func Prepare(m *ir.Module) {
	markReads(m)
	symbols := m.Symbols()
	for _, f := range m.Functions() {
		if slices.ContainsFunc(slices.Collect(f.Instructions()), IsScoped) {
			keepCalls(symbols, f)
		}
		// A switch must not become a table, since a secret would then choose an address.
		f.Attrs = f.Attrs.WithFunc(append(slices.Clip(f.Attrs.OfFunc()), ir.StringAttr("no-jump-tables", "true")))
		// What is reported must not depend on which branches the optimizer happens to flatten.
		f.Prune()
		s, isLoopTest := cfg.Of(f), map[*ir.Value]bool{}
		for _, l := range s.Loops {
			for _, b := range append(l.Latches, l.Header) {
				isLoopTest[b.Terminator()] = slices.ContainsFunc(b.Succs(), func(to *ir.Block) bool { return !s.Contains(l, to) })
			}
		}
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			isWritten := OwnPos(v).Line != 0 // clang has branches of its own, after the end of a scope
			if (cfg.IsBranch(v) || v.Op == ir.OpSelect) && isWritten && !isLoopTest[v] && v.Args[0].IsLocal() && abi.CanCarry(v.Args[0].Type) {
				Mark(symbols, b, v.Args[0], abi.MarkCondition)
			}
			return v
		})
	}
}

// BeforeOpt readies a linked program for the optimizer.
func BeforeOpt(m *ir.Module, linearizing bool) {
	if !Present(m) {
		Drop(m, func(abi.Mark) bool { return true })
		return
	}
	if linearizing {
		Drop(m, IsCondition)
	}
	markReads(m) // again, for the files that did not see the annotation
	for _, f := range m.Globals {
		for v := range f.Instructions() {
			if kind, ok := Of(v); ok && kind == abi.MarkPublic { // pnacl_declassify does not cover later stores
				v.Args[2] = ir.Const32(int64(abi.MarkPublic | abi.MarkMemory))
			}
		}
		switch {
		case abi.IsMark(f.Name):
			f.Attrs = abi.OpaqueCall
		case f.Kind == ir.Function && (mustStayCall(f.Name) || linearizing && IsFailure(f.Name)):
			if linearizing && IsAllocator(f.Name) && !f.IsDeclaration() { // a scan needs the size, even if it is always the same
				f.Linkage = ir.External
			}
			hints := f.Attrs.OfFunc().Without(func(a ir.Attr) bool { return a.Kind == ir.AttrAlwaysInline || a.Kind == ir.AttrNoInline })
			f.Attrs = f.Attrs.WithFunc(append(hints, ir.Attr{Kind: ir.AttrNoInline}))
		}
	}
}

// AfterOpt drops what only held the optimizer back. It also keeps variables from sharing a place on the stack,
// where a secret one would seem to flow into the others.
func AfterOpt(m *ir.Module) {
	if !Present(m) {
		return
	}
	Drop(m, func(kind abi.Mark) bool { return kind == abi.MarkRead })
	for _, f := range m.Functions() {
		f.RemoveValues(func(v *ir.Value) bool { return strings.HasPrefix(v.CalleeName(), "llvm.lifetime.") })
		dropEntryFence(f)
	}
}

// keepCalls is for a function with a secret parameter. Its result is public, so the call must stay one, and a result
// that goes through memory must be told from what else it stores.
func keepCalls(symbols *ir.Symbols, f *ir.Global) {
	var result *ir.Value
	isStarted := false
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isStarted && v.Op != ir.OpAlloca {
			isStarted = true
			b.CompilerFence() // or a read by another pointer could move to the caller
			if f.Attrs.OfParam(0).Has(ir.AttrSRet) {
				result = Mark(symbols, b, f.Params[0], abi.MarkResult)
			}
		}
		for i, a := range v.Args {
			if result != nil && a == f.Params[0] && !v.Op.IsDebug() {
				v.Args[i] = result
			}
		}
		return v
	})
	if hints := f.Attrs.OfFunc(); !hints.Has(ir.AttrAlwaysInline) && !hints.Has(ir.AttrNoInline) {
		f.Attrs = f.Attrs.WithFunc(append(slices.Clip(hints), ir.Attr{Kind: ir.AttrNoInline}))
	}
}

// dropEntryFence takes out the fence of keepCalls.
func dropEntryFence(f *ir.Global) {
	code := f.Blocks[0].Values
	i := slices.IndexFunc(code, func(v *ir.Value) bool { return v.Op == ir.OpFence || IsScoped(v) })
	if i >= 0 && code[i].Flags&ir.SingleThread != 0 && slices.ContainsFunc(code[i:], IsScoped) {
		fence := code[i]
		f.RemoveValues(func(v *ir.Value) bool { return v == fence })
	}
}
