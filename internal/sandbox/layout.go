package sandbox

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Layout gives every variable and address-taken function of a pexe its address. It is the same on every ISA.
type Layout struct {
	address     map[*ir.Global]uint32
	variables   []*ir.Global
	groups      []*group
	bySignature map[*ir.Type]*group

	readOnlyEnd, initializedEnd, dataEnd uint64
}

// group is the address-taken functions of one signature. Their pointers are consecutive, so that one
// comparison checks both that a pointer is a function's and that its type fits.
type group struct {
	signature *ir.Type
	first     uint32
	functions []*ir.Global
}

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
	l.readOnlyEnd = ir.AlignUp(l.place(constant, abi.DataStart), abi.PageSize)
	l.initializedEnd = l.place(initialized, l.readOnlyEnd)
	l.dataEnd = ir.AlignUp(l.place(zero, l.initializedEnd), abi.PageSize)
	return l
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
	taken := addressTaken(pexe)
	for _, f := range pexe.Functions() {
		if !taken[f] {
			continue
		}
		s := signature(f.Type)
		if l.bySignature[s] == nil {
			l.bySignature[s] = &group{signature: s}
			l.groups = append(l.groups, l.bySignature[s])
		}
		l.bySignature[s].functions = append(l.bySignature[s].functions, f)
	}
	next := uint32(abi.FirstFunction)
	for _, g := range l.groups {
		g.first = next
		for _, f := range g.functions {
			l.address[f] = next
			next++
		}
	}
}

func addressTaken(pexe *ir.Module) map[*ir.Global]bool {
	taken := map[*ir.Global]bool{}
	for _, g := range pexe.Globals {
		if g.Kind == ir.Variable {
			g.References(func(used *ir.Global) { taken[used] = true })
		}
		for v := range g.Instructions() {
			for i, a := range v.Args {
				if a.Op == ir.OpGlobal && !v.Op.IsDebug() && (v.Op != ir.OpCall || i > 0) {
					taken[a.Global] = true
				}
			}
		}
	}
	return taken
}

// signature is a function type in which pointers are i32, as they are in memory and between functions.
func signature(t *ir.Type) *ir.Type {
	params := make([]*ir.Type, len(t.Fields))
	for i, p := range t.Fields {
		params[i] = stored(p)
	}
	return ir.Func(stored(t.Elem), params...)
}

func stored(t *ir.Type) *ir.Type {
	if t == ir.Ptr {
		return ir.I32
	}
	return t
}

// pointer is the value of a constant pointer: null, or a global with or without an offset.
func (l *Layout) pointer(c *ir.Value) uint32 {
	if c.Op == ir.OpGEP {
		return l.address[c.Args[0].Global] + uint32(c.Args[1].Int)
	}
	return l.address[c.Global]
}

// ImageSize is the length of the data that a nexe carries. A small pexe can make it large, by a gap between two variables.
func (l *Layout) ImageSize() (size uint64) {
	l.eachPiece(func(at uint64, data []byte) { size = at + uint64(len(data)) })
	return size
}

// image is the memory from abi.DataStart, up to its last byte that is not zero.
func (l *Layout) image() []byte {
	image := make([]byte, l.ImageSize())
	l.eachPiece(func(at uint64, data []byte) { copy(image[at:], data) })
	return image
}

// eachPiece visits the parts of the image that are not all zero, in order.
func (l *Layout) eachPiece(visit func(at uint64, data []byte)) {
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
			visit(at, data)
		}
	}
	for _, g := range l.variables {
		walk(uint64(l.address[g])-abi.DataStart, g.Init)
	}
}
