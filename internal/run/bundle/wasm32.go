package bundle

// A bundle lists WebAssembly among its nexes and modules. This file has what differs from machine code.

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/run/wasi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

var plainWasm, threadedWasm = isa.Wasm[0], isa.Wasm[1]

// The custom sections by which debuggers find a module's DWARF.
const buildIDSection, externalDebugSection = "build_id", "external_debug_info"

const buildIDSize = 20

// TargetFor gives a program that starts threads the variant of wasm32 that has them. Bitcode holds the names of its imports as they are.
func TargetFor(target *isa.Target, pexe []byte) *isa.Target {
	if target == plainWasm && bytes.Contains(pexe, []byte("__pnacl_thread_create")) {
		return threadedWasm
	}
	return target
}

// withThreads adds that variant to the targets of such a program.
func withThreads(e Entry, pexe []byte, targets []*isa.Target) []*isa.Target {
	if e.IsLibrary || !slices.Contains(targets, plainWasm) {
		return targets
	}
	if fitting := TargetFor(plainWasm, pexe); !slices.Contains(targets, fitting) && e.Nexe(fitting) == nil {
		return append(targets, fitting)
	}
	return targets
}

// ValidWasm checks a module as an engine would before it runs it, and returns its target.
func ValidWasm(ctx context.Context, data []byte) (*wasm.File, *isa.Target, error) {
	file, err := wasm.Open(data)
	if err != nil {
		return nil, nil, err
	}
	target, err := wasmTarget(file)
	return file, target, cmp.Or(err, wasi.Validate(ctx, data))
}

func wasmTarget(file *wasm.File) (*isa.Target, error) {
	imports, err := file.Imports()
	if slices.ContainsFunc(imports, func(i wasm.Import) bool { return i.Shared }) {
		return threadedWasm, err
	}
	return plainWasm, err
}

// readWasm is readNexe for WebAssembly.
func readWasm(data []byte, target *isa.Target, e Entry) (NexeFacts, error) {
	file, found, err := ValidWasm(context.Background(), data)
	switch {
	case err != nil:
		return NexeFacts{}, err
	case found != target:
		return NexeFacts{}, fmt.Errorf("it is a module for %s, not for %s", found.Label(), target.Label())
	case file.IsLibrary() && !e.IsLibrary:
		return NexeFacts{}, fmt.Errorf("it is a library's module, but %s is a program", e.Name)
	case e.IsLibrary && !file.IsLibrary():
		return NexeFacts{}, fmt.Errorf("it is a program, but %s is a library", e.Name)
	}
	id, err := wasmBuildID(file, data)
	if err != nil {
		return NexeFacts{}, err
	}
	sections, err := annotationSections(file, e.Annotations)
	return NexeFacts{hex.EncodeToString(id), sections}, err
}

// wasmBuildID is a hash of the whole module, unless that records the hash that it had before it was split.
func wasmBuildID(file *wasm.File, data []byte) ([]byte, error) {
	if !file.HasSection(buildIDSection) {
		sum := sha256.Sum256(data)
		return sum[:buildIDSize], nil
	}
	id, _, _ := wasm.CutVector(file.Custom(buildIDSection))
	if len(id) < 2 || len(id) > sha256.Size {
		return nil, errors.New("its build ID is damaged")
	}
	return id, nil
}

// splitWasm returns the module to ship, and its debug file. That is the whole module, which is what a browser's debugger reads.
func splitWasm(data []byte) (stripped, debug []byte, err error) {
	file, err := wasm.Open(data)
	if err != nil {
		return nil, nil, err
	}
	id, err := wasmBuildID(file, data)
	if err != nil {
		return nil, nil, err
	}
	file.SetCustom(buildIDSection, wasm.AppendVector(nil, id))
	debug, hasLines := file.Bytes(), file.HasSection(".debug_line")
	if err := dwarf.StripWasm(file); err != nil {
		return nil, nil, err
	}
	if hasLines {
		link := path.Join("..", debugFolder, debugPath(hex.EncodeToString(id)))
		file.SetCustom(externalDebugSection, wasm.AppendVector(nil, []byte(link)))
	}
	return file.Bytes(), debug, nil
}

func (s *Sizes) measureWasm(data []byte) error {
	file, err := wasm.Open(data)
	if err != nil {
		return err
	}
	target, err := wasmTarget(file)
	if err != nil {
		return err
	}
	s.Target, s.Unit, s.Code = target.Label(), "bytes", uint64(len(file.Code()))
	for _, section := range file.Sections {
		if strings.HasPrefix(section.Name, ".debug_") {
			s.Debug += uint64(len(section.Data))
		}
	}
	functions, err := file.Functions()
	for _, f := range functions {
		s.Largest = append(s.Largest, FunctionSize{f.Name, uint64(f.Size)})
	}
	return err
}
