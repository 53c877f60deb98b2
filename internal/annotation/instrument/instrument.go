// Package instrument compiles a file that has annotations.
//
// Stock clang forgets annotations on statements, and knows nothing of the names in a predicate. So the preprocessed
// text is rewritten (rewrite.go): each annotation becomes a call, and beside it stands a use of each name, which
// clang resolves by the language's own rules. In the unoptimized IR those turn into points, captures and barriers,
// and only then does the optimizer run.
package instrument

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// Options say how a file is compiled.
type Options struct {
	CXX   bool
	Debug bool // whether the user asked for debug information
	// MapPath gives the name under which the output records a file.
	MapPath func(string) string
	// Clang compiles preprocessed text to unoptimized bitcode, with the user's flags and then those given.
	// If the text has errors, it returns no bitcode, and clang's messages.
	Clang func(text string, flags ...string) (bitcode []byte, messages string, err error)
}

// clangFlags make clang describe every type and scope, and report each error on one line.
var clangFlags = []string{"-g", "-fstandalone-debug", "-Xclang", "-disable-llvm-passes", "-w", "-fno-color-diagnostics", "-fdiagnostics-format=clang"}

// HasSecret reports whether any annotation of the file says \secret(), or its code calls pnacl_secret.
func (f *File) HasSecret() bool {
	return f.marksBytes || slices.ContainsFunc(f.sites, (*site).isSecret)
}

// Compile returns the file's bitcode, ready for the optimizer.
func (f *File) Compile(o Options) ([]byte, error) {
	f.Options = o
	if err := f.survey(); err != nil {
		return nil, err
	}
	for _, s := range f.sites {
		if err := f.checkPlacement(s); err != nil {
			return nil, err
		}
	}
	m, err := f.compile(f.rewritten())
	if err == nil && f.noteMarkedConstants(m) {
		m, err = f.compile(f.rewritten())
	}
	if err != nil {
		return nil, err
	}
	f.restoreLinkages(m)
	f.markFields(m)
	list, err := newUnit(f, m).instrument()
	if err != nil {
		return nil, err
	}
	annotation.Write(m, list)
	if f.HasSecret() {
		marks.HideConstants(m)
		marks.Prepare(m)
	}
	switch {
	case o.Debug:
	case f.HasSecret():
		for _, unit := range m.NamedNodes("llvm.dbg.cu") {
			unit.Set(ir.FieldProducer, annotation.BorrowedDebug)
		}
	default:
		m.StripDebug()
	}
	if err := ir.Check(m); err != nil {
		return nil, err
	}
	return bitcode.Write(m)
}

func (f *File) compile(text string, flags ...string) (*ir.Module, error) {
	data, messages, err := f.Clang(text, slices.Concat(clangFlags, flags)...)
	if err != nil {
		return nil, err
	} else if data == nil {
		return nil, f.restate(messages)
	}
	m, err := bitcode.Read(data)
	if err != nil {
		return nil, err
	}
	return m, m.Load()
}
