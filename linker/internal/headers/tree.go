package headers

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// A node is what matters of a declaration in clang's syntax tree.
type node struct {
	Kind, Name, MangledName string
	StorageClass, TLS, Init string
	Inline, Constexpr       bool
	IsImplicit              bool
	Loc                     struct{ Offset int }
	Type                    struct{ QualType string }
	Inner                   []json.RawMessage
}

// findings is what the syntax tree has.
type findings struct {
	text      *preprocessed
	symbols   []*Declaration
	byName    map[string]*Declaration
	origins   map[*Declaration][]origin
	constants []string // variables that may be integer constants
	skipped   []Skipped
}

// readTree takes the tree as it comes, since that of a C++ header can be hundreds of megabytes.
func (r *reader) readTree(ctx context.Context, text *preprocessed) (*findings, error) {
	f := &findings{text: text, byName: map[string]*Declaration{}, origins: map[*Declaration][]origin{}}
	tree, sink := io.Pipe()
	decoded := make(chan error)
	go func() {
		err := f.decode(json.NewDecoder(tree))
		_, _ = io.Copy(io.Discard, tree)
		decoded <- err
	}()
	language := map[bool]string{false: "cpp-output", true: "c++-cpp-output"}[r.CXX]
	_, err := r.clang(ctx, text.text, unindenting{sink}, "-fsyntax-only", "-Xclang", "-skip-function-bodies", "-Xclang", "-ast-dump=json", "-x", language)
	_ = sink.Close()
	if decodeErr := <-decoded; err == nil && decodeErr != nil {
		err = fmt.Errorf("reading clang's syntax tree of the headers: %w", decodeErr)
	}
	f.assign()
	return f, err
}

// unindenting drops the spaces that start a line. They are most of a deep tree, and the decoder is slow to skip them.
type unindenting struct{ io.Writer }

func (u unindenting) Write(text []byte) (int, error) {
	kept := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		if len(kept) > 0 { // the first may go on from the last write
			line = bytes.TrimLeft(line, " ")
		}
		kept = append(kept, line...)
	}
	_, err := u.Writer.Write(kept)
	return len(text), err
}

func (f *findings) decode(d *json.Decoder) error {
	for token := json.Token(nil); token != json.Delim('['); { // the unit's only array holds its declarations
		var err error
		if token, err = d.Token(); err != nil {
			return err
		}
	}
	for d.More() {
		var n node
		if err := d.Decode(&n); err != nil {
			return err
		}
		if err := f.visit(&n, ""); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) children() ([]node, error) {
	nodes := make([]node, len(n.Inner))
	for i, raw := range n.Inner {
		if err := json.Unmarshal(raw, &nodes[i]); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (f *findings) visit(n *node, scope string) error {
	at := f.text.lineAt(n.Loc.Offset)
	if !at.own || n.IsImplicit || !slices.Contains([]string{"LinkageSpecDecl", "NamespaceDecl", "FunctionDecl", "VarDecl"}, n.Kind) {
		return nil
	}
	inner, err := n.children()
	if n.Kind == "FunctionDecl" || n.Kind == "VarDecl" {
		f.add(n, inner, scope, at)
		return err
	}
	if n.Name != "" {
		scope += n.Name + "::"
	}
	for i := range inner {
		err = cmp.Or(err, f.visit(&inner[i], scope))
	}
	return err
}

const overloaded = `it is overloaded; declare one of the functions extern "C"`

func isMangled(symbol string) bool { return strings.HasPrefix(symbol, "_Z") }

func (f *findings) add(n *node, inner []node, scope string, at line) {
	static, mangled := n.StorageClass == "static", isMangled(n.MangledName)
	skip := func(why string) {
		if at.named && at.header.exported {
			f.skipped = append(f.skipped, Skipped{n.MangledName, why})
		}
	}
	d := f.byName[n.Name]
	switch {
	case n.Kind == "VarDecl" && n.Init != "" && (static || mangled || n.Constexpr):
		if scope == "" && !slices.Contains(f.constants, n.Name) {
			f.constants = append(f.constants, n.Name)
		}
		return
	case n.TLS != "":
		skip("it is thread-local; export a function that returns its address")
		return
	case static && !n.Inline && d == nil:
		return
	case mangled && (scope != "" || !cdecl.IsIdentifier(n.Name)):
		skip(`it is in a namespace or is an operator; declare a function that is extern "C"`)
		return
	case d != nil && d.symbol != n.MangledName && (mangled || isMangled(d.symbol)):
		if d.isOverloaded = true; mangled {
			skip(overloaded)
			return
		}
		// Of overloads, only the one with C linkage counts.
		f.skipped = append(f.skipped, Skipped{d.symbol, overloaded})
		d.Pos, d.Parameters, d.isInline, d.qualified, f.origins[d] = at.pos, nil, false, scope+n.Name, nil
	case d == nil:
		d = &Declaration{Name: n.Name, Pos: at.pos, qualified: scope + n.Name}
		f.byName[n.Name], f.symbols = d, append(f.symbols, d)
	}
	d.spelledType = n.Type.QualType
	d.symbol, d.isInline, f.origins[d] = n.MangledName, d.isInline || n.Inline, append(f.origins[d], at.origin)
	for i, parameter := range slices.DeleteFunc(inner, func(p node) bool { return p.Kind != "ParmVarDecl" }) {
		if i == len(d.Parameters) {
			d.Parameters = append(d.Parameters, "")
		}
		d.Parameters[i] = cmp.Or(d.Parameters[i], parameter.Name)
	}
	if at.named {
		at.header.declares = true
	}
}

// assign gives each symbol to the headers that declare it. A header that declares none itself stands for those that it includes.
func (f *findings) assign() {
	for _, d := range f.symbols {
		for _, o := range f.origins[d] {
			if h := o.header; h != nil && (o.named || !h.declares) {
				d.Exported, d.Imported = d.Exported || h.exported, d.Imported || h.imported
			}
		}
	}
}
