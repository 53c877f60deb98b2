// Package secret keeps secrets from steering a program's branches and addresses.
//
// The compiler puts marks where the source says \secret(). The linker follows them through the whole program, and
// reports where they show. The translator follows them again, replaces secret branches by selects (linearize.go,
// predicate.go), and turns what the code generator could still branch on into masks (expand.go, words.go, mask.go).
package secret

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// The choices of -fsecret.
const (
	Warn      = "warn"
	Error     = "error"
	Linearize = "linearize"
)

// OptimizerFlags keep LLVM from copying public work into the sides of a secret branch, or merging it from there.
// Either would leave a public value that a secret seems to choose.
var OptimizerFlags = []string{
	"-enable-pre=false", "-enable-gvn-memdep=false", "-jump-threading-threshold=0", "-sink-common-insts=false",
	"-vectorize-loops=false", "-interleave-loops=false", "-vectorize-slp=false",
}

// IsModelled reports whether the analysis knows a function by its name, which a pexe with secrets must so keep.
func IsModelled(name string) bool { return mustStayCall(name) || isOfLibrary(name) }

func mustStayCall(name string) bool {
	return slices.Contains(allocators, name) || slices.Contains(copiers, name) || slices.Contains(mappers, name)
}

// Present reports whether a program has a secret.
func Present(m *ir.Module) bool {
	if !declaresMarks(m) {
		return false
	}
	for _, f := range m.Functions() {
		for v := range f.Instructions() {
			if kind, ok := markOf(v); ok && kind.Kind() != abi.MarkPublic && kind != abi.MarkCondition && kind != abi.MarkRead && !describesPlace(v) {
				return true
			}
		}
	}
	return false
}

func isCondition(kind abi.Mark) bool { return kind == abi.MarkCondition }

