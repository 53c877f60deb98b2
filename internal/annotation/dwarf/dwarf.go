// Package dwarf follows a pexe's annotations through a translation, writes their places into the nexe as a compile unit
// of DWARF, and reads that back. docs/annotations.md specifies the unit.
package dwarf

import (
	"debug/dwarf"

	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// FormatVersion is that of the compile unit in which a nexe describes its annotations.
const FormatVersion = 1

// Sections are those that hold the unit. It is of DWARF 4, whose locations are not in the section that -g uses.
var Sections = []string{infoSection, abbrevSection, locSection}

const infoSection, abbrevSection, locSection = ".debug_info", ".debug_abbrev", ".debug_loc"

// Our own tags and attributes.
const (
	tagAnnotation dwarf.Tag = 0x5a00 + iota
	tagRange
	tagPoint
)

const (
	attrVersion dwarf.Attr = 0x3c00 + iota
	attrKind
	attrPredicate
	attrExpression
	attrFunction
	attrFile
	attrStripped
	attrPoint
	attrAddress
)

var (
	typeTags = map[acsl.Kind]dwarf.Tag{
		acsl.Void: dwarf.TagUnspecifiedType, acsl.Opaque: dwarf.TagUnspecifiedType,
		acsl.Pointer: dwarf.TagPointerType, acsl.Array: dwarf.TagArrayType, acsl.Record: dwarf.TagStructType,
	}
	// encodings are those of the base types.
	encodings = map[acsl.Kind]uint64{
		acsl.Bool: ir.DWEncodingBool, acsl.Float: ir.DWEncodingFloat, acsl.Signed: ir.DWEncodingSigned, acsl.Unsigned: ir.DWEncodingUnsigned,
	}
)
