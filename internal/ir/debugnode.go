package ir

import "fmt"

// The kinds of debug node that C and C++ need.
const (
	DILocation         MDKind = 7
	DISubrange         MDKind = 13
	DIEnumerator       MDKind = 14
	DIBasicType        MDKind = 15
	DIFile             MDKind = 16
	DIDerivedType      MDKind = 17
	DICompositeType    MDKind = 18
	DISubroutineType   MDKind = 19
	DICompileUnit      MDKind = 20
	DISubprogram       MDKind = 21
	DILexicalBlock     MDKind = 22
	DILexicalBlockFile MDKind = 23
	DINamespace        MDKind = 24
	DITemplateType     MDKind = 25
	DITemplateValue    MDKind = 26
	DIGlobalVariable   MDKind = 27
	DILocalVariable    MDKind = 28
	DIExpression       MDKind = 29
	DIImportedEntity   MDKind = 31
	DIModule           MDKind = 32
	DIMacro            MDKind = 33
	DIMacroFile        MDKind = 34
	DIGlobalExpression MDKind = 37
	DILabel            MDKind = 40
	DIAssignID         MDKind = 47
)

// Field names a field of a debug node, as LLVM's text does.
type Field uint8

// The fields that hold numbers.
const (
	otherNumber Field = iota
	FieldAlign
	FieldArg
	FieldAtomGroup
	FieldAtomRank
	FieldCC
	FieldColumn
	FieldDiscriminator
	FieldEmissionKind
	FieldEncoding
	FieldFlags
	FieldImplicit
	FieldIsDefinition
	FieldIsLocal
	FieldIsOptimized
	FieldLanguage
	FieldLine
	FieldNameTableKind
	FieldScopeLine
	FieldSPFlags
	FieldTag
	fieldEnumKind
	fieldSuspendIndex

	// The fields that refer to strings and nodes.
	otherRef
	FieldAnnotations
	FieldBaseType
	FieldCount
	FieldDeclaration
	FieldDirectory
	FieldElements
	FieldEntity
	FieldEnums
	FieldExpr
	FieldExtraData
	FieldFile
	FieldFilename
	FieldGlobals
	FieldIdentifier
	FieldImports
	FieldInlinedAt
	FieldLinkageName
	FieldMacros
	FieldName
	FieldOffset
	FieldProducer
	FieldRetainedNodes
	FieldRetainedTypes
	FieldScope
	FieldSize
	FieldTemplateParams
	FieldType
	FieldTypes
	FieldUnit
	FieldValue
	FieldVar

	numFields
)

// IsRef reports whether the field refers to metadata rather than holding a number.
func (f Field) IsRef() bool { return f >= otherRef }

// Layout describes the record of one kind of debug node in LLVM 22.
type Layout struct {
	Name     string
	Version  uint64  // bits that are always set in the first field, whose lowest bit is MD.Distinct instead
	Fields   []Field // all of them, the first too
	Optional int     // how many may be left out at the end
	Variadic bool    // any number of numbers may follow

	index [numFields]uint8
}

// Layout is nil if k is not a kind of debug node.
func (k MDKind) Layout() *Layout { return layouts[k] }

var layouts = func() (all [256]*Layout) {
	const n, r = otherNumber, otherRef
	add := func(kind MDKind, name string, version uint64, fields ...Field) *Layout {
		l := &Layout{Name: name, Version: version, Fields: append([]Field{n}, fields...)}
		for i, f := range l.Fields {
			l.index[f] = uint8(i)
		}
		all[kind] = l
		return l
	}
	add(DILocation, "DILocation", 0, FieldLine, FieldColumn, FieldScope, FieldInlinedAt, FieldImplicit, FieldAtomGroup, FieldAtomRank)
	add(DISubrange, "DISubrange", 4, FieldCount, r, r, r)
	add(DIEnumerator, "DIEnumerator", 4, n, FieldName).Variadic = true
	add(DIBasicType, "DIBasicType", 2, FieldTag, FieldName, FieldSize, FieldAlign, FieldEncoding, FieldFlags, n, n)
	add(DIFile, "DIFile", 0, FieldFilename, FieldDirectory, n, r, r).Optional = 1
	add(DIDerivedType, "DIDerivedType", 2, FieldTag, FieldName, FieldFile, FieldLine, FieldScope, FieldBaseType, FieldSize,
		FieldAlign, FieldOffset, FieldFlags, FieldExtraData, n, FieldAnnotations, n)
	add(DICompositeType, "DICompositeType", 6, FieldTag, FieldName, FieldFile, FieldLine, FieldScope, FieldBaseType, FieldSize,
		FieldAlign, FieldOffset, FieldFlags, FieldElements, n, r, FieldTemplateParams, FieldIdentifier, r, r, r, r, r,
		FieldAnnotations, n, r, fieldEnumKind, r)
	add(DISubroutineType, "DISubroutineType", 2, FieldFlags, FieldTypes, FieldCC)
	add(DICompileUnit, "DICompileUnit", 0, FieldLanguage, FieldFile, FieldProducer, FieldIsOptimized, r, n, r, FieldEmissionKind,
		FieldEnums, FieldRetainedTypes, r, FieldGlobals, FieldImports, n, FieldMacros, n, n, FieldNameTableKind, n, r, r, n)
	add(DISubprogram, "DISubprogram", 6, FieldScope, FieldName, FieldLinkageName, FieldFile, FieldLine, FieldType, FieldScopeLine,
		r, FieldSPFlags, n, FieldFlags, FieldUnit, FieldTemplateParams, FieldDeclaration, FieldRetainedNodes, n, r,
		FieldAnnotations, r, n)
	add(DILexicalBlock, "DILexicalBlock", 0, FieldScope, FieldFile, FieldLine, FieldColumn)
	add(DILexicalBlockFile, "DILexicalBlockFile", 0, FieldScope, FieldFile, FieldDiscriminator)
	add(DINamespace, "DINamespace", 0, FieldScope, FieldName)
	add(DITemplateType, "DITemplateTypeParameter", 0, FieldName, FieldType, n)
	add(DITemplateValue, "DITemplateValueParameter", 0, FieldTag, FieldName, FieldType, n, FieldValue)
	add(DIGlobalVariable, "DIGlobalVariable", 4, FieldScope, FieldName, FieldLinkageName, FieldFile, FieldLine, FieldType,
		FieldIsLocal, FieldIsDefinition, FieldDeclaration, FieldTemplateParams, FieldAlign, FieldAnnotations)
	add(DILocalVariable, "DILocalVariable", 2, FieldScope, FieldName, FieldFile, FieldLine, FieldType, FieldArg, FieldFlags,
		FieldAlign, FieldAnnotations)
	add(DIExpression, "DIExpression", 6).Variadic = true
	add(DIImportedEntity, "DIImportedEntity", 0, FieldTag, FieldScope, FieldEntity, FieldLine, FieldName, FieldFile, FieldElements)
	add(DIModule, "DIModule", 0, FieldFile, FieldScope, FieldName, r, r, r, FieldLine, n)
	add(DIMacro, "DIMacro", 0, n, FieldLine, FieldName, FieldValue)
	add(DIMacroFile, "DIMacroFile", 0, n, FieldLine, FieldFile, FieldElements)
	add(DIGlobalExpression, "DIGlobalVariableExpression", 0, FieldVar, FieldExpr)
	add(DILabel, "DILabel", 0, FieldScope, FieldName, FieldFile, FieldLine, FieldColumn, fieldSuspendIndex)
	add(DIAssignID, "DIAssignID", 0)
	return all
}()

