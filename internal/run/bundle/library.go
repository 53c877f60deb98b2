package bundle

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Library is how the manifest spells a library pexe and its modules. It has the fields of Program, so that
// the same code makes and checks both.
type Library struct {
	Name      string `yaml:"name" check:"name"`
	Pexe      File   `yaml:"pexe"`
	PexeFacts `yaml:",inline"`
	NMF       File   `yaml:"-"` // Native Client has no libraries
	Launcher  *File  `yaml:"-"`
	Nexes     []Nexe `yaml:"modules"`
}

// An Entry is a program or a library of a manifest.
type Entry struct {
	*Program
	IsLibrary bool
}

// Kind is what the entry's translations are called, and their files' suffix.
func (e Entry) Kind() string {
	if e.IsLibrary {
		return "module"
	}
	return "nexe"
}

// entries lists the programs, and then the libraries.
func (m *Manifest) entries() (all []Entry) {
	for i := range m.Programs {
		all = append(all, Entry{&m.Programs[i], false})
	}
	for i := range m.Libraries {
		all = append(all, Entry{(*Program)(&m.Libraries[i]), true})
	}
	return all
}

func (m *Manifest) add(e Entry) {
	if e.IsLibrary {
		m.Format, m.Libraries = secondFormat, append(m.Libraries, Library(*e.Program))
	} else {
		m.Programs = append(m.Programs, *e.Program)
	}
}

// Program finds a program by name. The empty name stands for the one named like the bundle, or else the first.
func (m *Manifest) Program(name string) (Entry, error) { return m.find(name, "program", false) }

// Library finds a library in the same way.
func (m *Manifest) Library(name string) (Entry, error) { return m.find(name, "library", true) }

func (m *Manifest) find(name, what string, library bool) (Entry, error) {
	candidates := slices.DeleteFunc(m.entries(), func(e Entry) bool { return e.IsLibrary != library })
	var names []string
	for _, e := range candidates {
		if e.Name == name || name == "" && e.Name == m.Name {
			return e, nil
		}
		names = append(names, e.Name)
	}
	i := slices.IndexFunc(m.entries(), func(e Entry) bool { return e.Name == name || len(candidates) == 0 })
	switch {
	case i >= 0 && library:
		return Entry{}, diag.Errorf(diag.Pos{}, "the bundle's %s is a program, not a library", m.entries()[i].Name).
			Note("start it with 'pnacl run', or link a library with 'pnacl cc --library'")
	case i >= 0:
		return Entry{}, diag.Errorf(diag.Pos{}, "the bundle's %s is a library, and has no main to run", m.entries()[i].Name).
			Note("try one of its functions with 'pnacl call BUNDLE FUNCTION', or call it from Go or C with 'pnacl bind'")
	case name == "":
		return candidates[0], nil
	}
	return Entry{}, diag.Errorf(diag.Pos{}, "the bundle has no %s %q", what, name).Note("it has %s", strings.Join(names, ", "))
}

// checkKind refuses a module in the place of a nexe, and the reverse, and code that is not valid. A nexe of version 1 passes:
// a client runs one only if a trusted key signed it.
func (e Entry) checkKind(file *nexe.File, data []byte) error {
	if e.IsLibrary {
		_, err := nexe.ReadModule(data)
		return err
	} else if file.IsModule() {
		return fmt.Errorf("it is a library's module, but %s is a program", e.Name)
	}
	if _, err := file.ValidImage(); !errors.Is(err, nexe.ErrNoImage) {
		return err
	}
	return nil
}

// MachineCode lists the nexes and modules.
func (m *Manifest) MachineCode() (files []Nexe) {
	for _, e := range m.entries() {
		files = append(files, e.Nexes...)
	}
	return files
}
