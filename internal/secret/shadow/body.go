package shadow

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// body is a function while it is instrumented.
type body struct {
	*Program
	*ir.Builder
	function *ir.Global
	uses     [][]*ir.Value
	shadows  map[*ir.Value]*ir.Value
	isExit   map[*ir.Value]bool // the branches that may leave a loop
	level    *ir.Value          // how many calls lead here
	isGiven  *ir.Value          // in a function with a secret parameter: whether the caller has passed a secret of its own
	isExempt bool
	isChosen bool
}

func (p *Program) instrument(f *ir.Global) {
	b := &body{Program: p, function: f, uses: f.Uses(), shadows: map[*ir.Value]*ir.Value{}, isExit: map[*ir.Value]bool{}, isExempt: marks.IsExempt(f)}
	b.isChosen = slices.Contains(p.Chosen, f)
	loops, hasScope := f.Loops(), false
	var phis []*ir.Value
	for v := range f.Instructions() {
		l := loops.LoopOf[v.Block.ID]
		b.isExit[v] = v.Op.IsTerminator() && l != nil && slices.ContainsFunc(v.Targets, func(to *ir.Block) bool { return !loops.Contains(l, to) })
		hasScope = hasScope || marks.IsScoped(v)
	}
	f.Rewrite(func(builder *ir.Builder, v *ir.Value) *ir.Value {
		if b.Builder = builder; b.level == nil {
			b.enter(hasScope)
		}
		switch {
		case v.Op.IsDebug(), v.Op == ir.OpFence:
		case v.Op == ir.OpPhi:
			phis, b.shadows[v] = append(phis, v), b.Phi(typeOf(v.Type))
		case v.Op.IsTerminator():
			b.terminator(v)
		case v.Op == ir.OpCall:
			b.call(v)
			return nil
		case v.PointerIndex() >= 0:
			b.access(v)
			return nil
		case v.Op == ir.OpAlloca:
			b.check(v, leak.SizeHazard, v.Args...)
			b.shadows[v] = ir.Const32(int64(p.tags[v] & writesSecret))
		default:
			b.checkArithmetic(v)
			b.shadows[v] = b.propagate(v)
		}
		return v
	})
	for _, phi := range phis {
		for i, from := range phi.Targets {
			b.shadows[phi].AddIncoming(b.of(phi.Args[i]), from)
		}
	}
	f.RemoveDeadValues(func(v *ir.Value) bool { return v.Op.IsPure() && int(v.ID) >= len(b.uses) })
}

// slots calls visit with the place of the shadow of each argument or parameter.
func (b *body) slots(values []*ir.Value, visit func(v, slot *ir.Value)) {
	at := uint64(0)
	for _, v := range values {
		visit(v, b.Offset(b.arguments.Ref(), int64(at)))
		at += ir.AlignUp(typeOf(v.Type).StoreSize(), 4)
	}
	b.argumentsSize = max(b.argumentsSize, at)
}

// A vector of bits, or an integer of odd width, cannot be stored as it is.
func storable(t *ir.Type) *ir.Type {
	if t.Scalar().Bits%8 == 0 {
		return t
	}
	return ir.I32
}

func (b *body) put(s, slot *ir.Value) {
	if t := storable(s.Type); t != s.Type {
		s = b.smear(s, t)
	}
	b.Store(s, slot, 1)
}

func (b *body) take(t *ir.Type, slot *ir.Value) *ir.Value {
	s := b.Load(storable(typeOf(t)), slot, 1)
	if s.Type != typeOf(t) {
		return b.smear(s, t)
	}
	return s
}

func (b *body) enter(hasScope bool) {
	if b.function.Name == abi.EntryStart {
		b.Call(b.start)
	}
	b.level = b.Load(ir.I32, b.depth.Ref(), 4)
	b.slots(b.function.Params, func(p, slot *ir.Value) { b.shadows[p] = b.take(p.Type, slot) })
	if hasScope {
		b.isGiven = ir.Bool(false)
		for _, p := range b.function.Params {
			b.isGiven = b.or(b.isGiven, b.any(b.of(p)))
		}
	}
	if b.countExemption(1); b.isChosen {
		b.Store(ir.Const32(1), b.hasCalled.Ref(), 4)
	}
}

