package bitcode

import (
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A body is a function's block in the file.
type body struct {
	file      *file
	name      string
	signature *ir.Type
	start     cursor

	blocks    []ir.Block  // once they are declared
	addresses []*ir.Value // the block addresses that wait for them
}

// bodyState is the part of a decoder that only a function needs.
type bodyState struct {
	function     *ir.Global
	current      int                  // the index of the block that is being filled
	layout       []*ir.Value          // instructions and debug records
	instructions []*ir.Value          // as attachments number them
	forward      map[uint64]*ir.Value // values that are used but not yet defined; the definition fills them in
	location     *ir.Loc
	bundles      []ir.Bundle // of the next call
	bundleArgs   []*ir.Value
	args         []*ir.Value // scratch
}

func (b *body) load(g *ir.Global) error {
	d := newDecoder(b.file, b.start)
	if err := d.readBody(b, g); err != nil {
		g.Params, g.Blocks, g.Lazy = nil, nil, func(*ir.Global) error { return err }
		return err
	}
	d.release()
	return nil
}

// bindAddresses tells a body of its blocks or of an address of one, and joins the two once both are known.
func (b *body) bindAddresses(blocks []ir.Block, addresses ...*ir.Value) {
	b.file.blocksLock.Lock()
	defer b.file.blocksLock.Unlock()
	if b.addresses = append(b.addresses, addresses...); blocks != nil {
		b.blocks = blocks
	}
	if b.blocks == nil {
		return
	}
	for _, v := range b.addresses {
		if v.Int >= uint64(len(b.blocks)) {
			malformed("a constant is the address of block %d of %s, which does not exist", v.Int, b.name)
		}
		v.Targets = []*ir.Block{&b.blocks[v.Int]}
	}
	b.addresses = nil
}

func (d *decoder) readBody(b *body, g *ir.Global) (err error) {
	defer func() {
		if err == nil {
			return
		}
		place := b.name
		if pos := d.followingLocation().Pos(); pos.Line != 0 {
			place += ", at " + pos.String()
		}
		err = fmt.Errorf("in function %s: %w", place, err)
	}()
	defer catch(&err)

	d.function, g.Blocks, g.Meta = g, nil, slices.Clip(g.Meta)
	d.spend(160 * len(b.signature.Fields))
	g.Params = d.argSlab.take(len(b.signature.Fields))
	for i, t := range b.signature.Fields {
		p := g.Adopt(d.valueSlab.one())
		p.Op, p.Type, p.Int = ir.OpParam, t, uint64(i)
		g.Params[i], d.values = p, append(d.values, p)
	}
	d.enter()
	for e := d.next(); e != atEnd; e = d.next() {
		if e == atRecord {
			d.readBodyRecord(b)
			d.finish()
			continue
		}
		switch d.code {
		case blockConstants:
			if len(d.layout) > 0 || len(d.forward) > 0 {
				malformed("constants come after their uses")
			}
			d.readConstants()
		case blockMetadata:
			d.readMetadata(nil)
		case blockAttachments:
			d.eachRecord(d.readAttachment)
		case blockValueNames:
			d.eachRecord(d.readName)
		case blockUseLists:
			d.skip()
		default:
			d.unknownBlock()
		}
	}
	d.finishBody()
	return nil
}

// followingLocation is where an instruction that was refused came from, or nil.
func (d *decoder) followingLocation() *ir.Loc {
	defer catch(new(error))
	if d.block != blockFunction || !d.nextRecord() || d.code != funcLocation && d.code != funcSameLocation {
		return nil
	}
	if d.code == funcLocation {
		d.readLocation()
	}
	return d.location
}

func (d *decoder) finishBody() {
	if d.current == 0 || d.current < len(d.function.Blocks) || len(d.bundles) > 0 {
		malformed("block %d has no terminator", d.current)
	}
	if len(d.forward) > 0 {
		malformed("%d values are used and never defined", len(d.forward))
	}
	rest := d.argSlab.of(d.layout...)
	for _, block := range d.function.Blocks {
		n := slices.IndexFunc(rest, func(v *ir.Value) bool { return v.Op.IsTerminator() }) + 1
		block.Values, rest = rest[:n:n], rest[n:]
	}
}

func (d *decoder) readBodyRecord(b *body) {
	switch d.code {
	case funcBlockCount:
		d.declareBlocks(b, d.take())
	case funcLocation:
		d.readLocation()
		d.lastInstruction().Loc = d.location
	case funcSameLocation:
		d.lastInstruction().Loc = d.location
	case funcDebugValue, funcDebugSimpleValue, funcDebugDeclare, funcDebugAssign, funcDebugLabel:
		d.readDebugRecord()
	case funcOperandBundle:
		d.readBundle()
	case funcBlockAddressUsers:
		d.takeRest() // tells LLVM what to load first
	default:
		v := d.valueSlab.one()
		v.Type = ir.Void
		d.readInstruction(v)
		d.place(v)
	}
}

func (d *decoder) declareBlocks(b *body, n uint64) {
	g := d.function
	if n == 0 || len(g.Blocks) > 0 || n > (d.end-d.pos)/d.idWidth {
		d.badRecord("claims %d blocks, more than the function holds", n)
	}
	blocks := d.blockSlab.take(int(n))
	g.Blocks, g.NumBlocks = d.targetSlab.take(int(n)), int32(n)
	for i := range blocks {
		blocks[i].ID, blocks[i].Func, g.Blocks[i] = int32(i), g, &blocks[i]
	}
	b.bindAddresses(blocks)
}

// place appends an instruction to the current block.
func (d *decoder) place(v *ir.Value) {
	if d.current == len(d.function.Blocks) {
		d.badRecord("is an instruction outside any block")
	}
	if len(d.bundles) > 0 {
		d.badRecord("follows an operand bundle and is not a call")
	}
	if v.Type != ir.Void {
		if !isData(v.Type) && v.Type != ir.Token {
			d.badRecord("yields a %s", v.Type)
		}
		if len(d.forward) > 0 {
			v = d.defineForward(v)
		}
		d.values = append(d.values, v)
	}
	d.function.Adopt(v).Block = d.function.Blocks[d.current]
	d.layout, d.instructions = append(d.layout, v), append(d.instructions, v)
	if v.Op.IsTerminator() {
		d.current++
	}
}

// defineForward moves v to where earlier instructions expect it, if any do.
func (d *decoder) defineForward(v *ir.Value) *ir.Value {
	expected := d.forward[d.valueCount()]
	if expected == nil {
		return v
	}
	if expected.Type != v.Type {
		d.badRecord("yields a %s, and is used as a %s", v.Type, expected.Type)
	}
	delete(d.forward, d.valueCount())
	*expected, *v = *v, ir.Value{}
	return expected
}

func (d *decoder) lastInstruction() *ir.Value {
	if len(d.instructions) == 0 {
		d.badRecord("comes before any instruction")
	}
	return d.instructions[len(d.instructions)-1]
}

func (d *decoder) readName() {
	switch d.code {
	case nameOfBlock:
		d.blockAt(d.op(0)).Name = d.text(1)
	case nameOfValue:
		v := d.definedValue(d.op(0))
		if !v.IsLocal() {
			d.badRecord("gives a name to a constant")
		}
		if v.Extra == nil {
			v.Extra = d.extraSlab.one()
		}
		v.Extra.Name = d.text(1)
	default:
		d.unknownRecord()
	}
}

func (d *decoder) blockAt(index uint64) *ir.Block {
	return lookup(d, d.function.Blocks, index, "block")
}

// valueOfType returns a value that need not be defined yet.
func (d *decoder) valueOfType(id uint64, t *ir.Type) *ir.Value {
	var v *ir.Value
	if id < d.valueCount() || d.function == nil {
		v = d.definedValue(id)
	} else if v = d.forward[id]; v == nil {
		if id-d.valueCount() > 8*uint64(len(d.data)) {
			malformed("value %d does not exist", id)
		}
		if d.forward == nil {
			d.forward = map[uint64]*ir.Value{}
		}
		v = d.valueSlab.one()
		v.Type, d.forward[id] = t, v
	}
	if v.Type != t {
		d.badRecord("needs a %s, and has a %s", t, v.Type)
	}
	return v
}

// takeID reads an operand, which counts back from the next value, modulo 2^32.
func (d *decoder) takeID() uint64 { return uint64(uint32(d.valueCount() - d.take())) }

// takeValue reads an operand, and its type if it is not defined yet.
func (d *decoder) takeValue() *ir.Value {
	id := d.takeID()
	if id < d.valueCount() {
		return d.definedValue(id)
	}
	return d.valueOfType(id, d.takeType())
}

// takeTyped reads an operand whose type the instruction implies.
func (d *decoder) takeTyped(t *ir.Type) *ir.Value {
	if t == ir.Metadata {
		return d.metadataOperand(d.takeID())
	}
	return d.valueOfType(d.takeID(), t)
}

func (d *decoder) takeType() *ir.Type { return d.typeOf(d.take()) }

func (d *decoder) takeBlock() *ir.Block { return d.blockAt(d.take()) }
