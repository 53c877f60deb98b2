package instrument

import (
	"bytes"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// File is a preprocessed source that has annotations.
type File struct {
	Options
	text    string
	tokens  []ctoken.Token // without the directives
	partner []int          // of each bracket
	parent  []int          // the bracket around each token, or -1
	markers []marker
	defines []ctoken.Token
	sites   []*site

	// In a file with secrets:
	marksBytes   bool           // it calls pnacl_secret
	marked       []*site        // the constants that it gives to pnacl_secret; only first is set, and is the name
	fields       map[int]*field // by the token of the name
	secretFields map[fieldName]bool
	opensRecord  map[int]bool // by brace
}

// A site is one annotation in the text. All its numbers are those of tokens.
type site struct {
	number      int
	first, last int // the whole attribute specifier
	word        int // "annotate"
	literals    []ctoken.Token
	predicate   string
	expression  string
	contract    *acsl.Contract

	kind      string // "" for a declaration that nothing in the file defines or uses
	label     string
	statement int               // its first token
	bodies    []int             // the opening braces of the functions that it, or its parameter, belongs to
	renamed   map[string]string // what the definition calls the parameters of a prototype
	isField   bool
	isGlobal  bool
	constant  *constant
}

func (s *site) isSecret() bool { return s.contract.Has(acsl.OpSecret) }

// MayAnnotate is a quick test of a source or a header. It is false only if the file cannot bring in an annotation.
func MayAnnotate(text []byte) bool {
	words := []string{"annotate", "PNACL_ANNOT", "pnacl_secret", "ct_poison", "VALGRIND_MAKE_MEM_UNDEFINED"}
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

// SeemsAnnotated also sees the usual annotation whose macro comes from a header.
func SeemsAnnotated(text []byte) bool {
	keywords := []string{acsl.Requires, acsl.Ensures, acsl.Invariant, acsl.Assert}
	return MayAnnotate(text) || slices.ContainsFunc(keywords, func(k string) bool { return bytes.Contains(text, []byte(k)) })
}

// Find parses the annotations in the output of "clang -E -dD". It returns nil if there are none.
func Find(preprocessed string) (*File, error) {
	preprocessed = strings.TrimPrefix(preprocessed, "\ufeff") // a user's own .i file may have a byte order mark
	f := &File{text: preprocessed}
	var definedBefore []int
	for _, t := range ctoken.Scan(preprocessed) {
		switch {
		case t.Kind != ctoken.Directive:
			f.tokens = append(f.tokens, t)
		case strings.HasPrefix(t.Text, "#define ") || strings.HasPrefix(t.Text, "#undef "):
			f.defines, definedBefore = append(f.defines, t), append(definedBefore, len(f.tokens))
		case strings.HasPrefix(t.Text, "#pragma clang attribute") && (strings.Contains(t.Text, `"\\`) || declaresSecret.MatchString(t.Text)):
			return nil, diag.Errorf(f.position(t.At), "an annotation cannot come from a pragma").Note("write it on each declaration")
		default:
			f.addMarker(t)
		}
	}
	f.matchBrackets()
	known, defined := macros{}, 0
	for i := range f.tokens {
		f.marksBytes = f.marksBytes || f.at(i) == "__pnacl_secret_bytes" && f.at(i-1) != "void" // not its declaration
		s := f.siteAt(i)
		if s == nil {
			continue
		}
		for ; defined < len(f.defines) && definedBefore[defined] <= i; defined++ {
			known.apply(f.defines[defined].Text)
		}
		if err := f.parse(s, known); err != nil {
			return nil, err
		}
		f.sites = append(f.sites, s)
	}
	if len(f.sites) == 0 && !f.marksBytes {
		return nil, nil
	}
	return f, nil
}

// at is the text of a token, or "" outside the file.
func (f *File) at(i int) string {
	if i < 0 || i >= len(f.tokens) {
		return ""
	}
	return f.tokens[i].Text
}

func (f *File) isAny(i int, texts string) bool {
	return slices.Contains(strings.Fields(texts), f.at(i))
}

func (f *File) isOpen(i int) bool { return f.at(i) == "(" || f.at(i) == "[" || f.at(i) == "{" }

func (f *File) isClose(i int) bool { return f.at(i) == ")" || f.at(i) == "]" || f.at(i) == "}" }

// matchBrackets gives a bracket that has no partner itself as one. Clang will refuse that file.
func (f *File) matchBrackets() {
	f.partner, f.parent = make([]int, len(f.tokens)), make([]int, len(f.tokens))
	open := -1
	for i := range f.tokens {
		if f.partner[i] = i; f.isClose(i) && open >= 0 {
			f.partner[i], f.partner[open], open = open, i, f.parent[open]
		}
		if f.parent[i] = open; f.isOpen(i) {
			open = i
		}
	}
}

// specifierAt returns the last token of the attribute specifier that starts at i, or -1.
func (f *File) specifierAt(i int) int {
	switch {
	case f.isAny(i, "__attribute__ __attribute") && f.at(i+1) == "(":
		return f.partner[i+1]
	case f.at(i) == "[" && f.at(i+1) == "[":
		return f.partner[i]
	}
	return -1
}

// siteAt recognizes annotate("\\...") in an attribute specifier.
func (f *File) siteAt(word int) *site {
	if f.at(word) != "annotate" && f.at(word) != "__annotate__" || f.at(word+1) != "(" {
		return nil
	}
	s := &site{number: len(f.sites), word: word, first: f.parent[word] - 1}
	if f.at(s.first) == "(" {
		s.first--
	}
	s.last = f.specifierAt(s.first)
	i := word + 2
	for f.at(i) == "(" {
		i++
	}
	for ; f.tokens[i].Kind == ctoken.String; i++ {
		text, _ := ctoken.Unquote(f.at(i))
		s.literals, s.predicate = append(s.literals, f.tokens[i]), s.predicate+text
	}
	if s.last < word || !strings.HasPrefix(strings.TrimSpace(s.predicate), `\`) && !f.lacksBackslash(s) {
		return nil
	}
	return s
}

var (
	loneBackslash  = lazy.MustCompile(`^"\s*\\(requires|ensures|invariant|assert|secret|sensitive)\b`)
	bareKeyword    = lazy.MustCompile(`^\s*(requires|ensures|invariant|assert)\b`)
	declaresSecret = lazy.MustCompile(`(^|\\|invariant\s+)(secret|sensitive)\s*\(\s*\)`)
)

// hasLoneBackslash recognizes "\ensures" and its like, in which C took the start of the keyword for an escape.
func (s *site) hasLoneBackslash() bool {
	return len(s.literals) > 0 && loneBackslash.MatchString(s.literals[0].Text)
}

// lacksBackslash recognizes a string that was meant for us, and not for another tool. PNACL_ANNOT says __annotate__.
func (f *File) lacksBackslash(s *site) bool {
	return s.hasLoneBackslash() || declaresSecret.MatchString(s.predicate) ||
		bareKeyword.MatchString(s.predicate) && (f.at(s.word) == "__annotate__" || strings.Contains(s.predicate, `\`))
}

func (f *File) parse(s *site, known macros) error {
	if s.hasLoneBackslash() {
		return f.fault(s, 0, "C takes this backslash for the start of an escape", `write two, as in "\\ensures"`)
	} else if !strings.HasPrefix(strings.TrimSpace(s.predicate), `\`) {
		return f.fault(s, 0, "an annotation starts with a backslash", `write it as in "\\invariant \\secret()"`)
	} else if at := strings.IndexByte(s.predicate, 0); at >= 0 {
		return f.fault(s, at, "an annotation cannot hold a zero byte", `write '\\0' with two backslashes`)
	}
	written := ctoken.Scan(s.predicate)
	tokens, err := known.expand(written)
	if err == nil {
		s.contract, err = acsl.Parse(tokens)
	}
	if err != nil {
		return f.fault(s, err.At, err.Message, err.Hint)
	}
	if !slices.Equal(tokens, written) {
		s.expression = spell(tokens)
	}
	return f.classify(s)
}

func spell(tokens []ctoken.Token) string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.Text
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// before is the token that precedes a site, and the other specifiers that stand with it.
func (f *File) before(s *site) int {
	for i := s.first - 1; ; {
		switch open := f.partner[max(i, 0)]; {
		case f.specifierAt(open) == i && i >= 0:
			i = open - 1
		case f.specifierAt(open-1) == i && i >= 0:
			i = open - 2
		default:
			return i
		}
	}
}

// classify finds out whether a site is on a statement, and refuses the declarations of which clang would keep no trace.
func (f *File) classify(s *site) error {
	before, after := f.before(s), s.last+1
	for f.specifierAt(after) > after {
		after = f.specifierAt(after) + 1
	}
	hasLabel := f.at(before) == ":" && !f.isAny(before-1, "public private protected")
	isKeyword := f.isAny(after, "for while do if switch return goto break continue try throw asm __asm__")
	if hasLabel || isKeyword || f.isAny(before, "; { } else do") && f.isAny(after, "{ ;") {
		s.kind, s.statement = annotation.Statement, after
		if hasLabel && before > 0 && f.tokens[before-1].Kind == ctoken.Word && !f.isAny(before-2, "case ::") && f.at(before-1) != "default" {
			s.label = f.at(before - 1)
		}
		if slices.ContainsFunc(f.tokens[s.first:s.last], func(t ctoken.Token) bool { return t.Text == "," }) {
			return f.fault(s, -1, "an annotation on a statement must stand alone in its attribute", "give the others an attribute of their own")
		} else if f.startsDeclaration(after) {
			return f.labelledDeclaration(s)
		} else if !isKeyword && f.endsStatementExpression(after) {
			return f.fault(s, -1, "the value of a statement expression cannot be annotated",
				"annotate its assignment to a variable; or, if the value is not used, put braces around the statement")
		}
		return nil
	}
	words := f.declaration(s.first)
	colon := slices.Index(words, ":")
	switch {
	case f.at(after) == "case" || f.at(after+1) == ":" && f.isAny(before, "; { }") && !f.isAny(after, "int unsigned signed"):
		return f.fault(s, -1, "the annotation stands before a label", "put it after the label, as in step1: PNACL_ANNOT(...)")
	case lacksBody(words):
		return f.fault(s, -1, "the function has no body that could be annotated", "annotate each override, or write a body in braces")
	case len(words) == 2 && f.isAny(after, "struct union class enum") && f.at(after+2) == "{" && f.at(f.partner[after+2]+1) == ";",
		f.isAny(before, "struct union class enum namespace") || slices.Contains(words, "typedef") || slices.Contains(words, "using"):
		return f.fault(s, -1, "a type cannot be annotated", "annotate the variables or the fields that have it")
	case f.at(f.parent[s.first]) == "{" && f.opensEnum(f.parent[s.first]):
		return f.fault(s, -1, "an enumerator cannot be annotated", "annotate the variables that hold it")
	case colon > 0 && !slices.ContainsFunc(words[:colon], func(w string) bool { return w == "(" || w == "=" }) && f.at(f.parent[s.first]) == "{":
		return f.fault(s, -1, "a bit-field cannot be annotated", "make it a whole field, or annotate the variable that holds it")
	}
	return nil
}

// endsStatementExpression recognizes the x of "({ ...; x; })".
func (f *File) endsStatementExpression(i int) bool {
	if f.at(i) == "" || f.isAny(i, "{ ;") {
		return false
	}
	return f.at(f.parent[i]-1) == "(" && f.declarationEnd(i)+1 == f.partner[f.parent[i]]
}

// startsDeclaration knows the usual forms, "T x", "T *x =" and "T &x =". Only clang knows them all.
func (f *File) startsDeclaration(i int) bool {
	isName := func(i int) bool { return f.at(i) != "" && f.tokens[i].Kind == ctoken.Word }
	const others = "for while do if switch case return goto throw new delete sizeof asm __asm __asm__ __extension__ __real__ __imag__ co_await co_yield co_return not compl"
	if !isName(i) || f.isAny(i, others) || f.isAny(i+1, "and or xor bitand bitor not_eq and_eq or_eq xor_eq") {
		return false
	}
	next := i + 1
	for f.isAny(next, "* &") {
		next++
	}
	return isName(next) && (next == i+1 || f.at(next+1) == "=")
}

// labelledDeclaration refuses what would end the scope of the declared names, and so the life of their objects, at once.
func (f *File) labelledDeclaration(s *site) error {
	return f.fault(s, -1, "a declaration cannot be annotated as a statement",
		"to annotate the variable, put a semicolon after the label; or put braces around the declaration and its uses")
}

// lacksBody recognizes the declaration of a function that is pure or defaulted. A pure destructor has a body elsewhere.
func lacksBody(words []string) bool {
	end := strings.Join(words[max(len(words)-2, 0):], " ")
	return end == "= default" || end == "= 0" && slices.Contains(words, "virtual") && !slices.Contains(words, "~")
}

func (f *File) opensEnum(brace int) bool {
	words := f.declaration(brace)
	return slices.Contains(words, "enum") && !slices.Contains(words, "(")
}

// declaration lists the tokens around i that belong to its declaration, and of each bracket only the opening one.
func (f *File) declaration(i int) (words []string) {
	if i = f.declarationStart(i, "; } public private protected"); f.at(i) == ":" {
		i++
	}
	for ; f.at(i) != "" && !f.isAny(i, "; {") && !f.isClose(i); i = f.partner[i] + 1 {
		if last := f.specifierAt(i); last > i {
			i = f.partner[last]
		} else {
			words = append(words, f.at(i))
		}
	}
	return words
}

// declarationStart goes back from token i to one of some others, or to the bracket around it.
func (f *File) declarationStart(i int, after string) int {
	for i > 0 && !f.isAny(i-1, after) && !f.isOpen(i-1) {
		i = f.partner[i-1]
	}
	return i
}

// declarationEnd is the semicolon after token i, or the bracket that closes first.
func (f *File) declarationEnd(i int) int {
	for f.at(i) != "" && f.at(i) != ";" && !f.isClose(i) {
		i = f.partner[i] + 1
	}
	return i
}

// declaredName guesses what the declaration around token i declares.
func (f *File) declaredName(i int) (name, kind string) {
	words := f.declaration(i)
	if f.at(f.parent[i]) == "(" { // of the parameters, the one that i is in
		commas := 0
		for j := f.parent[i] + 1; j < i; j = f.partner[j] + 1 {
			if f.at(j) == "," {
				commas++
			}
		}
		for range commas {
			words = words[slices.Index(words, ",")+1:]
		}
	}
	end := slices.IndexFunc(append(words, ","), func(w string) bool { return len(w) == 1 && strings.Contains("([=,", w) })
	if end > 0 {
		name = words[end-1]
	}
	if end < len(words) && words[end] == "(" {
		return name, annotation.Function
	}
	return name, annotation.Variable
}