// countExemption keeps the count above 0 wherever leaks are not listed.
func (b *body) countExemption(by int64) {
	const deeperThanAnyCall = 1 << 20
	if b.isExempt {
		by *= deeperThanAnyCall
	} else {
		by = -by
	}
	if b.isExempt || b.isChosen {
		b.Store(b.BinaryConst(ir.OpAdd, b.Load(ir.I32, b.exemptions.Ref(), 4), by), b.exemptions.Ref(), 4)
	}
}

// check reports v if one of some operands is secret.
func (b *body) check(v *ir.Value, h *leak.Hazard, operands ...*ir.Value) {
	isSecret := ir.Bool(false)
	for _, a := range operands {
		isSecret = b.or(isSecret, b.any(b.bitsOf(a)))
	}
	if !isSecret.IsZero() {
		b.Call(b.report, b.Cast(ir.OpZExt, isSecret, ir.I32), b.addSite(b.function, v, h), b.level)
	}
}

func (b *body) checkArithmetic(v *ir.Value) {
	switch {
	case v.Op.IsDivision() && v.Args[1].IsConstant():
		b.check(v, leak.ConstantHazard, v.Args...)
	case v.Op.IsDivision():
		b.check(v, leak.DivisionHazard, v.Args...)
	case v.Op == ir.OpExtractElement, v.Op == ir.OpInsertElement:
		b.check(v, leak.AddressHazard, v.Args[len(v.Args)-1])
	case v.Op >= ir.OpFAdd && v.Op <= ir.OpFRem, v.Op >= ir.OpFPToUI && v.Op <= ir.OpFPExt, v.Op == ir.OpFCmp:
		b.check(v, leak.FloatHazard, v.Args...)
	}
}

func (b *body) terminator(v *ir.Value) {
	switch {
	case v.Op == ir.OpRet:
		if b.countExemption(-1); b.isChosen && b.Wiped {
			b.Call(b.scan)
		}
		if len(v.Args) == 0 {
			return
		}
		s := b.of(v.Args[0])
		if b.isGiven != nil { // the secret of a parameter ends with the call
			s = b.Select(b.isGiven, s, ir.Zero(s.Type))
		}
		b.put(s, b.result.Ref())
	case b.isExit[v]:
		b.check(v, leak.LoopHazard, v.Args[0])
	case len(v.Targets) > 1:
		b.check(v, leak.BranchHazard, v.Args[0])
	}
}

// through applies the tags of a pointer to what is read or written through it.
func (b *body) through(s, pointer *ir.Value, secretTag, publicTag int64) *ir.Value {
	tags := b.of(pointer)
	if isPublic := b.masked(tags, publicTag); !isPublic.IsZero() && !s.IsZero() {
		s = b.Select(b.any(isPublic), ir.Zero(s.Type), s)
	}
	return b.or(s, b.smear(b.masked(tags, secretTag|addressBits), s.Type))
}

func (b *body) access(v *ir.Value) {
	pointer, t := v.Args[v.PointerIndex()], typeOf(v.AccessType())
	b.check(v, leak.AddressHazard, pointer)
	b.Keep(v) // first, so that a bad address traps as it would have
	place := shadowAddress(b.Builder, pointer)
	if v.Op == ir.OpStore {
		b.Store(b.through(b.of(v.Args[0]), pointer, writesSecret, writesPublic), place, 1)
		return
	}
	loaded := b.through(b.Load(t, place, 1), pointer, readsSecret, readsPublic)
	if b.tags[marks.VariableOf(pointer)]&holdsSecretPointer != 0 && v.Type == ir.Ptr {
		loaded = b.or(loaded, ir.Const32(readsSecret))
	}
	if b.shadows[v] = loaded; v.Op == ir.OpLoad {
		return
	}
	stored := b.of(v.Args[len(v.Args)-1])
	if v.Op == ir.OpCmpXchg || v.Int != ir.RMWXchg {
		stored = b.or(stored, loaded)
	}
	b.Store(stored, place, 1)
	if v.Op == ir.OpCmpXchg || v.Int >= ir.RMWMax {
		b.check(v, leak.ExchangeHazard, v, v.Args[1])
	}
}

func (b *body) call(v *ir.Value) {
	callee := v.Callee()
	if callee != nil && callee.IsDeclaration() {
		b.builtin(v, callee.Name)
		return
	}
	b.check(v, leak.CalleeHazard, v.Args[0])
	b.slots(v.CallArgs(), func(a, slot *ir.Value) { b.put(b.of(a), slot) })
	b.Call(b.push, b.addSite(b.function, v, nil), b.level)
	if b.Keep(v); v.Type != ir.Void {
		b.shadows[v] = b.take(v.Type, b.result.Ref())
	}
}

