package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/ranges"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
)

// An access at a secret address is repaired by touching every address that it might have had. This file finds those.
// The address is split into a root pointer, other public terms, and a secret offset:
//
//	&table[secret][j]    =    table    +    4 * j    +    64 * secret
//
// The offset is bounded by its range, or by the objects to which the root may point. If there is no public root, each
// object that the access may touch is scanned.

const (
	largestScan    = 16 << 20
	mostWindows    = 64
	smallestStride = 16 // below this, it is quicker to scan every word
)

var unboundedAddress = &taint.Hazard{
	What:   "a secret decides the address of this access, and the link cannot tell how far that may reach",
	WayOut: "mask the index, as in table[i & 255]" + taint.OrDeclassify,
}

// window is a run of addresses that an access may have. Its ends are public.
type window struct {
	ends     func(*emitter) (first, last *ir.Value)
	span     int64 // from the first to the last; -1 if only the running program knows
	isMapped bool  // it lies in one variable, which allows the access
}

// reach is where an access may go.
type reach struct {
	windows  []window
	stride   int64 // between the addresses in a window
	align    int64 // that the address is sure to have
	isProven bool  // an active access cannot miss the windows

	table *ir.Global // if the only window lies in this constant,
	start int64      // at this offset
}

// address is a pointer, taken apart.
type address struct {
	root   *ir.Value // nil if there is none
	public []ranges.Term
	offset ranges.Range // of the rest
	phase  int64        // the rest is this, and a multiple of stride
	stride int64
}

func (r *repairer) takeApart(pointer *ir.Value, at *ir.Block) address {
	isSecret := func(t ranges.Term) bool { return !r.isPublic(t.Value, at) }
	isPublic := func(t ranges.Term) bool { return !isSecret(t) }
	secretPart := func(s ranges.Sum) ranges.Sum {
		return ranges.Sum{Terms: slices.DeleteFunc(slices.Clone(s.Terms), isPublic), Constant: s.Constant}
	}
	isKnown := func(v *ir.Value) bool { return v.Type != ir.Ptr && r.isPublic(v, at) }
	fine := ranges.Split(pointer, isKnown)
	// A test may have bounded a whole index, and none of its terms.
	coarse := ranges.Split(pointer, func(v *ir.Value) bool {
		return isKnown(v) || v.Type != ir.Ptr && !slices.ContainsFunc(ranges.Split(v, isKnown).Terms, isPublic)
	})
	secret := secretPart(fine)
	a := address{
		public: slices.DeleteFunc(slices.Clone(fine.Terms), isSecret), offset: r.active.OfSum(secret, at),
		phase: fine.Constant, stride: max(ranges.Stride(secret.Terms), 1),
	}
	if whole := r.active.OfSum(secretPart(coarse), at); whole.Span() < a.offset.Span() && slices.Equal(a.public, slices.DeleteFunc(coarse.Terms, isSecret)) {
		a.offset = whole
	}
	a.offset = a.offset.Signed(ir.I32)
	isPointer := func(t ranges.Term) bool { return t.Value.Type == ir.Ptr && t.Scale == 1 }
	if i := slices.IndexFunc(secret.Terms, isPointer); i >= 0 {
		return address{root: r.commonRoot(secret.Terms[i].Value, at), offset: ranges.Any, stride: 1}
	} else if i := slices.IndexFunc(a.public, isPointer); i >= 0 {
		a.root = a.public[i].Value
		a.public = slices.Delete(a.public, i, i+1)
	}
	return a
}

// commonRoot is the one public pointer from which all ways lead to a secret one, or nil.
func (r *repairer) commonRoot(pointer *ir.Value, at *ir.Block) (root *ir.Value) {
	const mostSteps = 64
	work := []*ir.Value{pointer}
	for i := 0; i < len(work); i++ { // the list grows
		var from []*ir.Value
		switch v := marks.VariableOf(work[i]); {
		case i > mostSteps:
			return nil
		case r.isPublic(v, at) && (v.Block == nil || v.Block != at && r.active.Flow(at.Func).Dom.Dominates(v.Block, at) || v.Op == ir.OpAlloca && isStatic(v)):
			if root != nil && root != v {
				return nil
			}
			root = v
		case v.Op == ir.OpPhi:
			from = v.Args
		case v.Op == ir.OpSelect:
			from = v.Args[1:]
		default:
			return nil
		}
		for _, v := range from {
			if !slices.Contains(work, v) {
				work = append(work, v)
			}
		}
	}
	return root
}

