package bitcode

import "github.com/rules-pnacl/pnacl/internal/ir"

// kindArgList marks a list of values for a debug record. Like a node that wraps a local value, it exists only in the
// decoder's table: nothing in the IR may refer to one.
const kindArgList ir.MDKind = mdArgList

func isLocalNode(md *ir.MD) bool {
	return md.Kind == kindArgList || md.Kind == ir.MDValue && (md.Value.Op == ir.OpInvalid || md.Value.IsLocal())
}

// anyNode returns metadata of any kind.
func (d *decoder) anyNode(id uint64) *ir.MD {
	if id < uint64(len(d.globalNodes)) {
		return d.globalNodes[id]
	}
	if id -= uint64(len(d.globalNodes)); id >= uint64(len(d.nodes)) {
		malformed("metadata %d does not exist", id+uint64(len(d.globalNodes)))
	}
	return d.nodes[id]
}

// node returns a tuple or a debug node.
func (d *decoder) node(id uint64) *ir.MD {
	md := d.anyNode(id)
	if md.Kind < ir.MDTuple || md.Kind == kindArgList {
		malformed("metadata %d is not a node", id)
	}
	return md
}

func (d *decoder) nodeOfKind(id uint64, kind ir.MDKind) *ir.MD {
	md := d.anyNode(id)
	if md.Kind != kind {
		d.badRecord("needs a %s, and metadata %d is not one", kind.Layout().Name, id)
	}
	return md
}

func (d *decoder) newNode(kind ir.MDKind, fields int) *ir.MD {
	md := d.nodeSlab.one()
	md.Kind, md.Fields = kind, d.fieldSlab.take(fields)
	d.nodes = append(d.nodes, md)
	return md
}

// unresolved stands in a field's Ref while its Int holds the id of a node that comes later.
var unresolved = new(ir.MD)

func (d *decoder) setRef(f *ir.MDField, idPlusOne uint64) {
	switch {
	case idPlusOne == 0:
	case idPlusOne > uint64(len(d.globalNodes)+len(d.nodes)):
		*f = ir.MDField{Ref: unresolved, Int: idPlusOne}
	default:
		if *f = (ir.MDField{Ref: d.anyNode(idPlusOne - 1)}); isLocalNode(f.Ref) {
			malformed("a metadata node refers to a local value")
		}
	}
}

// readMetadata reads the module's metadata block, or with a nil m a function's.
func (d *decoder) readMetadata(m *ir.Module) {
	first := len(d.nodes)
	var name string
	d.eachRecord(func() {
		switch {
		case d.code == mdStrings:
			d.readStrings()
		case d.code == mdValue:
			d.newNode(ir.MDValue, 0).Value = d.valueOfType(d.op(1), d.typeOf(d.op(0)))
		case d.code == mdNode || d.code == mdDistinctNode:
			md := d.newNode(ir.MDTuple, len(d.ops))
			md.Distinct = d.code == mdDistinctNode
			for i, id := range d.ops {
				d.setRef(&md.Fields[i], id)
			}
		case d.code == mdArgList:
			d.readArgList()
		case d.code == mdIndex || d.code == mdIndexOffset:
		case d.code == mdName && m != nil:
			name = d.text(0)
		case d.code == mdNamedNode && m != nil:
			named := &ir.NamedMD{Name: name}
			for _, id := range d.ops {
				named.Nodes = append(named.Nodes, d.node(id))
			}
			m.Named, name = append(m.Named, named), ""
		case d.code == mdGlobalAttachment && m != nil:
			g := lookup(d, m.Globals, d.take(), "global")
			g.Meta = append(g.Meta, d.takeAttachments()...)
		default:
			d.readDebugNode()
		}
	})
	for _, md := range d.nodes[first:] {
		for i := range md.Fields {
			if f := &md.Fields[i]; f.Ref == unresolved {
				d.anyNode(f.Int - 1) // it must exist by now
				d.setRef(f, f.Int)
			}
		}
	}
}

func (d *decoder) readStrings() {
	count, offset := d.op(0), d.op(1)
	if offset > uint64(len(d.blob)) || count > offset*8/6 {
		d.badRecord("claims %d strings, more than it holds", count)
	}
	lengths := cursor{data: d.blob[:offset], scope: scope{block: blockMetadata, end: 8 * offset}}
	text := string(d.blob[offset:])
	for range count {
		n := lengths.vbr(6)
		if n > uint64(len(text)) {
			d.badRecord("has a string that runs past its end")
		}
		d.newNode(ir.MDString, 0).String, text = text[:n], text[n:]
	}
}

func (d *decoder) readArgList() {
	fields := d.fieldSlab.take(len(d.ops))
	for i, id := range d.ops {
		if fields[i].Ref = d.anyNode(id); fields[i].Ref.Kind != ir.MDValue {
			d.badRecord("lists metadata %d, which is not a value", id)
		}
	}
	d.newNode(kindArgList, 0).Fields = fields
}

