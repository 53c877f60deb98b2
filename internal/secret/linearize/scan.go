package linearize

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A scan goes over the aligned words of a window, and keeps or changes the one that is wanted. An access that is wider
// than a word, or may straddle two, takes a scan for each word that it may touch.

func (r *repairer) planScan(l taint.Leak) *taint.Hazard {
	v := l.At
	where := r.reachOf(v)
	if where == nil {
		return unboundedAddress
	}
	s := &scan{reach: where, access: v, size: int64(v.AccessType().StoreSize())}
	s.isPrivate = r.plans[l.Function()].IsPrivate[v]
	if s.tables = s.findTables(); s.tables != nil {
		r.charge(l, "a read at a secret index is computed from all %d entries of its table", len(s.tables[0].entries))
		r.replace(v, l.Why, s.lookUp)
		return nil
	}
	s.needs = min(s.size&-s.size, 4)
	if max(int64(v.Align()), where.align) < s.needs || s.size > 4 && s.needs < 4 || s.size == 3 {
		s.needs = 1
	}
	words := int64(0)
	for _, w := range where.windows {
		if w.span < 0 || words < 0 {
			words = -1
		} else if isStrided(where.stride) {
			words += w.span/where.stride + 1
		} else {
			words += w.span/4 + 1
		}
	}
	what := map[ir.Op]string{ir.OpLoad: "read", ir.OpStore: "write"}[v.Op]
	if words < 0 {
		r.charge(l, "a %s at a secret address scans memory whose size is known only at run time", what)
	} else {
		r.charge(l, "a %s at a secret address scans %d bytes", what, 4*words*int64(len(s.offsets())))
	}
	r.replace(v, l.Why, s.emit)
	return nil
}

type scan struct {
	*reach
	access    *ir.Value
	size      int64
	needs     int64 // the alignment on which it relies
	isPrivate bool
	tables    []*table
}

// straddles reports whether a piece of four bytes may lie in two words.
func (s *scan) straddles() bool { return s.needs < min(s.size, 4) }

// offsets has one byte of each word that the access may touch.
func (s *scan) offsets() (all []int64) {
	for at := int64(0); at < s.size; at += 4 {
		all = append(all, at)
	}
	if s.straddles() && s.size%4 != 1 {
		all = append(all, s.size-1)
	}
	return all
}

type ends struct{ first, last *ir.Value }

// begin finds the windows, and traps if the access would miss them: it is then outside its object, or misaligned.
func (s *scan) begin(e *emitter) (address *ir.Value, windows []ends) {
	for _, w := range s.windows {
		first, last := w.ends(e)
		windows = append(windows, ends{first, last})
	}
	return e.secretly(func() *ir.Value {
		address := e.number(s.access.Args[s.access.PointerIndex()])
		if s.align < s.needs {
			e.trapIf(e.Compare(ir.NE, e.BinaryConst(ir.OpAnd, address, s.needs-1), ir.Const32(0)), abi.TrapMemory)
		}
		if !s.isProven {
			misses := always
			for _, w := range windows {
				beyond := e.Binary(ir.OpOr, e.Binary(ir.OpSub, address, w.first), e.Binary(ir.OpSub, w.last, address))
				misses = e.Binary(ir.OpAnd, misses, e.Compare(ir.SLT, beyond, ir.Const32(0)))
			}
			e.trapIf(misses, abi.TrapMemory)
		}
		return address
	}), windows
}

