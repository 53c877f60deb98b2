package ircheck

import (
	"errors"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

var errAlignment = errors.New("it relies on an alignment that was not checked")

func (f *function) checkAccess(v *ir.Value) error {
	pointer, t := v.Args[v.PointerIndex()], v.AccessType()
	switch {
	case (isThreadWord(pointer) || f.isBlockWord(pointer)) && t == ir.I32 && v.Align() == 4:
		return nil
	case f.isPageEntry(pointer) && t == ir.I8 && v.Op == ir.OpLoad && v.Align() == 1:
		return nil
	case pointer.Op == ir.OpAlloca && v.Op == ir.OpStore && t == pointer.Elem && v.Align() <= pointer.Align(): // for a debugger
		return nil
	case f.loadsFromBlock(v, servicesPointer), f.loadsFromBlock(v, pagesPointer):
		return nil
	case t == ir.Ptr && v.Op == ir.OpLoad:
		if v.Align() > f.ranges.word.Size() {
			return errAlignment
		}
		_, _, err := f.loadedFunction(v)
		return err
	case t.Width() == 0 || t.Width()%8 != 0 || t.Scalar().Kind == ir.PtrKind || t.Scalar() == ir.I1:
		return errors.New("memory does not define every bit of this type")
	case f.target.StrictAlign && v.Order == ir.NotAtomic && v.Align() != 0 && v.Align() <= 8 && t.Scalar().StoreSize()%v.Align() == 0:
		// The claim only chooses between one instruction and several, for the same bytes.
	case v.Align() != 1 && (v.Order == ir.NotAtomic || v.Align() != t.StoreSize() || !f.isAligned(v)):
		return errAlignment
	}
	const longestChain = 4
	reach := f.offsetFromBase(pointer, longestChain)
	if !reach.known() || reach.low < f.lowestOffset() || reach.high+int64(t.StoreSize()) > int64(f.target.Reserve) {
		return errors.New("the address may lie outside the sandbox")
	}
	return nil
}

func isThreadWord(pointer *ir.Value) bool {
	if pointer.Op == ir.OpGEP && pointer.Elem == ir.I8 && len(pointer.Args) == 2 {
		if at := pointer.Args[1]; at.Op != ir.OpConst || at.Int%4 != 0 || at.Int > 12 || at.Signed() < 0 {
			return false
		}
		pointer = pointer.Args[0]
	}
	return pointer.Op == ir.OpGlobal && pointer.Global.Name == nexe.ThreadSymbol
}

// isPageEntry accepts the runtime's table of pages, indexed by the top half of an i32.
func (f *function) isPageEntry(pointer *ir.Value) bool {
	if pointer.Op != ir.OpGEP || pointer.Elem != ir.I8 || len(pointer.Args) != 2 || !f.isRuntimeTable(pointer.Args[0], nexe.PagesSymbol, pagesPointer) {
		return false
	}
	page := pointer.Args[1]
	if page.Op == ir.OpZExt {
		page = page.Args[0]
	}
	return page.Op == ir.OpLShr && page.Type == ir.I32 && page.Args[1].Op == ir.OpConst && page.Args[1].Int == 16
}

// isAligned looks for a test of the low bits just before an atomic. Confinement does not rest on it:
// a misaligned atomic faults or works, at the same address.
func (f *function) isAligned(v *ir.Value) bool {
	test := f.guard(v.Block)
	if test == nil || test.Pred != ir.NE || !test.Args[1].IsZero() || test.Args[0].Op != ir.OpAnd {
		return false
	}
	mask := test.Args[0].Args[1]
	return mask.Op == ir.OpConst && mask.Int == v.Align()-1
}
