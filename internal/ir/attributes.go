package ir

import "slices"

// AttrKind names an attribute, numbered as in bitcode. Those without a name here are carried by number.
type AttrKind uint32

// The attributes that passes look at.
const (
	AttrString                   AttrKind = 0
	AttrAlign                    AttrKind = 1
	AttrAlwaysInline             AttrKind = 2
	AttrByVal                    AttrKind = 3
	AttrInlineHint               AttrKind = 4
	AttrMinSize                  AttrKind = 6
	AttrNest                     AttrKind = 8
	AttrNoImplicitFloat          AttrKind = 13
	AttrNoInline                 AttrKind = 14
	AttrNoReturn                 AttrKind = 17
	AttrNoUnwind                 AttrKind = 18
	AttrOptSize                  AttrKind = 19
	AttrReturnsTwice             AttrKind = 23
	AttrSExt                     AttrKind = 24
	AttrStackProtect             AttrKind = 26
	AttrStackProtectAll          AttrKind = 27
	AttrStackProtectStrong       AttrKind = 28
	AttrSRet                     AttrKind = 29
	AttrUWTable                  AttrKind = 33
	AttrZExt                     AttrKind = 34
	AttrCold                     AttrKind = 36
	AttrConvergent               AttrKind = 43
	AttrOptNone                  AttrKind = 37
	AttrSwiftSelf                AttrKind = 46
	AttrSpeculativeLoadHardening AttrKind = 59
	AttrWillReturn               AttrKind = 61
	AttrNoFree                   AttrKind = 62
	AttrNoSync                   AttrKind = 63
	AttrNoMerge                  AttrKind = 66
	AttrNullPointerIsValid       AttrKind = 67
	AttrElementType              AttrKind = 77
	AttrMemory                   AttrKind = 86
)

// AttrForm is the shape of an attribute's value, numbered as in bitcode.
type AttrForm uint8

// The forms.
const (
	FormFlag      AttrForm = 0
	FormInt       AttrForm = 1
	FormKey       AttrForm = 3
	FormKeyValue  AttrForm = 4
	FormNoType    AttrForm = 5
	FormType      AttrForm = 6
	FormRange     AttrForm = 7
	FormRangeList AttrForm = 8
)

// Attr is one attribute.
type Attr struct {
	Form       AttrForm
	Kind       AttrKind
	Int        uint64
	Type       *Type
	Key, Value string
	Words      []uint64 // of a range or a list of ranges, as in bitcode
}

// StringAttr is "key"="value", or "key" alone if value is empty.
func StringAttr(key, value string) Attr {
	if value == "" {
		return Attr{Form: FormKey, Key: key}
	}
	return Attr{Form: FormKeyValue, Key: key, Value: value}
}

// AttrSet is the attributes of one place.
type AttrSet []Attr

// Get finds an attribute, or returns nil.
func (s AttrSet) Get(kind AttrKind) *Attr {
	for i := range s {
		if s[i].Kind == kind {
			return &s[i]
		}
	}
	return nil
}

// Has reports whether the attribute is there.
func (s AttrSet) Has(kind AttrKind) bool { return s.Get(kind) != nil }

// Lookup finds the value of a string attribute.
func (s AttrSet) Lookup(key string) (value string, ok bool) {
	for _, a := range s {
		if a.Kind == AttrString && a.Key == key {
			return a.Value, true
		}
	}
	return "", false
}

// Without is a copy that lacks the attributes for which drop is true.
func (s AttrSet) Without(drop func(Attr) bool) AttrSet {
	return slices.DeleteFunc(slices.Clone(s), drop)
}

// AttrList is the attributes of a function or a call. Lists are shared: do not change one. nil is the empty list.
type AttrList struct {
	Func, Result AttrSet
	Params       []AttrSet // may be shorter than the parameters
}

// OfFunc is the attributes of the function itself.
func (l *AttrList) OfFunc() AttrSet {
	if l == nil {
		return nil
	}
	return l.Func
}

// OfResult is the attributes of the result.
func (l *AttrList) OfResult() AttrSet {
	if l == nil {
		return nil
	}
	return l.Result
}

// OfParam is the attributes of parameter i.
func (l *AttrList) OfParam(i int) AttrSet {
	if l == nil || i >= len(l.Params) {
		return nil
	}
	return l.Params[i]
}

// WithFunc is a copy with other attributes for the function itself.
func (l *AttrList) WithFunc(set AttrSet) *AttrList {
	if l == nil {
		return &AttrList{Func: set}
	}
	return &AttrList{set, l.Result, l.Params}
}
