// Package js writes the npm package for a library. Nearly all of its code is the fixed part in the folder runtime, which
// reads a table of the library's types. So names from the pexe reach JavaScript as strings of JSON, and only the
// constants and the TypeScript declarations use them as identifiers.
package js

import (
	"embed"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

//go:embed runtime/*.js runtime/*.d.ts
var runtimeFiles embed.FS

const (
	moduleFile = "library" + wasm.Suffix
	firstLine  = "// " + bind.Marker + "\n"
)

// Generate makes the package. The caller adds the folder licenses.
func Generate(library *bind.Library) (*bind.Output, error) {
	manifest, err := packageJSON(library.Name)
	if err != nil {
		return nil, err
	}
	if err := library.Interface.Validate(); err != nil {
		return nil, fmt.Errorf("the library's interface is not valid: %w", err)
	}
	if len(library.Modules) != 1 {
		return nil, errors.New("a JavaScript package holds one module, for wasm32")
	}
	module, err := wasm.Open(library.Modules[0].Bytes)
	if err != nil {
		return nil, err
	}
	checksum := fnv.New32a()
	_, _ = checksum.Write(module.Custom(wasm.InterfaceSection))
	m, err := newModel(library.Interface)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{
		"package.json": manifest, moduleFile: library.Modules[0].Bytes,
		"index.js": m.index(), "library.js": m.table(checksum.Sum32()), "index.d.ts": m.declarations(),
	}
	names, _ := fs.Glob(runtimeFiles, "runtime/*")
	for _, name := range names {
		text, _ := runtimeFiles.ReadFile(name)
		files[name] = append([]byte(firstLine), text...)
	}
	return &bind.Output{Files: files, Unbound: m.unbound}, nil
}
