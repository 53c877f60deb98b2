package ir

import "slices"

// MDKind is the kind of a metadata node: its record code in bitcode.
type MDKind uint8

// The kinds that are not debug information.
const (
	MDString MDKind = 1
	MDValue  MDKind = 2
	MDTuple  MDKind = 3
)

// MD is a metadata node. Nodes are not interned; LLVM merges equal ones when it reads them.
type MD struct {
	Kind     MDKind
	Distinct bool
	Fields   []MDField // a tuple's members, or the fields of a debug record in bitcode order
	String   string
	Value    *Value // a constant
}

// MDField is a reference, which may be nil, or a number. The node's kind says which.
type MDField struct {
	Ref *MD
	Int uint64
}

// Loc is where an instruction came from. Locations are shared: do not change one.
type Loc struct {
	Line, Column     uint32
	Scope, InlinedAt *MD
	Implicit         bool
	AtomRank         uint8
	AtomGroup        uint64
}

// Attachment is metadata on an instruction or a global, as in !tbaa.
type Attachment struct {
	Kind string
	MD   *MD
}

// NamedMD is a module's named list of nodes.
type NamedMD struct {
	Name  string
	Nodes []*MD
}

// Text is a metadata string.
func Text(s string) *MD { return &MD{Kind: MDString, String: s} }

// Wrap is a constant as metadata.
func Wrap(v *Value) *MD { return &MD{Kind: MDValue, Value: v} }

// Tuple is !{members}.
func Tuple(members ...*MD) *MD {
	md := &MD{Kind: MDTuple, Fields: make([]MDField, len(members))}
	for i, m := range members {
		md.Fields[i].Ref = m
	}
	return md
}

// Ref is the node that field i refers to, or nil. md may be nil.
func (md *MD) Ref(i int) *MD {
	if md == nil || i >= len(md.Fields) {
		return nil
	}
	return md.Fields[i].Ref
}

// Text is the contents of a string node, or "". md may be nil.
func (md *MD) Text() string {
	if md == nil {
		return ""
	}
	return md.String
}

// Number is the integer that a node wraps. md may be nil.
func (md *MD) Number() (n uint64, ok bool) {
	if md == nil || md.Kind != MDValue || md.Value.Op != OpConst {
		return 0, false
	}
	return md.Value.Int, true
}

// FindMeta returns the first attachment of a kind, or nil.
func FindMeta(list []Attachment, kind string) *MD {
	for _, a := range list {
		if a.Kind == kind {
			return a.MD
		}
	}
	return nil
}

// SetMeta returns a copy of list in which md is the only attachment of its kind. A nil md removes them all.
func SetMeta(list []Attachment, kind string, md *MD) []Attachment {
	list = slices.DeleteFunc(slices.Clone(list), func(a Attachment) bool { return a.Kind == kind })
	if md != nil {
		list = append(list, Attachment{kind, md})
	}
	return list
}

// NamedNodes returns the nodes of a named list, or none.
func (m *Module) NamedNodes(name string) []*MD {
	for _, n := range m.Named {
		if n.Name == name {
			return n.Nodes
		}
	}
	return nil
}

// SetNamed replaces a named list. Without nodes it removes the list.
func (m *Module) SetNamed(name string, nodes ...*MD) {
	i := slices.IndexFunc(m.Named, func(n *NamedMD) bool { return n.Name == name })
	switch {
	case i >= 0 && len(nodes) == 0:
		m.Named = slices.Delete(m.Named, i, i+1)
	case i >= 0:
		m.Named[i] = &NamedMD{name, nodes}
	case len(nodes) > 0:
		m.Named = append(m.Named, &NamedMD{name, nodes})
	}
}