// Is reports whether md is a node of that kind. md may be nil.
func (md *MD) Is(kind MDKind) bool { return md != nil && md.Kind == kind }

func (md *MD) field(f Field) *MDField {
	if md == nil || layouts[md.Kind] == nil {
		return nil
	}
	if i := int(layouts[md.Kind].index[f]); i > 0 && i < len(md.Fields) {
		return &md.Fields[i]
	}
	return nil
}

// Get is what a field of a debug node refers to. It is nil if md is nil or has no such field, so calls chain:
// md.Get(FieldFile).Get(FieldFilename).Text().
func (md *MD) Get(f Field) *MD {
	if field := md.field(f); field != nil {
		return field.Ref
	}
	return nil
}

// Uint is the number in a field of a debug node, or 0. It unwraps a constant size, offset or count.
func (md *MD) Uint(f Field) uint64 {
	field := md.field(f)
	if field == nil {
		return 0
	}
	if n, ok := field.Ref.Number(); ok {
		return n
	}
	return field.Int
}

// Members lists a tuple's members. md may be nil.
func (md *MD) Members() []*MD {
	if !md.Is(MDTuple) {
		return nil
	}
	members := make([]*MD, len(md.Fields))
	for i, f := range md.Fields {
		members[i] = f.Ref
	}
	return members
}

// Set changes a field that md's kind has, to a *MD, a string, a bool, an int or a uint64.
func (md *MD) Set(f Field, value any) {
	var to MDField
	switch value := value.(type) {
	case nil:
	case *MD:
		to.Ref = value
	case string:
		if value != "" {
			to.Ref = Text(value)
		}
	case bool:
		to.Int = uint64(flag(value))
	case int:
		md.Set(f, uint64(value))
		return
	case uint64:
		if to.Int = value; f.IsRef() {
			to = MDField{Ref: Wrap(ConstBits(I64, value))}
		}
	default:
		panic(fmt.Sprintf("ir: a debug field cannot hold a %T", value))
	}
	*md.field(f) = to
}

// DI gives the fields of a new debug node, with values as for Set.
type DI map[Field]any

// NewDI makes a debug node. The fields that are not given are absent or zero.
func NewDI(kind MDKind, fields DI) *MD {
	l := kind.Layout()
	md := &MD{Kind: kind, Fields: make([]MDField, len(l.Fields)-l.Optional)}
	md.Fields[0].Int = l.Version
	switch kind {
	case DICompositeType:
		md.Set(fieldEnumKind, uint64(1<<32-1))
	case DILabel:
		md.Set(fieldSuspendIndex, uint64(1<<64-1))
	}
	for f, value := range fields {
		md.Set(f, value)
	}
	return md
}

// NewDistinctDI is NewDI for a node that LLVM must not merge with an equal one: a unit, a definition, a block.
func NewDistinctDI(kind MDKind, fields DI) *MD {
	md := NewDI(kind, fields)
	md.Distinct = true
	return md
}

// NewExpression makes a DIExpression.
func NewExpression(ops ...uint64) *MD {
	md := NewDI(DIExpression, nil)
	for _, op := range ops {
		md.Fields = append(md.Fields, MDField{Int: op})
	}
	return md
}

// ExpressionOps lists the operations and operands of a DIExpression. md may be nil.
func (md *MD) ExpressionOps() []uint64 {
	if !md.Is(DIExpression) {
		return nil
	}
	ops := make([]uint64, len(md.Fields)-1)
	for i := range ops {
		ops[i] = md.Fields[i+1].Int
	}
	return ops
}
