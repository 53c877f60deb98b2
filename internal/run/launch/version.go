package launch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// A version is a bundle's version, taken apart. The order is that of Semantic Versioning, widened to
// other usual spellings. docs/running.md gives examples.
type version struct {
	numbers []string
	stage   int      // -1 before the release that the numbers name, 1 after it
	suffix  []string // its words and numbers
	build   []string // the numbers after "+", if it has nothing else
}

var (
	hashLike       = lazy.MustCompile(`\bg[0-9a-f]{7,}\b|\b[0-9a-f]{7,}\b`)
	versionParts   = lazy.MustCompile(`^[^0-9]*([0-9]+(?:[._][0-9]+)*)([^+]*)\+?(.*)$`)
	versionWord    = lazy.MustCompile(`[0-9]+|[a-z]+`)
	commitsSince   = lazy.MustCompile(`^-[0-9]+-g[0-9a-f]{4,}(-dirty)?$`) // from git describe
	preReleaseMark = lazy.MustCompile(`^([-~]|[._ ]?(alpha|beta|rc|pre|dev|snapshot|[ab][0-9]))`)
)

// parseVersion fails for a text that has no place in the order, such as a name or a commit's hash.
func parseVersion(text string) (v version, ordered bool) {
	text = strings.ToLower(text)
	withoutHashes := hashLike.ReplaceAllStringFunc(text, func(word string) string {
		if isNumber(word) {
			return word
		}
		return strings.Repeat("#", len(word))
	})
	at := versionParts.FindStringSubmatchIndex(withoutHashes)
	if at == nil {
		return v, false
	}
	suffix, build := withoutHashes[at[4]:at[5]], text[at[6]:at[7]]
	v.numbers, v.suffix = versionWord.FindAllString(text[at[2]:at[3]], -1), versionWord.FindAllString(suffix, -1)
	for len(v.numbers) > 0 && strings.Trim(v.numbers[len(v.numbers)-1], "0") == "" {
		v.numbers = v.numbers[:len(v.numbers)-1]
	}
	switch {
	case len(v.suffix) == 0:
	case preReleaseMark.MatchString(suffix) && !commitsSince.MatchString(text[at[4]:at[5]]):
		v.stage = -1
	default:
		v.stage = 1
	}
	if isNumber(strings.ReplaceAll(build, ".", "")) {
		v.build = versionWord.FindAllString(build, -1)
	}
	return v, true
}

func isNumber(word string) bool { return strings.Trim(word, "0123456789") == "" }

func (v version) compare(other version) int {
	order := cmp.Or(slices.CompareFunc(v.numbers, other.numbers, compareWords), cmp.Compare(v.stage, other.stage),
		slices.CompareFunc(v.suffix, other.suffix, compareWords))
	if order != 0 || v.build == nil || other.build == nil {
		return order
	}
	return slices.CompareFunc(v.build, other.build, compareWords)
}

// compareWords puts numbers first, by value, then "dev", and then other words, by the alphabet.
func compareWords(a, b string) int {
	rank := func(word string) int {
		if isNumber(word) {
			return 0
		} else if word == "dev" {
			return 1
		}
		return 2
	}
	if isNumber(a) && isNumber(b) {
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
