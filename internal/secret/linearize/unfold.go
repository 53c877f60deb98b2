package linearize

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/ranges"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// unfold spells out each leaking instruction that does several things at once, in branches, loops and plain accesses.
// The next analysis finds their leaks, which have repairs. It reports whether there was one.
func unfold(m *ir.Module, leaks []taint.Leak, plans map[*ir.Global]*plan) bool {
	rules, functions := map[*ir.Value]func(*ir.Builder, *ir.Value) *ir.Value{}, map[*ir.Global]bool{}
	for _, l := range leaks {
		switch v := l.At; {
		case marks.IsCopier(v.CalleeName()) && (l.Hazard == taint.AddressHazard || l.Hazard == taint.SizeHazard):
			rules[v] = unfoldCopy
		case v.Op == ir.OpExtractElement, v.Op == ir.OpInsertElement:
			rules[v] = unfoldLane
		case l.Hazard == taint.DivisionHazard && v.Type.Kind == ir.VectorKind:
			rules[v] = unfoldDivision
		case l.Hazard == taint.CalleeHazard && len(plans[l.Function()].Callees[v]) > 0 && !abi.IsLibrary(m): // it may lead to a host
			rules[v] = func(b *ir.Builder, v *ir.Value) *ir.Value {
				return unfoldCall(b, v, plans[l.Function()].Callees[v], m.Symbols())
			}
		default:
			continue
		}
		functions[l.Function()] = true
	}
	for _, f := range m.Functions() {
		if functions[f] {
			f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
				if rules[v] == nil {
					return v
				}
				return rules[v](b, v)
			})
		}
	}
	return len(rules) > 0
}

// unfoldCopy writes memcpy, memmove or memset as a loop.
func unfoldCopy(b *ir.Builder, call *ir.Value) *ir.Value {
	name, to, from, size := call.CalleeName(), call.Args[1], call.Args[2], call.Args[3]
	unit := min(ranges.Step(size), 4)
	t, done := ir.Int(int(8*unit)), b.NewBlock()
	loop := func(isBackward bool) {
		before, test, body := b.Block, b.NewBlock(), b.NewBlock()
		b.Jump(test)
		b.Block = test
		count := b.Phi(ir.I32)
		b.Branch(b.Compare(ir.ULT, count, size), body, done)
		b.Block = body
		next, at := b.BinaryConst(ir.OpAdd, count, unit), count
		if isBackward {
			at = b.Binary(ir.OpSub, size, next)
		}
		if name == "memset" {
			b.Store(b.BinaryConst(ir.OpMul, b.Cast(ir.OpZExt, b.Cast(ir.OpTrunc, from, ir.I8), t), 0x01010101), b.GEP(ir.I8, to, at), 1)
		} else {
			b.Store(b.Load(t, b.GEP(ir.I8, from, at), 1), b.GEP(ir.I8, to, at), 1)
		}
		count.AddIncoming(ir.Const32(0), before)
		count.AddIncoming(next, b.Jump(test).Block)
	}
	if name == "memmove" {
		down, up := b.NewBlock(), b.NewBlock()
		b.Branch(b.Compare(ir.UGT, to, from), down, up)
		b.Block = down
		loop(true)
		b.Block = up
	}
	loop(false)
	if b.Block = done; call.Type == ir.Void {
		return nil
	}
	return to
}

// unfoldLane chooses a lane by selects.
func unfoldLane(b *ir.Builder, v *ir.Value) *ir.Value {
	vector, index := v.Args[0], v.Args[len(v.Args)-1]
	if index.Type.Bits < 32 {
		index = b.Cast(ir.OpZExt, index, ir.I32)
	}
	index = b.BinaryConst(ir.OpURem, index, int64(vector.Type.Len))
	made := ir.Zero(v.Type)
	for lane := range vector.Type.Len {
		isMeant, old := b.Compare(ir.EQ, index, ir.ConstBits(index.Type, lane)), b.ExtractElement(vector, lane)
		if v.Op == ir.OpExtractElement {
			made = b.Select(isMeant, old, made)
		} else {
			made = b.InsertElement(made, b.Select(isMeant, v.Args[1], old), lane)
		}
	}
	return made
}

func unfoldDivision(b *ir.Builder, v *ir.Value) *ir.Value {
	made := ir.Zero(v.Type)
	for lane := range v.Type.Len {
		made = b.InsertElement(made, b.Binary(v.Op, b.ExtractElement(v.Args[0], lane), b.ExtractElement(v.Args[1], lane)), lane)
	}
	return made
}

// unfoldCall calls each function that the pointer may lead to, under its own condition.
func unfoldCall(b *ir.Builder, v *ir.Value, callees []*ir.Global, symbols *ir.Symbols) *ir.Value {
	return dispatch(b, v, callees, func(callee *ir.Global) *ir.Value { return callAs(b, v, callee, callee) }, func() bool {
		b.Call(trapFunction(symbols), ir.Const32(int64(abi.TrapNotAFunction)))
		b.Unreachable()
		return false
	})
}

// dispatch tests the pointer of an indirect call against each callee. otherwise emits what is done if none fits,
// and reports whether that goes on.
func dispatch(b *ir.Builder, v *ir.Value, callees []*ir.Global, call func(*ir.Global) *ir.Value, otherwise func() bool) *ir.Value {
	join, phi := b.NewBlock(), &ir.Value{Op: ir.OpPhi, Type: v.Type}
	for _, callee := range callees {
		this, next := b.NewBlock(), b.NewBlock()
		b.Branch(b.Compare(ir.EQ, v.Args[0], callee.Ref()), this, next)
		b.Block = this
		made := call(callee)
		phi.AddIncoming(made, b.Jump(join).Block)
		b.Block = next
	}
	if otherwise() {
		phi.AddIncoming(ir.Zero(v.Type), b.Jump(join).Block)
	}
	if b.Block = join; v.Type == ir.Void {
		return nil
	}
	return b.Emit(phi)
}

// callAs calls a version of the function that v reaches. more is what that version takes beyond the function's arguments.
func callAs(b *ir.Builder, v *ir.Value, function, version *ir.Global, more ...*ir.Value) *ir.Value {
	var args []*ir.Value
	for i, t := range function.Type.Fields {
		args = append(args, reinterpret(b, v.Args[1+i], t))
	}
	made := b.Call(version, append(args, more...)...)
	if v.Type == ir.Void {
		return made
	}
	return reinterpret(b, made, v.Type)
}

// reinterpret passes a value between functions whose types fit. An ignored result may be of any type.
func reinterpret(b *ir.Builder, v *ir.Value, t *ir.Type) *ir.Value {
	if !taint.Interchangeable(v.Type, t) {
		return ir.Zero(t)
	}
	return asType(b, v, t)
}

func trapFunction(symbols *ir.Symbols) *ir.Global {
	return symbols.Declare(abi.IntrinsicTrap, ir.Func(ir.Void, ir.I32))
}
