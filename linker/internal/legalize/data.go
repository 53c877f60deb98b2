package legalize

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// longestZeros is the longest run of zeros that is stored among other bytes.
const longestZeros = 64

// flattenData turns each initializer into bytes, runs of zeros and pointers.
func flattenData(p *program) {
	var total uint64
	for _, g := range p.Globals {
		if g.Init == nil {
			continue
		}
		g.Align = alignOf(g)
		if g.Align > abi.MaxAlign {
			p.refuseAlignment(g, nil, g.Align)
		}
		if total += g.Type.Size() + g.Align; total > abi.MaxDataSize {
			p.refuse(g, nil, fmt.Sprintf("with these %d bytes, the program's variables pass the limit of %d MiB", g.Type.Size(), abi.MaxDataSize>>20),
				"make the largest arrays smaller: the portable machine has 1 GiB in all")
			return
		}
		var w dataWriter
		if !w.write(g.Init, 0) {
			p.refuse(g, nil, "the initializer computes with addresses, beyond adding a constant to one", "assign the value when the program starts")
		}
		g.Init = w.finish(g.Type.Size())
		g.Type = g.Init.Type
	}
}

func (p *program) refuseAlignment(g *ir.Global, v *ir.Value, align uint64) {
	p.refuse(g, v, fmt.Sprintf("an alignment of %d is above the limit of %d", align, abi.MaxAlign), "ask for less, or use aligned_alloc")
}

// dataWriter takes values in the order of their offsets.
type dataWriter struct {
	parts []*ir.Value
	bytes []byte // not yet in parts
	end   uint64 // of bytes
}

// write reports whether v can be stored.
func (w *dataWriter) write(v *ir.Value, offset uint64) bool {
	switch {
	case v.Op == ir.OpZero, isUndefined(v):
	case v.Op == ir.OpData:
		w.put(offset, v.Extra.Data)
	case v.Op == ir.OpConst:
		w.putNumber(offset, v.Big(), v.Type.StoreSize())
	case v.Op == ir.OpAggregate && hasOddBits(v.Type):
		bits := new(big.Int)
		for _, lane := range slices.Backward(v.Args) {
			if lane = defined(lane); lane.Op != ir.OpConst {
				return false
			}
			bits.Or(bits.Lsh(bits, uint(lane.Type.Bits)), lane.Big())
		}
		w.putNumber(offset, bits, v.Type.StoreSize())
	case v.Op == ir.OpAggregate:
		for i, member := range v.Args {
			if !w.write(member, offset+memberOffset(v.Type, uint64(i))) {
				return false
			}
		}
	default:
		a, ok := evaluate(v)
		if !ok || a.base != nil && a.base.ThreadLocal != 0 {
			return false
		}
		if a.base == nil {
			return w.write(ir.Const(ir.Int(int(v.Type.Width())), a.offset), offset)
		}
		w.skipTo(offset)
		w.flush()
		w.parts, w.end = append(w.parts, ir.ConstOffset(a.base.Ref(), a.offset)), offset+ir.Ptr.Size()
	}
	return true
}

func (w *dataWriter) putNumber(offset uint64, n *big.Int, size uint64) {
	if n.Sign() != 0 {
		bytes := n.FillBytes(make([]byte, size))
		slices.Reverse(bytes)
		w.put(offset, bytes)
	}
}

func (w *dataWriter) put(offset uint64, bytes []byte) {
	w.skipTo(offset)
	w.bytes, w.end = append(w.bytes, bytes...), offset+uint64(len(bytes))
}

func (w *dataWriter) skipTo(offset uint64) {
	if gap := offset - w.end; gap <= longestZeros {
		w.bytes = append(w.bytes, make([]byte, gap)...)
	} else {
		w.flush()
		w.parts = append(w.parts, ir.Zero(ir.Array(gap, ir.I8)))
	}
	w.end = offset
}

func (w *dataWriter) flush() {
	if len(w.bytes) == 0 {
		return
	}
	part := ir.Bytes(w.bytes)
	if part.IsZero() {
		part = ir.Zero(part.Type)
	}
	w.parts, w.bytes = append(w.parts, part), nil
}

func (w *dataWriter) finish(size uint64) *ir.Value {
	w.skipTo(size)
	w.flush()
	switch whole := packed(w.parts); {
	case whole.IsZero():
		return ir.Zero(ir.Array(size, ir.I8))
	case len(w.parts) == 1 && w.parts[0].Type != ir.Ptr:
		return w.parts[0]
	default:
		return whole
	}
}