// BeforeOpt readies a linked program for the optimizer.
func BeforeOpt(m *ir.Module, mode string) {
	if !Present(m) {
		dropMarks(m, func(abi.Mark) bool { return true })
		return
	}
	if mode == Linearize {
		dropMarks(m, isCondition)
	}
	markReads(m) // again, for the files that did not see the annotation
	for _, f := range m.Globals {
		for v := range f.Instructions() {
			if kind, ok := markOf(v); ok && kind == abi.MarkPublic { // pnacl_declassify does not cover later stores
				v.Args[2] = ir.Const32(int64(abi.MarkPublic | abi.MarkMemory))
			}
		}
		switch {
		case abi.IsMark(f.Name):
			f.Attrs = abi.OpaqueCall
		case f.Kind == ir.Function && mustStayCall(f.Name):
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
	dropMarks(m, func(kind abi.Mark) bool { return kind == abi.MarkRead })
	for _, f := range m.Functions() {
		f.RemoveValues(func(v *ir.Value) bool { return strings.HasPrefix(v.CalleeName(), "llvm.lifetime.") })
		dropEntryFence(f)
	}
}

// Check finds where the secrets of a finished pexe show, and records mode in it. What mode forbids, or cannot mend,
// is an error; in the mode Warn, it is returned.
func Check(pexe *ir.Module, mode string) (warnings []*diag.Error, err error) {
	defer dropMarks(pexe, isCondition)
	if !Present(pexe) {
		return nil, nil
	}
	pexe.SetNamed(abi.SecretMetadata, ir.Tuple(ir.Text(mode)))
	for _, f := range pexe.Functions() {
		f.ForwardLocals() // at -O0 a counter is in memory, where any store under a secret condition would make it secret
	}
	checked := pexe
	if mode == Warn && pexe.Find(abi.AlertsVariable) != nil { // its branches stay, so no handler need wait
		if checked, err = duplicate(pexe); err != nil {
			return nil, err
		}
	}
	if err := holdSignals(checked); err != nil {
		return nil, err
	}
	if mode == Linearize { // try it on a copy, so that the link fails and not the translation
		if checked, err = duplicate(pexe); err != nil {
			return nil, err
		}
		_, err = linearizeProgram(checked, (*analysis).leaksAtLink, false)
		return nil, err
	}
	found := reports(analyse(checked).leaksAtLink())
	if mode == Error {
		return nil, join(found)
	}
	return found, nil
}

func duplicate(m *ir.Module) (*ir.Module, error) {
	data, err := bitcode.Write(m)
	if err != nil {
		return nil, err
	}
	return bitcode.Read(data)
}

func join(found []*diag.Error) error {
	errs := make([]error, len(found))
	for i, e := range found {
		errs[i] = e
	}
	return errors.Join(errs...)
}

// stubborn keeps the leaks that the linearizer does not deal with.
func stubborn(leaks []leak) []leak {
	return slices.DeleteFunc(leaks, func(l leak) bool {
		return l.hazard == branchHazard || l.hazard == loopHazard || l.hazard == constantHazard
	})
}

// isHopeless reports whether a secret has spread through a whole library. Splitting its accesses would only
// multiply code that is refused anyway.
func isHopeless(leaks []leak) bool {
	const many = 10_000
	return len(leaks) > many && slices.ContainsFunc(leaks, func(l leak) bool { return l.hazard == outputHazard })
}

func linearizeProgram(m *ir.Module, refused func(*analysis) []leak, hasAtomics bool) (*hardener, error) {
	const mostRepairs = 6
	a := analyse(m)
	for range mostRepairs {
		leaks, plans := a.leaks(), a.plans()
		if isHopeless(leaks) {
			return nil, join(reports(stubborn(leaks)))
		}
		if !restorePublicValues(leaks, plans) && !splitAddresses(leaks, plans) {
			break
		}
		a = analyse(m)
	}
	found := reports(stubborn(refused(a)))
	h := newHardener(m, a.plans())
	h.hasAtomics, h.sharesMemory = hasAtomics, a.thread != nil || a.mapsShared
	h.linearizeAll()
	for _, f := range m.Functions() {
		forgetSplits(f)
	}
	for _, e := range h.errors {
		if !slices.ContainsFunc(found, func(other *diag.Error) bool { return other.Pos == e.Pos }) {
			found = append(found, e)
		}
	}
	return h, join(inSourceOrder(found))
}

// Harden does to a verified pexe what its -fsecret asked for, and takes the marks out. In every mode, what is
// branch-free in the pexe stays so on target.
func Harden(pexe *ir.Module, target *isa.Target) error {
	defer dropMarks(pexe, func(abi.Mark) bool { return true })
	if !Present(pexe) {
		return nil
	}
	var h *hardener
	var err error
	switch mode := abi.SecretMode(pexe); mode {
	case Linearize:
		h, err = linearizeProgram(pexe, (*analysis).leaks, !target.IntegerOnly)
	default:
		a := analyse(pexe)
		if h = newHardener(pexe, a.plans()); mode == Error {
			err = join(reports(a.leaks()))
		}
	}
	if err != nil {
		return err
	}
	for _, f := range pexe.Functions() {
		if p := h.plans[f]; p != nil && (h.touched[f] || len(p.isSecret) > 0) {
			h.lower(f, p, target)
		}
	}
	if err := ir.Check(pexe); err != nil {
		return fmt.Errorf("after hardening: %w", err)
	}
	return nil
}

// lower makes a function's work on secrets branch-free for the code generator.
func (h *hardener) lower(f *ir.Global, p *plan, target *isa.Target) {
	if h.touched[f] {
		f.RemoveDeadValues(func(v *ir.Value) bool { return v.Op.IsPure() && !v.Op.IsDivision() })
	}
	firstNew := f.NumValues
	isSecret := func(v *ir.Value) bool { return p.isSecret[v] != nil || p.made[v] || v.ID >= firstNew }
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isSecret(v) {
			return v
		}
		return expander{b, h.symbols, target.Bits == 32}.expand(v)
	})
	if target.Machine == elf.EM_RISCV {
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			if !isSecret(v) && (v.Op != ir.OpICmp || !h.touched[f]) { // the linearizer compares for a switch
				return v
			}
			return splitter{expander{b, h.symbols, target.Bits == 32}, ir.Int(target.Bits), h.opaque}.split(v)
		})
	}
	masks := map[conjunction]*ir.Value{}
	var mimic *ir.Symbols
	if target.Mimicry {
		mimic = h.symbols
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isSecret(v) {
			return v
		}
		return masker{b, h.symbols.Find(abi.Opaque), masks, mimic}.lower(v)
	})
}
