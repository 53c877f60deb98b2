package instrument

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// A marker says which line of which file follows the byte at.
type marker struct {
	at, line int
	file     string // as a literal
	system   bool
}

var markerSyntax = lazy.MustCompile(`^#(?:line)? (\d+) (".*")([ \d]*)$`)

func (f *File) addMarker(t ctoken.Token) {
	if parts := markerSyntax.FindStringSubmatch(t.Text); parts != nil {
		line, _ := strconv.Atoi(parts[1])
		f.markers = append(f.markers, marker{t.After(), line, parts[2], strings.Contains(parts[3], "3")})
	}
}

// markerFor is a marker that would stand right before the line that holds the byte at.
func (f *File) markerFor(at int) marker {
	m := marker{line: 2, file: `"<stdin>"`}
	if i, _ := slices.BinarySearchFunc(f.markers, at, func(m marker, at int) int { return cmp.Compare(m.at, at) }); i > 0 {
		m = f.markers[i-1]
	}
	m.line += strings.Count(f.text[m.at:at], "\n") - 1
	return m
}

func (f *File) position(at int) diag.Pos {
	m := f.markerFor(at)
	file, _ := ctoken.Unquote(m.file)
	return diag.Pos{File: file, Line: m.line}
}

// resume is the text after which clang takes itself to be at the byte at again.
func (f *File) resume(at int) string {
	m, flag := f.markerFor(at), ""
	if m.system {
		flag = " 3"
	}
	return fmt.Sprintf("\n# %d %s%s\n%*s", m.line, m.file, flag, at-strings.LastIndexByte(f.text[:at], '\n')-1, "")
}

// fault is an error at a byte of a site's predicate, or with -1 at its start. It shows the line, with a caret.
func (f *File) fault(s *site, at int, message, hint string) error {
	at = max(at, 0)
	pos := f.position(f.tokens[s.first].At)
	line, column := strings.NewReplacer("\n", " ").Replace(s.predicate), at
	if source, err := os.ReadFile(pos.File); err == nil {
		text := strings.TrimPrefix(string(source), "\ufeff")
		if found := s.findIn(text, pos.Line, at); found >= 0 {
			start := strings.LastIndexByte(text[:found], '\n') + 1
			line, _, _ = strings.Cut(text[start:], "\n")
			column = found - start
			pos.Line, pos.Column = 1+strings.Count(text[:start], "\n"), column+1
		}
	}
	const margin = 100
	from := max(column-margin, 0)
	indent := strings.Map(func(r rune) rune { return map[bool]rune{true: '\t', false: ' '}[r == '\t'] }, line[from:column])
	err := diag.Errorf(pos, "%s", message).Note("%s", strings.TrimRight(line[from:min(column+margin, len(line))], "\r")).Note("%s^", indent)
	if hint != "" {
		err.Note("%s", hint)
	}
	return err
}

// findIn returns where the source spells a byte of the predicate, or -1. The preprocessor has joined the lines
// of a macro's arguments, so each literal is looked for from the first line on.
func (s *site) findIn(source string, line, at int) int {
	from := 0
	for range line - 1 {
		from += strings.IndexByte(source[from:], '\n') + 1
	}
	for i, literal := range s.literals {
		found := strings.Index(source[from:], literal.Text)
		if found < 0 { // it may be in a macro's definition, further up
			if from, found = 0, strings.Index(source, literal.Text); found < 0 {
				return -1
			}
		}
		from += found
		_, offsets := ctoken.Unquote(literal.Text)
		if at < len(offsets) {
			return from + offsets[at]
		} else if i == len(s.literals)-1 {
			return from + len(literal.Text) - 1
		}
		at, from = at-len(offsets), from+len(literal.Text)
	}
	return -1
}

var nameError = lazy.MustCompile(`(?m)^<annotation (\d+)>:(\d+):(?:\d+:)? error: ([^;\n]*)(?:; (.*))?$`)

// restate turns clang's errors about the rewritten text into one about the annotation.
func (f *File) restate(messages string) error {
	parts := nameError.FindStringSubmatch(messages)
	if parts == nil && len(f.constants()) > 0 {
		return fmt.Errorf("the value of a secret constant is known only at run time, and cannot be a size, a label or part of another constant:\n%s", strings.TrimSpace(messages))
	} else if parts == nil {
		return fmt.Errorf("an annotation stands where it cannot, or the file has an error:\n%s", strings.TrimSpace(messages))
	}
	number, _ := strconv.Atoi(parts[1])
	line, _ := strconv.Atoi(parts[2])
	s := f.sites[number]
	return f.fault(s, line-1, parts[3], cmp.Or(parts[4], f.suggest(s, parts[3]), "a predicate can name what is declared before the annotated code"))
}

// suggest looks near a site for what an undeclared name was meant to be. Clang knows no macros by now, and does not
// correct short names.
func (f *File) suggest(s *site, message string) string {
	const reach = 300
	var names []string
	for _, t := range f.tokens[max(s.first-reach, 0):min(s.last+reach, len(f.tokens))] {
		if t.Kind == ctoken.Word {
			names = append(names, t.Text)
		}
	}
	for _, define := range f.defines {
		names = append(names, strings.Fields(define.Text)[1])
	}
	if name, isUndeclared := strings.CutPrefix(message, "use of undeclared identifier "); isUndeclared {
		if near := diag.Nearest(strings.Trim(name, "'"), names); near != "" {
			return "did you mean " + near + "?"
		}
	}
	return ""
}