func (b *body) builtin(v *ir.Value, name string) {
	args := v.CallArgs()
	switch mark, isMark := marks.Of(v); {
	case isMark:
		b.shadows[v] = b.mark(args[0], mark)
	case name == abi.SecretBytes:
		b.Call(b.fill, args[0], args[1], ir.Const32(-1))
	case name == abi.PublicBytes:
		b.Call(b.fill, args[0], args[1], ir.Const32(0))
	case abi.IsService(name):
		b.service(v, strings.TrimPrefix(name, "__pnacl_"))
		return
	case strings.HasPrefix(name, abi.BarrierPrefix):
		b.shadows[v] = b.of(args[0])
	case v.Type != ir.Void:
		if strings.HasPrefix(name, "llvm.sqrt.") {
			b.check(v, leak.FloatHazard, args...)
		}
		b.shadows[v] = b.intrinsic(v)
	}
	b.Keep(v)
}

// mark gives the shadow of a mark's result.
func (b *body) mark(marked *ir.Value, mark abi.Mark) *ir.Value {
	s, size := b.of(marked), mark.Size()
	tagged := func(tag int64) *ir.Value { return b.or(b.bitsOf(marked), ir.Const32(tag)) }
	if kind := mark.Kind(); kind == abi.MarkValue || kind == abi.MarkPointee || kind == abi.MarkPointerObject {
		b.Store(ir.Const32(1), b.hasMarked.Ref(), 4)
	}
	switch kind := mark.Kind(); {
	case kind == abi.MarkPublic && marked.Type == ir.Ptr:
		return ir.Const32(readsPublic)
	case kind == abi.MarkPublic:
		return ir.Zero(s.Type)
	case kind == abi.MarkValue:
		return b.smear(ir.Bool(true), marked.Type)
	case marked.Type != ir.Ptr:
	case kind == abi.MarkPointee:
		return tagged(readsSecret)
	case kind == abi.MarkResult:
		return tagged(writesPublic)
	case kind == abi.MarkField && size > 0:
		b.Call(b.fill, marked, ir.Const32(size), ir.Const32(-1))
	case kind == abi.MarkObject:
		if variable := marks.VariableOf(marked); variable.Op == ir.OpAlloca {
			b.Call(b.fill, variable, variable.Args[0], ir.Const32(-1))
		} else if variable.Op == ir.OpParam { // a struct that is passed by value, whose size is not known
			b.shadows[variable] = b.or(b.of(variable), ir.Const32(readsSecret))
		}
	}
	return s
}

// What the services write: into a buffer as many bytes as they return, or a struct of some size.
var (
	buffers = map[string]int{"read": 1, "pread": 1, "read_dir": 1, "readlink": 2}
	structs = map[string][][2]int64{
		"clock": {{1, 16}}, "cpu_times": {{0, 16}, {1, 16}}, "sleep": {{3, 16}}, "seek": {{3, 8}}, "pipe": {{0, 8}}, "terminal_size": {{1, 8}},
		"terminal_get": {{1, 36}}, "stat": {{2, 96}}, "statfs": {{2, 48}}, "signal_pending": {{0, 8}}, "signal_wait": {{2, 8}}, "interval_timer": {{2, 32}},
	}
)

func (b *body) service(v *ir.Value, name string) {
	args := v.CallArgs()
	switch name {
	case "exit": // a status is output, like the bytes of a write
		b.Call(b.finish)
	case "thread_create":
		b.Call(b.refuseThread)
	default:
		b.check(v, leak.RequestHazard, args...)
	}
	if wrapper := b.wrappers[name]; wrapper != nil {
		v.Args[0] = wrapper.Ref()
	}
	b.Keep(v)
	hasFailed := b.Compare(ir.SLT, v, ir.Const32(0))
	written := func(to, size *ir.Value) {
		b.Call(b.fill, to, b.Select(hasFailed, ir.Const32(0), size), b.smear(b.masked(b.of(to), writesSecret), ir.I32))
	}
	if i, isFilled := buffers[name]; isFilled {
		written(args[i], v)
	} else if name == "random" {
		written(args[0], args[1])
	}
	for _, place := range structs[name] {
		written(args[place[0]], ir.Const32(place[1]))
	}
}