func (s *scan) emit(e *emitter) *ir.Value {
	address, windows := s.begin(e)
	t := s.access.AccessType()
	whole := ir.Int(int(8 * s.size))
	return e.secretly(func() *ir.Value {
		// each scans all windows for the word that holds the byte at an offset.
		each := func(offset int64, change ...*ir.Value) *ir.Value {
			word, found := func(v *ir.Value) *ir.Value { return e.BinaryConst(ir.OpAnd, e.plus(v, offset), -4) }, ir.Const32(0)
			for i, w := range windows {
				kind := scanner{writes: change != nil, isStrided: isStrided(s.stride), isMapped: s.windows[i].isMapped}
				kind.isAtomic = kind.writes && e.hasAtomics && (e.sharesMemory || s.access.Flags&ir.Volatile != 0) && (!s.isPrivate || !kind.isMapped)
				step, counts := int64(4), ir.Const32(0)
				if kind.isStrided {
					step = s.stride
				}
				if !kind.isMapped {
					counts = e.Cast(ir.OpZExt, e.counts(), ir.I32)
				}
				first := word(w.first)
				args := append([]*ir.Value{first, e.Binary(ir.OpSub, word(w.last), first), ir.Const32(step), word(address)}, change...)
				if !kind.isMapped {
					args = append(args, counts)
				}
				if made := e.Call(kind.function(e), args...); !kind.writes {
					found = e.Binary(ir.OpOr, found, made)
				}
			}
			return found
		}
		up, down := func(v *ir.Value) *ir.Value { return v }, func(v *ir.Value) *ir.Value { return v }
		var rest *ir.Value // 31 less the shift: with one more bit, it moves what passes into the next word
		if s.needs < 4 {
			shift := e.BinaryConst(ir.OpShl, e.BinaryConst(ir.OpAnd, address, 3), 3)
			up = func(v *ir.Value) *ir.Value { return e.Binary(ir.OpShl, v, shift) }
			down = func(v *ir.Value) *ir.Value { return e.Binary(ir.OpLShr, v, shift) }
			rest = e.BinaryConst(ir.OpXor, shift, 31)
		}
		offsets := s.offsets()
		if s.access.Op == ir.OpLoad {
			words, value := make([]*ir.Value, len(offsets)), ir.Zero(whole)
			for i, at := range offsets {
				words[i] = each(at)
			}
			for i := 0; int64(4*i) < s.size; i++ {
				piece := down(words[i])
				if s.straddles() && i+1 < len(words) {
					piece = e.Binary(ir.OpOr, piece, e.Binary(ir.OpShl, e.BinaryConst(ir.OpShl, words[i+1], 1), rest))
				}
				value = e.Binary(ir.OpOr, value, e.BinaryConst(ir.OpShl, e.Resize(ir.OpZExt, piece, whole), int64(32*i)))
			}
			return asType(e.Builder, value, t)
		}
		value, counts := asType(e.Builder, s.access.Args[0], whole), e.Cast(ir.OpSExt, e.counts(), ir.I32)
		spilled := [2]*ir.Value{ir.Const32(0), ir.Const32(0)}
		for i, at := range offsets {
			change := spilled // the bits, and the mask of those that are written
			if left := s.size - int64(4*i); left > 0 {
				piece := e.Resize(ir.OpZExt, e.BinaryConst(ir.OpLShr, value, 8*at), ir.I32)
				for j, own := range [2]*ir.Value{piece, e.BinaryConst(ir.OpAnd, counts, 1<<(8*min(left, 4))-1)} {
					if change[j] = e.Binary(ir.OpOr, up(own), change[j]); s.straddles() {
						spilled[j] = e.Binary(ir.OpLShr, e.BinaryConst(ir.OpLShr, own, 1), rest)
					}
				}
			}
			each(at, change[:]...)
		}
		return nil
	})
}

// scanner is a kind of helper. Each takes the address of the first word, the distance to the last, which is negative if
// there is none, the step, and the address of the wanted word. One that writes also takes the bits and their mask.
// One that tests pages takes, last, whether it counts.
type scanner struct{ writes, isAtomic, isStrided, isMapped bool }

func (k scanner) function(e *emitter) *ir.Global {
	name, result, params := "scan.load", ir.I32, "ppps"
	if k.writes {
		name, result, params = "scan.store", ir.Void, "pppsss"
	}
	if k.isAtomic {
		name += ".atomic"
	}
	if k.isStrided {
		name += ".strided"
	}
	if !k.isMapped {
		return e.helper(fmt.Sprint(name, ".paged"), result, params+"s", k.byPages)
	}
	return e.helper(name, result, params, k.overWords)
}