func isStatic(alloca *ir.Value) bool {
	return alloca.Args[0].Op == ir.OpConst && alloca.Block == alloca.Block.Func.Blocks[0]
}

// sizeOfVariable is the size of the variable at root, if that is one that allows the access, and else -1.
func sizeOfVariable(root *ir.Value, writes bool) int64 {
	switch {
	case root == nil:
	case root.Op == ir.OpAlloca && root.Args[0].Op == ir.OpConst:
		return int64(root.Args[0].Int)
	case root.Op == ir.OpGlobal && root.Global.Kind == ir.Variable && (!writes || !root.Global.Constant):
		return int64(root.Global.Type.Size())
	}
	return -1
}

// reachOf returns nil if it finds no bound.
func (r *repairer) reachOf(access *ir.Value) *reach {
	at, size := access.Block, int64(access.AccessType().StoreSize())
	a := r.takeApart(access.Args[access.PointerIndex()], at)
	targets, isListed := r.analysis.Targets(access)
	isListed = isListed && len(targets) > 0
	if a.offset.Span() < 1<<16 { // the range is then the better guide to where the access starts
		for i := range targets {
			targets[i].Low = 0
		}
	}
	isExact := true
	if a.root != nil && a.root.IsLocal() && a.root.Op != ir.OpAlloca {
		// A pointer that can lead to only one constant is as good as its name.
		if roots, ok := r.analysis.TargetsOf(at.Func, a.root); ok && len(roots) == 1 && roots[0].Low == roots[0].High &&
			roots[0].Global != nil && roots[0].Global.Constant {
			a.root, isExact = roots[0].Global.Ref(), false
			a.offset, a.phase = a.offset.Plus(ranges.Exactly(roots[0].Low)), a.phase+roots[0].Low
		}
	}
	terms := a.public
	if a.root != nil {
		terms = append(slices.Clip(terms), ranges.Term{Value: a.root, Scale: 1})
	}
	all := ranges.Stride(terms) | a.stride | a.phase
	made := &reach{stride: a.stride, align: all & -all}

	variable := sizeOfVariable(a.root, access.Op == ir.OpStore)
	var fits *extent // where the objects let the access be, from the root
	if variable >= 0 {
		fits = &extent{Range: ranges.Range{High: variable - size}}
		if isListed && len(targets) == 1 && (a.offset.Low < 0 || a.offset.High > fits.High) {
			fits.Range = ranges.Range{Low: targets[0].Low, High: min(targets[0].High, variable-1) + 1 - size}
		}
	} else if a.root != nil && isListed {
		fits = r.extentFrom(a.root, access, targets)
	}
	wants := a.offset
	switch isBounded := wants.Span() <= largestScan; {
	case fits != nil && fits.sites == nil && len(a.public) == 0:
		both := a.rounded(ranges.Range{Low: max(wants.Low, fits.Low), High: min(wants.High, fits.High)})
		made.isProven = isExact && both == a.rounded(wants)
		if both.Span() < 0 { // no active access can get here
			return made
		}
		made.windows = []window{fixedWindow(terms, both, variable >= 0)}
		if a.root.Op == ir.OpGlobal && a.root.Global.Constant && access.Op == ir.OpLoad {
			made.table, made.start = a.root.Global, both.Low
		}
	case isBounded && (fits == nil || fits.sites != nil || wants.Span() <= fits.Span()):
		inside := r.visited.OfSum(ranges.Sum{Terms: a.public}, at).Signed(ir.I32).Plus(wants)
		made.windows = []window{fixedWindow(terms, a.rounded(wants), inside.Low >= 0 && inside.High+size <= variable)}
		made.isProven = isExact
	case fits != nil:
		made.windows = []window{r.objectWindow(a, fits, size, variable >= 0)}
	case isListed && len(targets) <= mostWindows:
		made.stride, made.align = 1, 1
		for _, t := range targets {
			w, ok := r.wholeWindow(t, access)
			if !ok {
				return nil
			} else if w.ends != nil {
				made.windows = append(made.windows, w)
			}
		}
	default:
		return nil
	}
	if slices.ContainsFunc(made.windows, func(w window) bool { return w.span > largestScan }) {
		return nil
	}
	return made
}

