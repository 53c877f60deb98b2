package irimport

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// An operand is one of those that an asm expression lists after its colons.
type operand struct {
	output bool
	codes  string   // as in "r" or "imr"
	arg    int      // its index among the call's arguments, or -1 for an output that the call returns
	input  int      // for an output, the index of the argument that it starts as, or -1
	tied   bool     // it is the input that an output starts as
	typ    *ir.Type // of the C value
	// indirect says that the argument is the address of the C value.
	indirect bool
}

// inMemory reports whether the body sees the operand as an address.
func (o operand) inMemory() bool { return o.indirect && (!o.output || !strings.Contains(o.codes, "r")) }

// operandsOf matches an asm call's constraints with its arguments and results.
func operandsOf(call *ir.Value) (operands []operand) {
	args, results, nextArg := call.CallArgs(), resultTypes(call.Type), 0
	for constraint := range strings.SplitSeq(call.Args[0].Extra.Asm.Constraints, ",") {
		if constraint == "" || constraint[0] == '~' {
			continue
		}
		o := operand{output: constraint[0] == '=', indirect: strings.Contains(constraint, "*"), arg: -1, input: -1}
		o.codes, _, _ = strings.Cut(strings.TrimLeft(constraint, "=*&%"), "|")
		switch {
		case o.output && !o.indirect && len(results) > 0:
			o.typ, results = results[0], results[1:]
		case o.output && !o.indirect, nextArg == len(args):
			fail("its constraints do not match its operands")
		default:
			o.arg, o.typ = nextArg, args[nextArg].Type
			if element := call.Attrs.OfParam(nextArg).Get(ir.AttrElementType); element != nil {
				o.typ = element.Type
			}
			nextArg++
		}
		if tied, err := strconv.Atoi(o.codes); err == nil && tied >= 0 && tied < len(operands) {
			operands[tied].input, o.tied = o.arg, true
		}
		operands = append(operands, o)
	}
	if len(results) > 0 {
		fail("its constraints do not match its results")
	}
	return operands
}

func resultTypes(t *ir.Type) []*ir.Type {
	switch t.Kind {
	case ir.VoidKind:
		return nil
	case ir.StructKind:
		return t.Fields
	}
	return []*ir.Type{t}
}

// deliver stores the outputs that go through memory, and gathers the others in a value of the call's type.
// outputs has a value, or nil, for each operand.
func deliver(b *ir.Builder, t *ir.Type, operands []operand, outputs, args []*ir.Value) *ir.Value {
	var results []*ir.Value
	for i, o := range operands {
		switch {
		case !o.output:
		case o.indirect && outputs[i] != nil:
			b.Store(outputs[i], args[o.arg], 1)
		case !o.indirect && outputs[i] != nil:
			results = append(results, outputs[i])
		case !o.indirect:
			results = append(results, ir.Zero(o.typ))
		}
	}
	if t.Kind != ir.StructKind {
		return append(results, nil)[0]
	}
	gathered := ir.Zero(t)
	for i, r := range results {
		gathered = b.InsertValue(gathered, r, uint64(i))
	}
	return gathered
}

// convert gives an input the type of the output that it is tied to. C allows the two to differ.
func convert(b *ir.Builder, v *ir.Value, to *ir.Type) *ir.Value {
	if v.Type == to {
		return v
	}
	if v.Type.Width() == 0 || to.Width() == 0 {
		fail("an input of type %v cannot be tied to an output of type %v", v.Type, to)
	}
	toInteger, fromInteger := ir.OpBitcast, ir.OpBitcast
	if v.Type == ir.Ptr {
		toInteger = ir.OpPtrToInt
	}
	if to == ir.Ptr {
		fromInteger = ir.OpIntToPtr
	}
	bits := b.Cast(toInteger, v, ir.Int(int(v.Type.Width())))
	return b.Cast(fromInteger, b.Resize(ir.OpZExt, bits, ir.Int(int(to.Width()))), to)
}

func isAsm(v *ir.Value) bool { return v.Op.IsCall() && v.Args[0].Op == ir.OpAsm }

func hasAsm(f *ir.Global) bool {
	return slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, isAsm) })
}

func clobbersMemory(call *ir.Value) bool {
	return strings.Contains(call.Args[0].Extra.Asm.Constraints, "~{memory}")
}
