package bundle

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// PexeFacts is what the manifest repeats from a pexe. Making a bundle reads them
// from the file, and verifying it reads them again and compares.
type PexeFacts struct {
	Hardening string `yaml:"hardening,omitempty" check:"hardening"` // the choice of -fsecret, if the program has secrets

	Annotations []Annotation `yaml:"annotations,omitempty"`
}

// Annotation is one that the program carries. A nexe's DWARF says where it is.
type Annotation struct {
	Kind      string `yaml:"kind"`
	Name      string `yaml:"name,omitempty"`
	Function  string `yaml:"function,omitempty"`
	File      string `yaml:"file"`
	Line      int    `yaml:"line"`
	Predicate string `yaml:"predicate"`
	Stripped  bool   `yaml:"stripped,omitempty"`
}

func summarize(list []*annotation.Annotation) (summary []Annotation) {
	for _, a := range list {
		summary = append(summary, Annotation{a.Kind, a.Name, a.Function, a.File, a.Line, a.Predicate, a.Stripped})
	}
	return summary
}

// NexeFacts is the same for a nexe, as it is shipped.
type NexeFacts struct {
	BuildID string `yaml:"build_id" check:"line"`

	AnnotationSections []Section `yaml:"annotation_sections,omitempty"`
}

// Section is a section of a nexe.
type Section struct {
	Name   string `yaml:"name" check:"line"`
	SHA256 string `yaml:"sha256" check:"sha256"`
}

// readPexe checks data against the ABI.
func readPexe(data []byte) (*ir.Module, PexeFacts, error) {
	m, err := abi.ReadPexe(data)
	if err != nil {
		return nil, PexeFacts{}, err
	}
	list, err := annotation.Read(m)
	return m, PexeFacts{Hardening: abi.SecretMode(m), Annotations: summarize(list)}, err
}

// readNexe checks that data is e's kind of file, for target, with the annotations of its pexe.
func readNexe(data []byte, target *isa.Target, e Entry) (NexeFacts, error) {
	if target.IsWasm() {
		return readWasm(data, target, e)
	}
	file, err := nexe.Open(data)
	if err == nil {
		err = e.checkKind(file, data)
	}
	if err != nil {
		return NexeFacts{}, err
	}
	if file.Target.Name != target.Name {
		return NexeFacts{}, fmt.Errorf("it is a %s for %s, not for %s", e.Kind(), file.Target.Name, target.Name)
	}
	id, err := file.BuildID()
	if err != nil {
		return NexeFacts{}, err
	}
	sections, err := annotationSections(file, e.Annotations)
	return NexeFacts{id, sections}, err
}

func annotationSections(file dwarf.File, listed []Annotation) (sections []Section, err error) {
	list, err := dwarf.Read(file)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(summarize(list), listed, func(a, b Annotation) bool {
		a.Stripped = b.Stripped // a test of a feature may take more code away
		return a == b
	}) {
		return nil, fmt.Errorf("the %d annotations in its DWARF are not the %d of its program", len(list), len(listed))
	}
	for _, name := range dwarf.Sections {
		if file.HasSection(name) && len(list) > 0 {
			data, err := file.ReadSection(name)
			if err != nil {
				return nil, err
			}
			sections = append(sections, Section{name, Describe(name, data).SHA256})
		}
	}
	return sections, nil
}

// compareFacts names the first key on which the manifest and a file disagree.
func compareFacts[Facts PexeFacts | NexeFacts](listed, actual Facts) error {
	fields, keys := yamlFields(reflect.TypeFor[Facts]())
	for i, field := range fields {
		a, b := reflect.ValueOf(listed).FieldByIndex(field.Index), reflect.ValueOf(actual).FieldByIndex(field.Index)
		if !reflect.DeepEqual(a.Interface(), b.Interface()) {
			return fmt.Errorf("the manifest gives %s as %.400q, but the file has %.400q", keys[i], fmt.Sprint(a), fmt.Sprint(b))
		}
	}
	return nil
}
