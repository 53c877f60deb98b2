package cc

import (
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// A versionScript says which symbols a shared library keeps to itself. The versions in it do not matter, since a
// program is linked with the very library that it runs with.
type versionScript struct {
	exact    map[scriptName]bool // whether each is local
	patterns []scriptPattern
	hasCXX   bool
}

type scriptName struct {
	text string
	cxx  bool // text is demangled
}

type scriptPattern struct {
	scriptName
	local bool
}

var scriptToken = lazy.MustCompile(`(?s:/\*.*?\*/)|#.*|"[^"]*"|[{};]|(::|[^\s{};:"#])+|:`)

func readVersionScripts(paths []string) (*versionScript, error) {
	script := &versionScript{exact: map[scriptName]bool{}}
	for _, file := range paths {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("cannot read the version script %s: %w", file, cli.WithoutPath(err))
		}
		if !script.parse(strings.TrimPrefix(string(text), cli.ByteOrderMark)) {
			return nil, fmt.Errorf("the braces of the version script %s do not match", file)
		}
	}
	return script, nil
}

func (s *versionScript) parse(text string) (ok bool) {
	var tokens []string
	for _, token := range scriptToken.FindAllString(text, -1) {
		if !cli.HasAnyPrefix(token, "/*", "#") {
			tokens = append(tokens, token)
		}
	}
	depth, local, cxx := 0, false, false
	for words := cli.WordList(append(tokens, ";")); len(words) > 1 && depth >= 0; {
		switch token := words.Next(); {
		case token == "{":
			depth++
		case token == "}":
			depth--
			local, cxx = local && depth > 0, false
		case depth == 0 || token == ";" || token == ":":
		case words[0] == ":":
			local = token == "local"
		case token == "extern" && words[0][0] == '"':
			cxx = words.Next() == `"C++"`
			s.hasCXX = s.hasCXX || cxx
		case token[0] != '"' && strings.ContainsAny(token, "*?["):
			s.patterns = append(s.patterns, scriptPattern{scriptName{strings.ReplaceAll(token, "[!", "[^"), cxx}, local})
		default:
			name := scriptName{strings.Trim(token, `"`), cxx}
			before, seen := s.exact[name]
			s.exact[name] = local && (before || !seen)
		}
	}
	return depth == 0
}

// hides lets a name beat a pattern, and a pattern beat "*". Among equals, global wins.
func (s *versionScript) hides(symbol string) bool {
	forms := map[bool]string{false: symbol}
	if s.hasCXX {
		forms[true] = demangle.Filter(symbol)
	}
	for _, cxx := range []bool{false, true} {
		if local, found := s.exact[scriptName{forms[cxx], cxx}]; found {
			return local
		}
	}
	best, local := 0, false
	for _, p := range s.patterns {
		rank := 2
		if p.text == "*" {
			rank = 1
		}
		// The slash of an operator's name is no separator.
		if ok, _ := path.Match(p.text, strings.ReplaceAll(forms[p.cxx], "/", "\x00")); ok && (rank > best || rank == best && !p.local) {
			best, local = rank, p.local
		}
	}
	return local
}
