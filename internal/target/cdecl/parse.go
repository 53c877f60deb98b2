package cdecl

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// The limits of an interface.
const (
	MaxJSONSize = 32 << 20
	MaxDepth    = 256 // of a type within types, where a pointer to a named struct or union ends the count
	// MaxExpansion bounds the number of types that one type holds when it is written out in full, repeats included.
	MaxExpansion = 1 << 20
)

// Parse decodes untrusted JSON, and returns it only if it is a valid interface.
func Parse(data []byte) (*Interface, error) {
	if len(data) > MaxJSONSize {
		return nil, fmt.Errorf("the library's interface is larger than %d MiB", MaxJSONSize>>20)
	}
	in := new(Interface)
	err := json.Unmarshal(data, in)
	if in.Version > Version {
		return nil, fmt.Errorf("the library's interface has version %d, and this toolchain knows versions up to %d; install a newer pnacl", in.Version, Version)
	}
	if err == nil {
		err = in.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("the library's interface is not valid: %w", err)
	}
	return in, nil
}

// Validate finds the first thing that is wrong with an interface. In a valid one:
//
//   - Every TypeID that has a meaning is an index in Types.
//   - The names of symbols, parameters, constants, fields, typedefs, structs, unions and enums are identifiers, or empty
//     where that is allowed. No two exports, imports or constants have one name. Other names are printable ASCII.
//   - A type reaches itself only through a pointer to a named struct or union, or to a typedef of any. So a walk that
//     stops at such pointers ends within MaxDepth levels and MaxExpansion steps.
//   - Sizes agree: a field lies inside its struct, and an array is as long as its elements.
func (in *Interface) Validate() error {
	if in.Version != Version {
		return fmt.Errorf("there is no version %d", in.Version)
	}
	for id := range in.Types {
		if slices.ContainsFunc(in.Types[id].parts(), func(part TypeID) bool { return !in.has(part) }) {
			return fmt.Errorf("type %d refers to a type that does not exist", id)
		}
	}
	if err := in.checkNesting(); err != nil {
		return err
	}
	for id := range in.Types {
		if err := in.checkType(&in.Types[id]); err != nil {
			return fmt.Errorf("type %d: %w", id, err)
		}
	}
	seen := map[string]bool{}
	for i, s := range slices.Concat(in.Exports, in.Imports) {
		if err := in.checkSymbol(s, i >= len(in.Exports)); err != nil {
			return fmt.Errorf("%.200q: %w", s.Name, err)
		}
		if seen[s.Name] {
			return fmt.Errorf("it has %.200q twice", s.Name)
		}
		seen[s.Name] = true
	}
	return checkConstants(in.Constants)
}

func (in *Interface) has(id TypeID) bool { return id >= 0 && int(id) < len(in.Types) }

// parts lists the types that t names.
func (t *Type) parts() []TypeID {
	switch t.Kind {
	case Pointer, Array, Typedef:
		return []TypeID{t.Elem}
	case Function:
		return append([]TypeID{t.Elem}, t.Params...)
	}
	parts := make([]TypeID, len(t.Fields))
	for i, f := range t.Fields {
		parts[i] = f.Type
	}
	return parts
}

// Underlying is the type behind any typedefs.
func (in *Interface) Underlying(id TypeID) *Type {
	t := &in.Types[id]
	for range MaxDepth {
		if t.Kind != Typedef {
			break
		}
		t = &in.Types[t.Elem]
	}
	return t
}

// IsRecord reports whether t is a struct or a union.
func (t *Type) IsRecord() bool { return t.Kind == Struct || t.Kind == Union }

// FittedEnumerators converts the enumerators to their type, as C does.
func (t *Type) FittedEnumerators() []Constant {
	list := slices.Clone(t.Enumerators)
	for i, c := range list {
		spare := 64 - 8*t.Size
		if list[i].Unsigned = !t.Signed; t.Signed {
			list[i].Value = c.Value << spare >> spare
		} else {
			list[i].Value = int64(uint64(c.Value) << spare >> spare)
		}
	}
	return list
}

func (in *Interface) checkNesting() error {
	type extent struct{ depth, steps int }
	extents := make([]extent, len(in.Types))
	var measure func(id TypeID, level int) bool
	measure = func(id TypeID, level int) bool {
		if extents[id].depth > 0 {
			return true
		}
		t, own := &in.Types[id], extent{1, 1}
		if level > MaxDepth { // which a cycle reaches too
			return false
		}
		// An anonymous struct without a typedef has no name by which it could point to itself.
		if t.Kind != Pointer || in.Types[t.Elem].Name == "" || !in.Underlying(t.Elem).IsRecord() {
			for _, part := range t.parts() {
				if !measure(part, level+1) {
					return false
				}
				own = extent{max(own.depth, extents[part].depth+1), min(own.steps+extents[part].steps, MaxExpansion+1)}
			}
		}
		extents[id] = own
		return own.depth <= MaxDepth && own.steps <= MaxExpansion
	}
	for id := range in.Types {
		if !measure(TypeID(id), 1) {
			return fmt.Errorf("type %d holds itself, is more than %d types deep, or is made of more than %d types", id, MaxDepth, MaxExpansion)
		}
	}
	return nil
}

