package c

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// keywords cannot name a member in C or in C++, or are what the headers themselves need.
var keywords = setOf(`alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
	co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue contract_assert decltype default
	defined delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable
	namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
	return short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef typeid
	typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq
	NULL offsetof final override likely unlikely std pnacl size_t
	int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t`)

// members are the names that the C++ class and its namespace have of their own.
var members = setOf(`library imports sandbox handle close interrupt set_time_limit at ref_of alloc copy copy_string free callback check call`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// ascii spells an identifier in what every compiler takes.
func ascii(name string) string {
	var b strings.Builder
	for _, r := range name {
		if r < 0x80 && r != '$' {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "u%04X", r)
		}
	}
	return b.String()
}

var reserved = lazy.MustCompile(`^(_[_A-Z]|pnacl_|PNACL_)`)

// A scope gives out names that differ.
type scope struct {
	taken map[string]bool
	tries map[string]int
}

func newScope(taken ...string) *scope {
	return &scope{setOf(strings.Join(taken, " ")), map[string]int{}}
}

// claim takes a name, and that name with each suffix. One that is in use gets an underscore, and then a number.
func (s *scope) claim(wanted string, suffixes ...string) string {
	suffixes = append([]string{""}, suffixes...)
	name := wanted
	for slices.ContainsFunc(suffixes, func(suffix string) bool { return s.taken[name+suffix] }) {
		if s.tries[wanted]++; s.tries[wanted] == 1 {
			name = wanted + "_"
		} else {
			name = fmt.Sprint(wanted, "_", s.tries[wanted])
		}
	}
	for _, suffix := range suffixes {
		s.taken[name+suffix] = true
	}
	return name
}

// A name is how the two headers spell one declaration.
type name struct{ c, cxx string }

// bare makes a name fit to stand without the library's prefix.
func (m *model) bare(s *scope, text string) string {
	if text = ascii(text); reserved.MatchString(text) || strings.HasPrefix(text, m.namespace) {
		text = "x" + text
	}
	if keywords[text] {
		text += "_"
	}
	text = s.claim(text)
	m.bareNames[text] = true
	return text
}

func (m *model) prefixed(text string, suffixes ...string) string {
	return m.namespace + "_" + m.cNames.claim(ascii(text), suffixes...)
}

func (m *model) declare(text string, suffixes ...string) name {
	return name{m.prefixed(text, suffixes...), m.bare(m.cxxNames, text)}
}

// parameterNames end in an underscore, which keeps them from the macros of the library's own header.
func (m *model) parameterNames(given []string, count int) []string {
	s, names := newScope(), make([]string, count)
	for i := range names {
		text := fmt.Sprint("a", i+1)
		if i < len(given) {
			if own := strings.Trim(ascii(given[i]), "_"); own != "" && (own[0] < '0' || own[0] > '9') && !reserved.MatchString(own+"_") && !strings.HasPrefix(own, m.namespace) {
				text = own
			}
		}
		names[i] = s.claim(text + "_")
	}
	return names
}
