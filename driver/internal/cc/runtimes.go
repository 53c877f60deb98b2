package cc

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/linker"
)

// A runtimeLibrary is one of the toolchain's optional libraries, which a flag adds to the final link.
type runtimeLibrary struct {
	name      string
	undefined []string // what the link takes from it and keeps, used or not
	cxx       bool     // whether it needs libc++
	system    bool     // as linker.Input.System
}

// runtimes lists the libraries that the line's flags ask for, in the order of the link.
func (l *ccLine) runtimes() []runtimeLibrary {
	return slices.Concat(l.sanitize.runtimes(), l.fuzzingRuntimes(), l.coverageRuntimes())
}

// addRuntimes puts the libraries after the inputs, and reports whether any needs libc++.
func addRuntimes(ctx context.Context, s *cli.Session, config *linker.Config, libraries []runtimeLibrary) (cxx bool, err error) {
	for _, library := range libraries {
		path, err := config.Toolchain.OptionalLibrary(ctx, library.name)
		if err != nil {
			return false, err
		}
		data, err := s.ReadInput(path)
		if err != nil {
			return false, err
		}
		config.Inputs = append(config.Inputs, linker.Input{Name: filepath.Base(path), Data: data, System: library.system})
		config.Undefined, cxx = append(config.Undefined, library.undefined...), cxx || library.cxx
	}
	return cxx, nil
}
