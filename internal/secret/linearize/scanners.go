package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// The bodies of the helpers that scan. Work on vectors is not noted as secret: it is written with masks already,
// and would be taken apart into lanes.

var fourWords = ir.Vector(4, ir.I32)

func (e *emitter) hasVectors() bool {
	needs, ok := e.target.Features["simd128"]
	return ok && needs == ""
}

func wordVector(a, b, c, d int64) *ir.Value {
	return ir.Aggregate(fourWords, ir.Const32(a), ir.Const32(b), ir.Const32(c), ir.Const32(d))
}

func (e *emitter) shuffle(x, y *ir.Value, lanes ...int64) *ir.Value {
	mask := make([]*ir.Value, len(lanes))
	for i, lane := range lanes {
		mask[i] = ir.Const32(lane)
	}
	n := uint64(len(lanes))
	return e.Op(ir.OpShuffle, ir.Vector(n, x.Type.Elem), x, y, ir.Aggregate(ir.Vector(n, ir.I32), mask...))
}

func (e *emitter) splat(t *ir.Type, v *ir.Value) *ir.Value {
	return e.shuffle(e.InsertElement(ir.Zero(t), v, 0), ir.Zero(t), make([]int64, t.Len)...)
}

// across combines the four lanes of a vector.
func (e *emitter) across(op ir.Op, v *ir.Value) *ir.Value {
	v = e.Binary(op, v, e.shuffle(v, v, 2, 3, 2, 3))
	return e.ExtractElement(e.Binary(op, v, e.shuffle(v, v, 1, 1, 1, 1)), 0)
}

func (e *emitter) equalLanes(x, y *ir.Value) *ir.Value {
	return e.Cast(ir.OpSExt, e.Compare(ir.EQ, x, y), fourWords)
}

// atMost makes the test of a loop over public addresses or offsets.
func (e *emitter) atMost(last *ir.Value) func(*ir.Value) *ir.Value {
	return func(v *ir.Value) *ir.Value { return e.Compare(ir.SLE, v, last) }
}

// overWords scans memory that is mapped, so its addresses are positive.
func (k scanner) overWords(e *emitter, params []*ir.Value) {
	at, last, step, wanted := params[0], e.Binary(ir.OpAdd, params[0], params[1]), params[2], params[3]
	found := ir.Const32(0)
	switch {
	case !e.hasVectors() || k.isStrided || k.isAtomic:
	case k.writes:
		at = e.storeVectors(at, last, wanted, params[4], params[5])
	default:
		at, found = e.loadVectors(at, last, wanted)
	}
	found = e.repeat([]*ir.Value{at, found}, e.atMost(last), func(now []*ir.Value) []*ir.Value {
		place := e.Cast(ir.OpIntToPtr, now[0], ir.Ptr)
		return []*ir.Value{e.Binary(ir.OpAdd, now[0], step), e.secretly(func() *ir.Value {
			old, isWanted := e.Load(ir.I32, place, 4), e.Compare(ir.EQ, now[0], wanted)
			if !k.writes {
				return e.Select(isWanted, old, now[1])
			}
			flips := e.Select(isWanted, e.Binary(ir.OpAnd, e.Binary(ir.OpXor, old, params[4]), params[5]), ir.Const32(0))
			if k.isAtomic {
				e.Emit(&ir.Value{Op: ir.OpAtomicRMW, Int: ir.RMWXor, Order: ir.Monotonic, Type: ir.I32, Args: []*ir.Value{place, flips}}).SetAlign(4)
			} else {
				e.Store(e.Binary(ir.OpXor, old, flips), place, 4)
			}
			return now[1]
		})}
	})[1]
	if k.writes {
		found = nil
	}
	e.Return(found)
}

