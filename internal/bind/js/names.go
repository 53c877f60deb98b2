package js

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// The names that each kind of declaration cannot have.
const (
	keywords = `arguments await break case catch class const continue debugger default delete do else enum eval export extends false
		finally for function globalThis if implements import in instanceof interface let new null package private protected public
		return static super switch this throw true try typeof undefined var void while with yield `
	reservedTypes = keywords + `abstract any as asserts bigint boolean infer intrinsic keyof never number object pnacl readonly string
		symbol type types unique unknown __proto__`
	reservedConstants = keywords + apiNames + ` load pnacl types Library Imports Options __esModule`
	// An object with a function named then is taken for a promise, and one with toJSON or the like is called unasked.
	reservedMethods = `alloc callback close copy pointer __proto__ constructor then toJSON toString valueOf`
	reservedMembers = `__proto__`
)

// apiNames are the exports of runtime/api.d.ts.
const apiNames = `Argument ArrayType Basic Bytes CallbackError ClosedError Data Double Elements ExitError FunctionType Input Instance
	LibraryError List Nothing OpaqueType Options OutOfMemoryError Pointer PointerArgument PointerError PointerInput PointerType RecordType
	SignalError TrapError Type UnwindingError Value Variadic double pointerTo`

// identifier replaces the few characters that C allows in a name and JavaScript does not.
func identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '$' || unicode.In(r, unicode.L, unicode.Nd, unicode.Mn, unicode.Mc) && !unicode.Is(unicode.Pattern_Syntax, r) {
			return r
		}
		return '_'
	}, name)
}

// A rank says which of two declarations keeps a name that both want.
type rank int

const (
	declared rank = iota // a typedef, or anything but a type
	tag
	derived // we made the name up
)

// A scope gives out names. The losers of a clash get the suffixes _2, _3 and so on.
type scope struct {
	reserved string
	requests []request
}

type request struct {
	result *string
	cName  string
	rank   rank
}

// ask has settle put a name in result.
func (s *scope) ask(result *string, cName string, r rank) {
	s.requests = append(s.requests, request{result, cName, r})
}

// settle lets every name that needs no change keep itself, whatever the order of the declarations.
func (s *scope) settle() {
	taken := map[string]bool{}
	for name := range strings.FieldsSeq(s.reserved) {
		taken[name] = true
	}
	slices.SortStableFunc(s.requests, func(a, b request) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.cName, b.cName)) })
	var losers []request
	for _, r := range s.requests {
		if taken[r.cName] || identifier(r.cName) != r.cName {
			losers = append(losers, r)
		} else {
			*r.result, taken[r.cName] = r.cName, true
		}
	}
	clashes := map[string]int{}
	for _, r := range losers {
		want := identifier(r.cName)
		for *r.result = want; taken[*r.result]; {
			clashes[want]++
			*r.result = fmt.Sprintf("%s_%d", want, clashes[want]+1)
		}
		taken[*r.result] = true
	}
}
