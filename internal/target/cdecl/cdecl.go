// Package cdecl describes a library's interface: its exports and imports, with their C types on the portable machine.
// The linker stores it as JSON in a library pexe, the translator copies that to a module, and pnacl bind reads it.
package cdecl

// Version is that of the JSON.
const Version = 1

// Interface is all that a host may know of a library.
type Interface struct {
	Version int `json:"version"`
	// Exports are in the order of the table of exports, after the entries that every library has.
	Exports []Symbol `json:"exports,omitempty"`
	// Imports are functions, in the order of their pointers.
	Imports []Symbol `json:"imports,omitempty"`
	// Constants are the integer macros of the export headers. Enumerators are in their types.
	Constants []Constant `json:"constants,omitempty"`
	// Types holds every type that the above reach. A TypeID is an index in it.
	Types []Type `json:"types,omitempty"`
}

// TypeID is an index in Interface.Types.
type TypeID int

// A Symbol is a function, if its type is one, or else a variable.
type Symbol struct {
	Name string `json:"name"`
	Type TypeID `json:"type"`
	// Parameters has a name for each of a function's parameters. A name may be empty.
	Parameters []string `json:"parameters,omitempty"`
}

// A Constant is a macro or an enumerator.
type Constant struct {
	Name string `json:"name"`
	// Value has the bits of the number, which is unsigned if Unsigned is set.
	Value    int64 `json:"value"`
	Unsigned bool  `json:"unsigned,omitempty"`
}

// Kind says which fields of a Type have a meaning.
type Kind string

// The kinds. All but Void, Function and an incomplete Struct or Union have a Size and an Align, and a Typedef has
// those of its Elem. Those of an Unsupported type are 0 if they are not known.
const (
	Void        Kind = "void"
	Bool        Kind = "bool"
	Int         Kind = "int"         // Name, as in "char" or "unsigned long"; Signed
	Float       Kind = "float"       // Name
	Enum        Kind = "enum"        // Name, which may be empty; Signed; Enumerators
	Pointer     Kind = "pointer"     // Elem; Const says that it points to a constant
	Array       Kind = "array"       // Elem; Length, or Incomplete and 0 if that is not known
	Struct      Kind = "struct"      // Name, which may be empty; Fields, or Incomplete
	Union       Kind = "union"       // likewise
	Typedef     Kind = "typedef"     // Name; Elem
	Function    Kind = "function"    // Elem is the result; Params; Variadic
	Unsupported Kind = "unsupported" // Name says what it is, as in "__int128", a vector or a C++ class
)

// A Type is a C type. Qualifiers are dropped, but for a pointer's Const.
type Type struct {
	Kind        Kind       `json:"kind"`
	Name        string     `json:"name,omitempty"`
	Size        uint32     `json:"size,omitempty"`
	Align       uint32     `json:"align,omitempty"`
	Signed      bool       `json:"signed,omitempty"`
	Const       bool       `json:"const,omitempty"`
	Incomplete  bool       `json:"incomplete,omitempty"`
	Variadic    bool       `json:"variadic,omitempty"`
	Elem        TypeID     `json:"elem,omitempty"`
	Length      uint32     `json:"length,omitempty"`
	Fields      []Field    `json:"fields,omitempty"`
	Params      []TypeID   `json:"params,omitempty"`
	Enumerators []Constant `json:"enumerators,omitempty"`
}

// A Field is a member of a struct or union.
type Field struct {
	Name   string `json:"name,omitempty"` // empty for an anonymous struct or union
	Type   TypeID `json:"type"`
	Offset uint32 `json:"offset"` // in bytes; in bits for a bit-field
	Bits   uint32 `json:"bits,omitempty"`
}
