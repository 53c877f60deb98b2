package headers

import (
	"bytes"
	"context"
	"os"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// An origin is one inclusion of a file.
type origin struct {
	own    bool    // it is the library's, and not a standard header
	header *header // the nearest named one: itself, or one that includes it
	named  bool    // it is that header
}

// A line is one of the preprocessor's output.
type line struct {
	offset int
	pos    diag.Pos
	origin
}

type macro struct {
	body       string
	candidate  bool // it is the library's, and has no parameters
	definition int  // its place in preprocessed.order
}

type preprocessed struct {
	text   []byte // without the macros
	lines  []line
	macros map[string]macro
	order  []string
}

var (
	lineMarker = lazy.MustCompile(`^# (\d+) (".*")( [12])?( \d)*\n`)
	directive  = lazy.MustCompile(`^#(define|undef) ([^ (\n]+)(\([^)]*\))? ?(.*)\n`)
)

func (r *reader) preprocess(ctx context.Context) (*preprocessed, error) {
	var output bytes.Buffer
	if _, err := r.clang(ctx, r.source, &output, "-E", "-dD", "-x", r.language()); err != nil {
		return nil, err
	}
	p := &preprocessed{macros: map[string]macro{}}
	stack, pos := []origin{{}}, diag.Pos{}
	for text := range strings.Lines(output.String()) {
		here := stack[len(stack)-1]
		p.lines = append(p.lines, line{len(p.text), pos, here})
		pos.Line++
		if parts := lineMarker.FindStringSubmatch(text); parts != nil {
			pos.Line, _ = strconv.Atoi(parts[1])
			pos.File, _ = strconv.Unquote(parts[2])
			if parts[3] == " 1" {
				stack = append(stack, r.enter(pos.File, here))
			} else if parts[3] == " 2" && len(stack) > 1 {
				stack = stack[:len(stack)-1]
			}
			pos.File = strings.TrimPrefix(pos.File, "./")
		} else if parts := directive.FindStringSubmatch(text); parts != nil {
			if delete(p.macros, parts[2]); parts[1] == "define" {
				p.macros[parts[2]] = macro{parts[4], here.own && parts[3] == "", len(p.order)}
				p.order = append(p.order, parts[2])
			}
			text = "\n"
		}
		p.text = append(p.text, text...)
	}
	return p, nil
}

func (r *reader) enter(path string, from origin) origin {
	file, err := os.Stat(path)
	if err != nil { // <built-in> or <command line>
		return origin{}
	}
	if h := r.headerOf(file); h != nil {
		return origin{own: true, header: h, named: true}
	}
	return origin{own: !r.isStandard(path), header: from.header}
}

func (p *preprocessed) lineAt(offset int) line {
	return p.lines[max(sort.Search(len(p.lines), func(i int) bool { return p.lines[i].offset > offset })-1, 0)]
}

// integerCandidates lists the library's macros that clang can safely be asked to evaluate.
func (p *preprocessed) integerCandidates() (names []string) {
	unsafe := p.unsafeMacros()
	for i, name := range p.order {
		if m := p.macros[name]; m.candidate && m.definition == i && m.body != "" && !unsafe[name] {
			names = append(names, name)
		}
	}
	return names
}

var (
	literal = lazy.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`)
	word    = lazy.MustCompile(`[\pL\pN_$]+`)
	// What depends on where or when it is expanded, or changes the compiler's state.
	unsteady = []string{"__LINE__", "__COUNTER__", "__INCLUDE_LEVEL__", "__FILE__", "__FILE_NAME__", "__BASE_FILE__", "__DATE__", "__TIME__", "__TIMESTAMP__", "_Pragma"}
)

// unsafeMacros finds those that are unsteady, or whose error could spread to the next line of the probe, and their users.
func (p *preprocessed) unsafeMacros() map[string]bool {
	work, users := slices.Clone(unsteady), map[string][]string{}
	for name, m := range p.macros {
		body := literal.ReplaceAllString(m.body, "0")
		if !isBalanced(body) {
			work = append(work, name)
		}
		for _, used := range word.FindAllString(body, -1) {
			users[used] = append(users[used], name)
		}
	}
	unsafe := map[string]bool{}
	for i := 0; i < len(work); i++ { // the list grows
		if name := work[i]; !unsafe[name] {
			unsafe[name], work = true, append(work, users[name]...)
		}
	}
	return unsafe
}

// isBalanced reports whether brackets match, with no semicolon or stray quote outside them.
func isBalanced(body string) bool {
	var open []int
	for _, c := range body {
		if kind := strings.IndexRune("([{", c); kind >= 0 {
			open = append(open, kind)
		} else if kind := strings.IndexRune(")]}", c); kind >= 0 {
			if len(open) == 0 || open[len(open)-1] != kind {
				return false
			}
			open = open[:len(open)-1]
		} else if c == '"' || c == '\'' || c == ';' && len(open) == 0 {
			return false
		}
	}
	return len(open) == 0
}
