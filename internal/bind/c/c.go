// Package c writes a library's bindings for C and C++: a header for each, and a static archive for each ISA.
package c

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/toolchain"
)

var libraryName = lazy.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// CheckName refuses a name that cannot start the C names.
func CheckName(name string) error {
	if !libraryName.MatchString(name) || strings.EqualFold(name, "pnacl") {
		return fmt.Errorf("%q cannot be the prefix of C names", name)
	}
	return nil
}

// Generate writes the headers, and builds the archives.
func Generate(ctx context.Context, tools *toolchain.Toolchain, library *bind.Library) (*bind.Output, error) {
	output := Headers(library.Name, library.Interface)
	path := func(arch string) string { return arch + "/lib" + library.Name + "_sandbox.a" }
	for _, module := range library.Modules {
		archive, err := buildArchive(ctx, tools, library, module)
		if err != nil {
			return nil, err
		}
		output.Files[path(module.Target.Name)] = archive
	}
	for _, arch := range isa.Names() {
		if output.Files[path(arch)] == nil {
			output.Stale = append(output.Stale, path(arch))
		}
	}
	return output, nil
}

// Headers is the part of the output that is source. The interface must be valid.
func Headers(name string, in *cdecl.Interface) *bind.Output {
	m := newModel(name, in)
	files := toolchain.HostHeaders()
	files[name+"_sandbox.h"] = (&writer{model: m}).cHeader()
	files[name+"_sandbox.hpp"] = (&writer{model: m, cxx: true}).cxxHeader()
	for file, text := range files {
		files[file] = slices.Concat([]byte("/* "+bind.Marker+" */\n"), text)
	}
	return &bind.Output{Files: files, Unbound: m.unbound}
}

// A writer writes one header.
type writer struct {
	*model
	bytes.Buffer
	cxx bool
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }
