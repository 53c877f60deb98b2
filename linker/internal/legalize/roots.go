package legalize

// This file spills roots for a conservative garbage collector, to what is often called a shadow stack.
//
// The values of instructions are not in the machine's memory, so a scan of the stack would miss the pointers among
// them. In a program that scans, each value that may be a pointer and outlives a call is also stored in the frame.
//
//	%p = call @allocate()       %roots = alloca 4
//	call @collect()             %p = call @allocate()
//	load %p                     store %p, %roots
//	                            call @collect()
//	                            load %p
//
// Liveness is found for one value at a time, by walking back from its uses to its definition. That gives each root
// an interval in the function's layout, and a linear scan gives one slot to roots whose intervals are apart.

import (
	"cmp"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// scanTimes says of a call whether the stack may be scanned during it, and whether it ends the program with a leak check.
type scanTimes struct {
	during, endsProgram func(*ir.Value) bool
	// isForLeaks allows fewer stores: none of a derived value, and for a safepoint only once it is taken.
	isForLeaks bool
}

func storeRoots(p *program) {
	when, hasCollector := leakScans(p), p.NamedNodes(rootsMetadata) != nil
	if hasCollector {
		when.during, when.isForLeaks = mayScan, false
	} else if when.during == nil {
		return
	}
	for f := range p.EachFunction() {
		variables := 0
		if hasCollector {
			variables = orderVariables(f)
		}
		if roots := findRoots(f, when); len(roots) > 0 {
			storeInFrame(f, roots, variables)
		}
	}
}

// orderVariables moves the static allocas to the start, and counts them. A scan often ends at a variable of main,
// so that must lie above the others. As on a native stack, the first that is declared is the highest; above it
// are only small ones that exist for their address alone.
func orderVariables(f *ir.Global) (count int) {
	entry, uses := f.Blocks[0], f.Uses()
	var variables, markers, rest []*ir.Value
	for _, v := range entry.Values {
		switch {
		case !isStaticAlloca(v):
			rest = append(rest, v)
		case v.Args[0].Int <= 8 && !slices.ContainsFunc(uses[v.ID], is(ir.OpLoad)) && slices.ContainsFunc(uses[v.ID], func(user *ir.Value) bool {
			return user.Op != ir.OpStore || user.Args[0] == v
		}):
			markers = append(markers, v)
		default:
			variables = append(variables, v)
		}
	}
	if f.Attrs.OfFunc().Has(ir.AttrOptNone) { // else the first are those of inlined functions
		slices.Reverse(variables)
		slices.Reverse(markers)
	}
	entry.Values = slices.Concat(variables, markers, rest)
	return len(variables) + len(markers)
}

// root is a value that is live across a call. It is dead outside two positions in the function's layout.
type root struct {
	value       *ir.Value
	first, last int
	safepoints  []*ir.Value // if it outlives no other call, it is stored before these
}

// mayHoldPointer takes in integers and doubles, where interpreters keep tagged pointers.
func mayHoldPointer(v *ir.Value) bool {
	t := v.Type.Scalar()
	return v.Op != ir.OpAlloca && (t == ir.Ptr || t == ir.F64 || t.Kind == ir.IntKind && t.Bits >= 32 && t.Bits%32 == 0)
}

// mayScan reports whether the stack may be scanned during v. While a service blocks, another thread may do it.
func mayScan(v *ir.Value) bool {
	if v.Op != ir.OpCall {
		return false
	}
	callee := v.Callee()
	return callee == nil || !callee.IsDeclaration() || abi.IsService(callee.Name)
}

func findRoots(f *ir.Global, when scanTimes) (roots []root) {
	if !contains(f, when.during) {
		return nil
	}
	// scans[n] counts the calls before position n. A parameter is at position 0.
	position, scans := make([]int, f.NumValues), []int{0, 0}
	safepoints := make([][]*ir.Value, f.NumBlocks) // which are not counted there
	for v := range f.Instructions() {
		position[v.ID] = len(scans) - 1
		if scans = append(scans, scans[len(scans)-1]); when.during(v) && when.isForLeaks && isSafepoint(v) {
			safepoints[v.Block.ID] = append(safepoints[v.Block.ID], v)
		} else if when.during(v) {
			scans[len(scans)-1]++
		}
	}
	exitsHolding := heldAtExit(f, when.endsProgram, position)
	uses, preds, liveIn := f.Uses(), f.Preds(), make([]*ir.Value, f.NumBlocks)
	for _, v := range slices.AppendSeq(slices.Clone(f.Params), f.Instructions()) {
		family := []*ir.Value{v}
		if when.isForLeaks && mayLeadToBlock(v) {
			family = withDerived(v, uses)
		} else if when.isForLeaks || !mayHoldPointer(v) {
			continue
		}
		r, crosses, home := root{value: v, first: position[v.ID], last: position[v.ID]}, false, cmp.Or(v.Block, f.Blocks[0])
		var work []*ir.Block
		liveUpTo := func(block *ir.Block, end int) {
			start := position[block.Values[0].ID]
			if block == home {
				start = position[v.ID] + 1
			} else if liveIn[block.ID] != v {
				liveIn[block.ID], work = v, append(work, preds[block.ID]...)
			}
			r.first, r.last, crosses = min(r.first, start), max(r.last, end), crosses || scans[end] > scans[start]
			for _, call := range safepoints[block.ID] {
				if at := position[call.ID]; start <= at && at < end {
					r.safepoints = append(r.safepoints, call)
				}
			}
		}
		for _, member := range family {
			for _, user := range uses[member.ID] {
				switch {
				case user.Op == ir.OpPhi:
					for i, a := range user.Args {
						if a == member {
							work = append(work, user.Targets[i])
						}
					}
				case when.during(user) && abi.IsService(user.CalleeName()): // it has no frame to keep its arguments in
					liveUpTo(user.Block, position[user.ID]+1)
				default:
					liveUpTo(user.Block, position[user.ID])
				}
			}
		}
		for _, exit := range exitsHolding(v) {
			liveUpTo(exit.Block, position[exit.ID]+1)
		}
		for len(work) > 0 {
			block := work[len(work)-1]
			work = work[:len(work)-1]
			liveUpTo(block, position[block.Terminator().ID])
		}
		if crosses {
			r.safepoints = nil
		}
		if crosses || r.safepoints != nil {
			roots = append(roots, r)
		}
	}
	return roots
}

// shareRootSlots gives one offset to roots that are never live together.
func shareRootSlots(roots []root) (offsets map[*ir.Value]int64, area layout) {
	byEnd := slices.SortedStableFunc(slices.Values(roots), func(a, b root) int { return cmp.Compare(a.last, b.last) })
	slices.SortStableFunc(roots, func(a, b root) int { return cmp.Compare(a.first, b.first) })
	offsets = map[*ir.Value]int64{}
	free := map[uint64][]int64{} // by size
	for _, r := range roots {
		for ; byEnd[0].last < r.first; byEnd = byEnd[1:] {
			ended := byEnd[0].value
			free[ended.Type.Size()] = append(free[ended.Type.Size()], offsets[ended])
		}
		size := r.value.Type.Size()
		if n := len(free[size]); n > 0 {
			offsets[r.value], free[size] = free[size][n-1], free[size][:n-1]
		} else {
			offsets[r.value] = int64(area.place(size, min(size&-size, 8)))
		}
	}
	return offsets, area
}

// storeInFrame stores each root where it is defined. A scan may start or end at any variable of the frame,
// so a frame that has some gets one copy below them and one above.
func storeInFrame(f *ir.Global, roots []root, variables int) {
	offsets, area := shareRootSlots(roots)
	entry := f.Blocks[0]
	var copies []*ir.Value
	for _, at := range slices.Compact([]int{variables, 0}) {
		slots := &ir.Value{Op: ir.OpAlloca, Type: ir.Ptr, Elem: ir.I8, Args: []*ir.Value{allocaSize(area.size)}}
		entry.Insert(at, slots.SetAlign(area.align))
		copies = append(copies, slots)
	}
	before, isLate := map[*ir.Value][]*ir.Value{}, map[*ir.Value]bool{}
	for _, r := range roots {
		for _, call := range r.safepoints {
			if n := len(before[call]); n == 0 || before[call][n-1] != r.value {
				before[call], isLate[r.value] = append(before[call], r.value), true
			}
		}
	}
	for _, block := range f.Blocks {
		values, waiting := block.Values, []*ir.Value(nil)
		if block == entry {
			waiting = slices.Clone(f.Params)
		}
		block.Values = nil
		b := &ir.Builder{Block: block}
		for _, v := range values {
			if v.Op != ir.OpPhi && !isStaticAlloca(v) {
				waiting = append(slices.DeleteFunc(waiting, func(defined *ir.Value) bool { return isLate[defined] }), before[v]...)
				for _, defined := range waiting {
					if offset, isRoot := offsets[defined]; isRoot {
						for _, slots := range copies {
							b.Store(defined, b.Offset(slots, offset), 4)
						}
					}
				}
				waiting = waiting[:0]
			}
			b.Loc, waiting = v.Loc, append(waiting, b.Keep(v))
		}
	}
}