func (d *decoder) readDebugNode() {
	kind := ir.MDKind(d.code)
	layout := kind.Layout()
	if layout == nil || uint64(kind) != d.code {
		d.unknownRecord()
	}
	n := len(d.ops)
	if n < len(layout.Fields)-layout.Optional || n > len(layout.Fields) && !layout.Variadic || d.ops[0]&layout.Version != layout.Version {
		d.badRecord("is not a %s as LLVM %s writes it", layout.Name, llvmMajor)
	}
	md := d.newNode(kind, n)
	md.Distinct = d.ops[0]&1 != 0
	d.ops[0] &^= 1
	if kind == ir.DILocation {
		d.ops[locationScope]++
	}
	for i, op := range d.ops {
		if i < len(layout.Fields) && layout.Fields[i].IsRef() {
			d.setRef(&md.Fields[i], op)
		} else {
			md.Fields[i].Int = op
		}
	}
}

func (d *decoder) readMetadataKind() {
	if d.code != mdKind {
		d.unknownRecord()
	}
	d.metadataKinds[d.op(0)] = d.text(1)
}

func (d *decoder) takeAttachments() []ir.Attachment {
	list := d.attachmentSlab.take((len(d.ops) - d.at) / 2)
	for i := range list {
		id := d.take()
		kind, ok := d.metadataKinds[id]
		if !ok {
			d.badRecord("names metadata kind %d, which does not exist", id)
		}
		d.spend(len(kind))
		list[i] = ir.Attachment{Kind: kind, MD: d.node(d.take())}
	}
	d.finish()
	return list
}

func (d *decoder) readAttachment() {
	if d.code != mdAttachment {
		d.unknownRecord()
	}
	slot := &d.function.Meta
	if len(d.ops)%2 == 1 {
		slot = &lookup(d, d.instructions, d.take(), "instruction").Meta
	}
	if list := d.takeAttachments(); len(*slot) == 0 {
		*slot = list
	} else {
		*slot = append(*slot, list...)
	}
}

func (d *decoder) readLocation() {
	loc := d.locSlab.one()
	loc.Line, loc.Column, loc.Scope = uint32(d.take()), uint32(d.take()), d.node(d.take()-1)
	if id := d.take(); id != 0 {
		loc.InlinedAt = d.nodeOfKind(id-1, ir.DILocation)
	}
	loc.Implicit, loc.AtomGroup, loc.AtomRank = d.takeOptional() != 0, d.takeOptional(), uint8(d.takeOptional())
	d.location = loc
}

// readDebugRecord reads a record that follows its instruction in the file, and stands before it in the IR.
func (d *decoder) readDebugRecord() {
	last := d.lastInstruction()
	v := d.valueSlab.one()
	v.Type, v.Block, v.Extra = ir.Void, last.Block, d.extraSlab.one()
	if v.Loc = d.nodeOfKind(d.take(), ir.DILocation).Loc(); v.Loc.Scope == nil {
		d.badRecord("has a location without a scope")
	}
	d.layout = append(d.layout[:len(d.layout)-1], d.function.Adopt(v), last)
	if d.code == funcDebugLabel {
		v.Op, v.Extra.MD = ir.OpDbgLabel, d.nodeRefSlab.of(d.nodeOfKind(d.take(), ir.DILabel))
		return
	}

	variable, expression := d.nodeOfKind(d.take(), ir.DILocalVariable), d.nodeOfKind(d.take(), ir.DIExpression)
	args := d.args[:0]
	if d.code == funcDebugSimpleValue {
		args = append(args, d.takeValue())
	} else if md := d.anyNode(d.take()); md.Kind == kindArgList {
		v.Flags = ir.ArgList
		d.spend(8 * len(md.Fields))
		for _, f := range md.Fields {
			args = append(args, f.Ref.Value)
		}
	} else {
		args = append(args, locatedValue(md))
	}
	switch d.code {
	case funcDebugAssign:
		id, addressExpression := d.nodeOfKind(d.take(), ir.DIAssignID), d.nodeOfKind(d.take(), ir.DIExpression)
		v.Op, v.Extra.MD = ir.OpDbgAssign, d.nodeRefSlab.of(variable, expression, id, addressExpression)
		args = append(args, locatedValue(d.anyNode(d.take())))
	case funcDebugDeclare:
		v.Op, v.Extra.MD = ir.OpDbgDeclare, d.nodeRefSlab.of(variable, expression)
	default:
		v.Op, v.Extra.MD = ir.OpDbgValue, d.nodeRefSlab.of(variable, expression)
	}
	v.Args, d.args = d.argSlab.of(args...), args
}

// locatedValue is the value in a debug record. LLVM has two ways to say that it is gone, and the IR keeps one.
func locatedValue(md *ir.MD) *ir.Value {
	if md.Kind != ir.MDValue {
		return ir.Poison(ir.Ptr)
	}
	return md.Value
}

// metadataOperand is metadata as the argument of an intrinsic.
func (d *decoder) metadataOperand(id uint64) *ir.Value {
	v := &ir.Value{Op: ir.OpMetadata, Type: ir.Metadata}
	switch md := d.anyNode(id); {
	case md.Kind == kindArgList:
		d.badRecord("passes a DIArgList to a function")
	case isLocalNode(md):
		v.Args = []*ir.Value{md.Value}
	default:
		v.Extra = &ir.Extra{MD: []*ir.MD{md}}
	}
	return v
}