var (
	identifier = lazy.MustCompile(`^[\pL_$][\pL\pN\pM_$]*$`)
	printable  = lazy.MustCompile(`^[ -~]*$`)
	words      = lazy.MustCompile(`^[A-Za-z_][A-Za-z0-9_ ]*$`)
)

// IsIdentifier reports whether a name is one that C allows.
func IsIdentifier(name string) bool { return identifier.MatchString(name) }

func isOptionalName(name string) bool { return name == "" || IsIdentifier(name) }

func (in *Interface) checkType(t *Type) error {
	if t.Align != 0 && bits.OnesCount32(t.Align) != 1 {
		return errors.New("its alignment is not a power of two")
	}
	if len(t.Fields) > 0 && !t.IsRecord() || len(t.Params) > 0 && t.Kind != Function || len(t.Enumerators) > 0 && t.Kind != Enum {
		return errors.New("it has members that its kind does not have")
	}
	sized := func(sizes ...uint32) bool { return t.Align > 0 && slices.Contains(sizes, t.Size) }
	var ok bool
	switch t.Kind {
	case Void:
		ok = t.Size == 0 && isOptionalName(t.Name)
	case Bool:
		ok = sized(1) && isOptionalName(t.Name)
	case Int:
		ok = sized(1, 2, 4, 8) && words.MatchString(t.Name)
	case Float:
		ok = sized(4, 8) && words.MatchString(t.Name)
	case Enum:
		if err := checkConstants(t.Enumerators); err != nil {
			return err
		}
		ok = sized(1, 2, 4, 8) && isOptionalName(t.Name)
	case Pointer:
		ok = sized(4) && t.Name == ""
	case Array:
		ok = t.Name == "" && t.Align > 0 && in.isObject(t.Elem) && uint64(t.Size) == uint64(t.Length)*uint64(in.Types[t.Elem].Size)
	case Struct, Union:
		return in.checkRecord(t)
	case Typedef:
		ok = IsIdentifier(t.Name) && t.Size == in.Types[t.Elem].Size
	case Function:
		result := in.Underlying(t.Elem).Kind
		ok = t.Size == 0 && t.Name == "" && result != Function && result != Array && !slices.ContainsFunc(t.Params, func(p TypeID) bool {
			kind := in.Underlying(p).Kind
			return kind == Void || kind == Function || kind == Array
		})
	case Unsupported:
		ok = printable.MatchString(t.Name)
	default:
		return fmt.Errorf("there is no kind %.40q", t.Kind)
	}
	if !ok {
		return fmt.Errorf("its name, size or parts are not those of the kind %s", t.Kind)
	}
	return nil
}

// isObject reports whether a field or an element may have a type.
func (in *Interface) isObject(id TypeID) bool {
	t := in.Underlying(id)
	return t.Kind != Void && t.Kind != Function && (!t.IsRecord() || !t.Incomplete)
}

func (in *Interface) checkRecord(t *Type) error {
	if !isOptionalName(t.Name) || t.Incomplete != (t.Align == 0) || t.Incomplete && (t.Size > 0 || len(t.Fields) > 0) {
		return fmt.Errorf("its name, size or parts are not those of the kind %s", t.Kind)
	}
	seen := map[string]bool{}
	for _, f := range t.Fields {
		member := in.Underlying(f.Type)
		end := (uint64(f.Offset) + uint64(member.Size)) * 8
		if f.Bits > 0 {
			end = uint64(f.Offset) + uint64(f.Bits)
		}
		switch {
		case !isOptionalName(f.Name) || f.Name != "" && seen[f.Name]:
			return fmt.Errorf("the field %.200q has no name of its own", f.Name)
		case !in.isObject(f.Type), f.Bits > 0 && member.Kind != Unsupported && (!member.isInteger() || uint64(f.Bits) > 8*uint64(member.Size)):
			return fmt.Errorf("the field %.200q has a type that it cannot have", f.Name)
		case end > uint64(t.Size)*8:
			return fmt.Errorf("the field %.200q lies outside it", f.Name)
		}
		seen[f.Name] = true
	}
	return nil
}

func (t *Type) isInteger() bool { return t.Kind == Int || t.Kind == Bool || t.Kind == Enum }

func (in *Interface) checkSymbol(s Symbol, imported bool) error {
	if !IsIdentifier(s.Name) || !in.has(s.Type) {
		return errors.New("its name is not an identifier, or its type does not exist")
	}
	t := in.Underlying(s.Type)
	switch {
	case imported && t.Kind != Function:
		return errors.New("an import is a function")
	case len(s.Parameters) != len(t.Params) || slices.ContainsFunc(s.Parameters, func(name string) bool { return !isOptionalName(name) }):
		return errors.New("each parameter has a name, which is an identifier or empty")
	}
	return nil
}

func checkConstants(constants []Constant) error {
	seen := make(map[string]bool, len(constants))
	for _, c := range constants {
		if !IsIdentifier(c.Name) || seen[c.Name] {
			return fmt.Errorf("the constant %.200q has no name of its own", c.Name)
		}
		seen[c.Name] = true
	}
	return nil
}