// rounded keeps the offsets that the stride allows.
func (a address) rounded(r ranges.Range) ranges.Range {
	past := func(n int64) int64 { return (n%a.stride + a.stride) % a.stride }
	return ranges.Range{Low: r.Low + past(a.phase-r.Low), High: r.High - past(r.High-a.phase)}
}

func fixedWindow(from []ranges.Term, offsets ranges.Range, isMapped bool) window {
	return window{span: offsets.Span(), isMapped: isMapped, ends: func(e *emitter) (first, last *ir.Value) {
		first = e.sum(ranges.Sum{Terms: from, Constant: offsets.Low})
		return first, e.plus(first, offsets.Span())
	}}
}

// extent is the offsets from a pointer at which an access stays in the pointer's object.
type extent struct {
	ranges.Range
	sites   []*ir.Value // it also reaches up as far as the largest block from these is long,
	isLoose bool        // and as far down too
}

func (r *repairer) extentFrom(root, access *ir.Value, targets []taint.Target) *extent {
	roots, ok := r.analysis.TargetsOf(access.Block.Func, root)
	if !ok {
		return nil
	}
	all, size := &extent{Range: ranges.Range{Low: largestScan, High: -largestScan}}, int64(access.AccessType().StoreSize())
	for _, t := range targets {
		i := slices.IndexFunc(roots, func(u taint.Target) bool { return u.Global == t.Global && u.Site == t.Site })
		length, ok := r.sizeOf(t)
		switch {
		case i < 0 || !ok:
			return nil
		case length >= 0:
			all.Low, all.High = min(all.Low, t.Low-min(roots[i].High, length)), max(all.High, min(t.High+1, length)-size-roots[i].Low)
		case roots[i].High > largestScan:
			all.sites, all.isLoose = append(all.sites, t.Site), true
		default:
			all.sites, all.Low = append(all.sites, t.Site), min(all.Low, t.Low-roots[i].High)
		}
	}
	return all
}

// objectWindow covers what lies around the root, at the addresses that the stride allows.
func (r *repairer) objectWindow(a address, fits *extent, size int64, isMapped bool) window {
	w := window{span: fits.Span(), isMapped: isMapped}
	if fits.sites != nil {
		w.span = -1
	}
	w.ends = func(e *emitter) (first, last *ir.Value) {
		low, high := ir.Const32(fits.Low), ir.Const32(fits.High)
		for _, site := range fits.sites {
			length := e.readRecord(site, largestSize)
			if high = e.extreme(ir.SGT, high, e.plus(length, -size)); fits.isLoose {
				low = e.extreme(ir.SLT, low, e.Binary(ir.OpSub, ir.Const32(0), length))
			}
		}
		if isStrided(a.stride) {
			ahead := e.Binary(ir.OpSub, e.sum(ranges.Sum{Terms: a.public, Constant: a.phase}), low)
			ahead = e.plus(e.BinaryConst(ir.OpSRem, ahead, a.stride), a.stride)
			low = e.Binary(ir.OpAdd, low, e.BinaryConst(ir.OpURem, ahead, a.stride))
		}
		root := e.number(a.root)
		return e.Binary(ir.OpAdd, root, low), e.Binary(ir.OpAdd, root, high)
	}
	return w
}

func isStrided(stride int64) bool { return stride >= smallestStride && stride%4 == 0 }

// wholeWindow covers an object wherever it is. The window is empty if the access cannot fit.
func (r *repairer) wholeWindow(t taint.Target, access *ir.Value) (w window, ok bool) {
	size := int64(access.AccessType().StoreSize())
	if t.Global != nil {
		offsets := ranges.Range{Low: t.Low, High: min(t.High+1, sizeOfVariable(t.Global.Ref(), access.Op == ir.OpStore)) - size}
		if offsets.Span() >= 0 {
			w = fixedWindow([]ranges.Term{{Value: t.Global.Ref(), Scale: 1}}, offsets, true)
		}
		return w, true
	}
	w.span, ok = r.sizeOf(t)
	if t.Site.Op != ir.OpAlloca {
		w.span = -1
	} else if w.span >= 0 {
		w.span = max(w.span-size, 0)
	}
	w.ends = func(e *emitter) (first, last *ir.Value) {
		return e.BinaryConst(ir.OpXor, e.readRecord(t.Site, lowestInverted), -1), e.plus(e.readRecord(t.Site, highestEnd), -size)
	}
	return w, ok
}
