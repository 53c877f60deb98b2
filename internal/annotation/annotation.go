// Package annotation describes annotations on their way from an object to a nexe: as JSON in the metadata of
// bitcode, and then, in package dwarf, as DWARF (docs/annotations.md).
package annotation

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// The kinds of entity.
const (
	Function  = "function"
	Variable  = "variable"
	Statement = "statement"
)

// Annotation is one predicate on one entity.
type Annotation struct {
	ID         uint64 `json:"id,string"` // by which calls in the code name it
	Kind       string `json:"kind"`
	Name       string `json:"name"`               // of the function or variable, or the statement's label
	Function   string `json:"function,omitempty"` // that holds the statement or variable
	File       string `json:"file"`
	Line       int    `json:"line"`
	Predicate  string `json:"predicate"`
	Expression string `json:"expression,omitempty"` // the predicate with its macros expanded, if it has any

	Variables []*Name `json:"variables,omitempty"`
	Types     []*Name `json:"types,omitempty"` // of casts and sizeof

	// Stripped says that none of the annotated code is in the program.
	Stripped bool `json:"stripped,omitempty"`
	// Awaits is the symbol of a declaration that an object annotates and uses, but does not define.
	Awaits string `json:"awaits,omitempty"`

	Ranges []Range `json:"-"` // only a nexe has these
	Points []Point `json:"-"`
}

// Name is a variable or a type that a predicate uses.
type Name struct {
	Name     string     `json:"name"`
	Type     *acsl.Type `json:"type"`
	Constant *uint64    `json:"constant,omitempty"` // the bits of an enumerator or its like

	Locations []Location `json:"-"`
}

// Range is the addresses from Low up to, but without, High.
type Range struct {
	Low  uint64 `json:"low"`
	High uint64 `json:"high"`
}

// Point is one copy of a place at which a run has something to evaluate. It counts if its Location is not zero.
type Point struct {
	Kind abi.Point
	Location
}

// Pos is where the annotation is written.
func (a *Annotation) Pos() diag.Pos { return diag.Pos{File: a.File, Line: a.Line} }

// Entity spells what is annotated, as in "statement prop1 in verifyPIN".
func (a *Annotation) Entity() string {
	entity := strings.TrimSpace(a.Kind + " " + a.Name)
	if a.Function != "" {
		entity += " in " + a.Function
	}
	return entity
}

// Seal derives the ID from all the rest, so that the copies of an inline function in several objects share it.
func (a *Annotation) Seal() {
	a.ID = 0
	sum := sha256.Sum256([]byte(a.json()))
	a.ID = binary.LittleEndian.Uint64(sum[:])
}

func (a *Annotation) json() string {
	text, _ := json.Marshal(a) // it holds nothing that could fail
	return string(text)
}

// Contract parses and checks the predicate.
func (a *Annotation) Contract() (*acsl.Contract, error) {
	c, err := acsl.Parse(ctoken.Scan(cmp.Or(a.Expression, a.Predicate)))
	if err == nil && !a.Stripped {
		err = c.Check(a.Scope())
	}
	if err != nil {
		return nil, diag.Errorf(a.Pos(), "the annotation is damaged: %v", err)
	}
	return c, nil
}

// Scope is what the predicate may name.
func (a *Annotation) Scope() acsl.Scope {
	s := acsl.Scope{Variables: map[string]*acsl.Type{}, Constants: map[string]bool{}, Types: map[string]*acsl.Type{}}
	for _, v := range a.Variables {
		s.Variables[v.Name], s.Constants[v.Name] = v.Type, v.Constant != nil
	}
	for _, t := range a.Types {
		s.Types[t.Name] = t.Type
	}
	return s
}

// Validate refuses an annotation from a damaged file.
func (a *Annotation) Validate() error {
	switch {
	case !slices.Contains([]string{Function, Variable, Statement}, a.Kind) || a.Line < 0:
		return errors.New("its kind or line is not valid")
	case slices.ContainsFunc(slices.Concat(a.Variables, a.Types), func(n *Name) bool { return n == nil || !n.Type.IsValid() }):
		return errors.New("one of its types is not valid")
	case strings.Contains(strings.ReplaceAll(a.json(), `\\`, ""), `\u0000`):
		return errors.New("it holds a zero byte")
	}
	return nil
}

// Read returns the annotations of an object or a pexe.
func Read(m *ir.Module) ([]*Annotation, error) {
	var list []*Annotation
	for _, node := range m.NamedNodes(abi.AnnotationMetadata) {
		a, decoder := &Annotation{}, json.NewDecoder(bytes.NewReader([]byte(node.Ref(0).Text())))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(a)
		if err == nil {
			err = a.Validate()
		}
		if err != nil {
			return nil, fmt.Errorf("an annotation is damaged: %w", err)
		}
		list = append(list, a)
	}
	return list, nil
}

// Write replaces the annotations of m.
func Write(m *ir.Module, list []*Annotation) {
	nodes := make([]*ir.MD, len(list))
	for i, a := range list {
		nodes[i] = ir.Tuple(ir.Text(a.json()))
	}
	m.SetNamed(abi.AnnotationMetadata, nodes...)
}
