package lower

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Layout gives every variable and address-taken function of a pexe its address. It is the same on every ISA.
type Layout struct {
	address     map[*ir.Global]uint32
	variables   []*ir.Global
	groups      []*group
	pointers    []abi.Pointers // of all groups
	bySignature map[*ir.Type]*group

	ReadOnlyEnd, DataEnd uint64 // of the constants, and of all variables; each is rounded up to a page
}

type group = abi.Group

// LayOut places a verified pexe's globals. It must see the pexe before anything is done for one ISA.
func LayOut(pexe *ir.Module) *Layout {
	l := &Layout{address: map[*ir.Global]uint32{}, bySignature: map[*ir.Type]*group{}}
	l.numberFunctions(pexe)

	var constant, initialized, zero []*ir.Global
	for _, g := range pexe.Globals {
		switch {
		case g.Kind != ir.Variable:
		case g.Constant:
			constant = append(constant, g)
		case g.Init.IsZero():
			zero = append(zero, g)
		default:
			initialized = append(initialized, g)
		}
	}
	l.variables = slices.Concat(constant, initialized, zero)
	l.ReadOnlyEnd = ir.AlignUp(l.place(constant, abi.DataStart), abi.PageSize)
	initializedEnd := l.place(initialized, l.ReadOnlyEnd)
	l.DataEnd = ir.AlignUp(l.place(zero, initializedEnd), abi.PageSize)
	return l
}

// Extend places the variables that were added to the pexe since it was laid out. They must start as zeros.
func (l *Layout) Extend(pexe *ir.Module) {
	added := slices.DeleteFunc(slices.Clone(pexe.Globals), func(g *ir.Global) bool { return g.Kind != ir.Variable || l.address[g] != 0 })
	l.DataEnd = ir.AlignUp(l.place(added, l.DataEnd), abi.PageSize)
}

func (l *Layout) place(variables []*ir.Global, next uint64) (end uint64) {
	for _, g := range variables {
		next = ir.AlignUp(next, max(g.Align, 1))
		l.address[g] = uint32(next)
		next += g.Type.Size()
	}
	return next
}

func (l *Layout) numberFunctions(pexe *ir.Module) {
	l.groups, l.pointers = abi.NumberFunctions(pexe, abi.VersionOf(pexe))
	for _, g := range l.groups {
		l.bySignature[g.Signature] = g
		for i, f := range g.Functions {
			l.address[f] = uint32(g.At(uint64(i)))
		}
	}
}

func signature(t *ir.Type) *ir.Type { return abi.Signature(t) }

func stored(t *ir.Type) *ir.Type {
	if t == ir.Ptr {
		return ir.I32
	}
	return t
}

// Address is where a variable lies, or the pointer to a function whose address is taken.
func (l *Layout) Address(g *ir.Global) uint32 { return l.address[g] }

// pointer is the value of a constant pointer: null, or a global with or without an offset.
func (l *Layout) pointer(c *ir.Value) uint32 {
	if c.Op == ir.OpGEP {
		return l.address[c.Args[0].Global] + uint32(c.Args[1].Int)
	}
	return l.address[c.Global]
}

// ImageSize is the length of the data that a nexe carries. A small pexe can make it large, by a gap between two variables.
func (l *Layout) ImageSize() (size uint64) {
	l.EachPiece(func(at uint64, data []byte) { size = at + uint64(len(data)) })
	return size
}

// Image is the memory from abi.DataStart, up to its last byte that is not zero.
func (l *Layout) Image() []byte {
	image := make([]byte, l.ImageSize())
	l.EachPiece(func(at uint64, data []byte) { copy(image[at:], data) })
	return image
}

// EachPiece visits the parts of the image that are not all zero, in order. Their places count from abi.DataStart.
func (l *Layout) EachPiece(yield func(at uint64, data []byte)) {
	var walk func(at uint64, c *ir.Value)
	walk = func(at uint64, c *ir.Value) {
		var data []byte
		switch {
		case c.Op == ir.OpAggregate:
			for i, member := range c.Args {
				walk(at+c.Type.Offset(i), member)
			}
		case c.Op == ir.OpData:
			data = c.Extra.Data
		case c.Type == ir.Ptr:
			data = binary.LittleEndian.AppendUint32(nil, l.pointer(c))
		}
		if data = bytes.TrimRight(data, "\x00"); len(data) > 0 {
			yield(at, data)
		}
	}
	for _, g := range l.variables {
		walk(uint64(l.address[g])-abi.DataStart, g.Init)
	}
}
