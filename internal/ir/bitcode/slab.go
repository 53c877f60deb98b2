package bitcode

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A slab hands out zeroed objects from chunks, so that one allocation serves hundreds of them.
type slab[T any] []T

const slabLength = 512

// take returns n objects. Appending to them copies, and so cannot overwrite their neighbours.
func (s *slab[T]) take(n int) []T {
	if n > len(*s) {
		if n > slabLength/8 {
			return make([]T, n)
		}
		*s = slices.Grow([]T(nil), slabLength)
		*s = (*s)[:cap(*s)] // all that the allocator gave
	}
	taken := (*s)[:n:n]
	*s = (*s)[n:]
	return taken
}

func (s *slab[T]) one() *T { return &s.take(1)[0] }

func (s *slab[T]) of(items ...T) []T {
	taken := s.take(len(items))
	copy(taken, items)
	return taken
}

type slabs struct {
	valueSlab      slab[ir.Value]
	argSlab        slab[*ir.Value]
	extraSlab      slab[ir.Extra]
	blockSlab      slab[ir.Block]
	targetSlab     slab[*ir.Block]
	locSlab        slab[ir.Loc]
	nodeSlab       slab[ir.MD]
	nodeRefSlab    slab[*ir.MD]
	fieldSlab      slab[ir.MDField]
	attachmentSlab slab[ir.Attachment]
}