// loadVectors keeps the line of 64 bytes that holds the wanted word, and then picks from that.
func (e *emitter) loadVectors(first, last, wanted *ir.Value) (next, found *ir.Value) {
	const line, vectors = 64, 4
	offset := e.splat(fourWords, e.Binary(ir.OpSub, wanted, first))
	start := append([]*ir.Value{first, e.BinaryConst(ir.OpAnd, offset, -line)}, slices.Repeat([]*ir.Value{ir.Zero(fourWords)}, vectors)...)
	end := e.repeat(start, e.atMost(e.plus(last, 4-line)), func(now []*ir.Value) []*ir.Value {
		isWanted, place := e.equalLanes(now[1], ir.Zero(fourWords)), e.Cast(ir.OpIntToPtr, now[0], ir.Ptr)
		next := []*ir.Value{e.plus(now[0], line), e.plus(now[1], -line)}
		for i, kept := range now[2:] {
			next = append(next, e.Binary(ir.OpOr, kept, e.Binary(ir.OpAnd, e.Load(fourWords, e.Offset(place, int64(16*i)), 4), isWanted)))
		}
		return next
	})
	inLine, all := e.BinaryConst(ir.OpAnd, offset, line-1), ir.Zero(fourWords)
	for i, kept := range end[2:] {
		at := int64(16 * i)
		all = e.Binary(ir.OpOr, all, e.Binary(ir.OpAnd, kept, e.equalLanes(inLine, wordVector(at, at+4, at+8, at+12))))
	}
	return end[0], e.across(ir.OpOr, all)
}

func (e *emitter) storeVectors(first, last, wanted, bits, mask *ir.Value) (next *ir.Value) {
	bits, mask = e.splat(fourWords, bits), e.splat(fourWords, mask)
	ahead := e.Binary(ir.OpSub, e.splat(fourWords, e.Binary(ir.OpSub, wanted, first)), wordVector(0, 4, 8, 12))
	return e.repeat([]*ir.Value{first, ahead}, e.atMost(e.plus(last, -12)), func(now []*ir.Value) []*ir.Value {
		place := e.Cast(ir.OpIntToPtr, now[0], ir.Ptr)
		old, written := e.Load(fourWords, place, 4), e.Binary(ir.OpAnd, mask, e.equalLanes(now[1], ir.Zero(fourWords)))
		e.Store(e.Binary(ir.OpXor, old, e.Binary(ir.OpAnd, e.Binary(ir.OpXor, old, bits), written)), place, 4)
		return []*ir.Value{e.plus(now[0], 16), e.plus(now[1], -16)}
	})[0]
}

// byPages scans the part of a window that lies in each page, if the page allows it. If it does not and the wanted word
// is there, the access traps as it would have.
func (k scanner) byPages(e *emitter, params []*ir.Value) {
	first, span, step, wanted, counts := params[0], params[1], params[2], params[3], params[len(params)-1]
	need := int64(nexe.PageRead)
	if k.isMapped = true; k.writes {
		need = nexe.PageWrite
	}
	inner := k.function(e)
	found := e.repeat([]*ir.Value{ir.Const32(0), ir.Const32(0)}, e.atMost(span), func(now []*ir.Value) []*ir.Value {
		at := e.Binary(ir.OpAdd, first, now[0])
		toEdge := e.BinaryConst(ir.OpAnd, e.BinaryConst(ir.OpXor, at, -1), 1<<nexe.PageBits-4)
		length := e.extreme(ir.SLT, toEdge, e.Binary(ir.OpSub, span, now[0]))
		next := e.Binary(ir.OpAdd, e.Binary(ir.OpAdd, now[0], length), step)
		if k.isStrided {
			next = e.Binary(ir.OpSub, next, e.Binary(ir.OpURem, length, step))
		}
		rights := e.BinaryConst(ir.OpAnd, e.Call(e.pageRights, e.Cast(ir.OpIntToPtr, at, ir.Ptr)), need)
		usual, rare, join := e.NewBlock(), e.NewBlock(), e.NewBlock()
		e.BranchRarely(e.Compare(ir.EQ, rights, ir.Const32(0)), rare, usual)

		e.Block = rare
		isHere := e.Compare(ir.ULE, e.Binary(ir.OpSub, wanted, at), length)
		e.trapIf(e.Binary(ir.OpAnd, isHere, e.Compare(ir.NE, counts, ir.Const32(0))), abi.TrapMemory)
		e.Jump(join)

		e.Block = usual
		found := e.secretly(func() *ir.Value {
			made := e.Call(inner, append([]*ir.Value{at, length}, params[2:len(params)-1]...)...)
			if k.writes {
				return now[1]
			}
			return e.Binary(ir.OpOr, now[1], made)
		})
		e.Jump(join)

		e.Block = join
		phi := e.secretly(func() *ir.Value { return e.Phi(ir.I32) })
		phi.AddIncoming(now[1], rare)
		phi.AddIncoming(found, usual)
		return []*ir.Value{next, phi}
	})[1]
	if k.writes {
		found = nil
	}
	e.Return(found)
}
