package golang

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// camelCase starts each word of a C name with a capital, and joins the words.
func camelCase(name string) string {
	var joined strings.Builder
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return !isAlphanumeric(r) }) {
		first, size := utf8.DecodeRuneInString(word)
		joined.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	return joined.String()
}

func exportedName(name string) string {
	if name = camelCase(name); !token.IsExported(name) {
		return "X" + name
	}
	return name
}

// constantName keeps a name such as Z_OK, as package syscall does.
func constantName(name string) string {
	if token.IsIdentifier(name) && token.IsExported(name) {
		return name
	}
	return exportedName(name)
}

// A rank says which of two declarations keeps a name that both want.
type rank int

const (
	declared  rank = iota // the name is the C name in Go's style
	secondary             // a further name of a type
	derived               // we made the name up
)

// A scope gives out names. The losers of a clash get the suffixes _2, _3 and so on.
type scope struct {
	taken    map[string]bool
	requests []request
}

type request struct {
	result      *string
	want, cName string
	rank        rank
}

func newScope(reserved ...string) scope {
	s := scope{taken: map[string]bool{}}
	for _, name := range reserved {
		s.taken[name] = true
	}
	return s
}

// newMethodScope also reserves the names for which go vet demands the signature of a standard interface.
func newMethodScope(reserved ...string) scope {
	return newScope(append(reserved, "GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadRune",
		"UnmarshalJSON", "UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte")...)
}

// ask has settle put a name in result.
func (s *scope) ask(result *string, want, cName string, r rank) {
	s.requests = append(s.requests, request{result, want, cName, r})
}

// settle favors the better rank, and then the shorter C name, so that f wins against f_ and _f.
func (s *scope) settle() {
	slices.SortStableFunc(s.requests, func(a, b request) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(len(a.cName), len(b.cName)), cmp.Compare(a.cName, b.cName))
	})
	var losers []request
	for _, r := range s.requests {
		if s.taken[r.want] {
			losers = append(losers, r)
		}
		*r.result, s.taken[r.want] = r.want, true
	}
	clashes := map[string]int{}
	for _, r := range losers {
		for s.taken[*r.result] {
			clashes[r.want]++
			*r.result = fmt.Sprintf("%s_%d", r.want, clashes[r.want]+1)
		}
		s.taken[*r.result] = true
	}
}

// parameterNames hides nothing that the body of a method uses.
func parameterNames(cNames []string, count int) []string {
	names, s := make([]string, count), newScope()
	for i := range names {
		name := ""
		if i < len(cNames) {
			name = camelCase(cNames[i])
		}
		first, size := utf8.DecodeRuneInString(name)
		name = string(unicode.ToLower(first)) + name[size:]
		_, isType := types.Universe.Lookup(name).(*types.TypeName)
		switch {
		case isType || token.IsKeyword(name) || slices.Contains([]string{"args", "ctx", "err", "fn", "host", "lib", "result", "unsafe"}, name):
			name += "Arg"
		case !token.IsIdentifier(name) || token.IsExported(name) || strings.HasPrefix(name, "pnacl"):
			name = fmt.Sprint("arg", i+1)
		}
		s.ask(&names[i], name, "", declared)
	}
	s.settle()
	return names
}
