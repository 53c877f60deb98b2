package bundle

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

// Inspection shows where the bytes of a bundle, a pexe or a nexe go.
type Inspection struct {
	Format    int        `json:"format"`
	Name      string     `json:"name,omitempty"`
	Version   string     `json:"version,omitempty"`
	Toolchain *Toolchain `json:"toolchain,omitempty"`
	Files     []Sizes    `json:"files"`
	DataBytes int64      `json:"data_bytes"`
}

// Sizes describes one pexe or nexe. A pexe's code is counted in instructions, a nexe's in bytes.
type Sizes struct {
	Program   string         `json:"program,omitempty"`
	Path      string         `json:"path"`
	Target    string         `json:"target"`
	Bytes     int            `json:"bytes"`
	Unit      string         `json:"unit"`
	Code      uint64         `json:"code"`
	Debug     uint64         `json:"debug_bytes"`
	Functions int            `json:"functions"`
	Largest   []FunctionSize `json:"largest"`
}

// FunctionSize is a function's share of the code.
type FunctionSize struct {
	Name string `json:"name"`
	Size uint64 `json:"size"`
}

// Inspect measures every pexe and nexe of b, and lists the top largest functions of each.
func (b *Bundle) Inspect(ctx context.Context, top int) (*Inspection, error) {
	result := &Inspection{Format: Format, Name: b.Name, Version: b.Version, Toolchain: &b.Toolchain}
	measure := func(program, target string, f File) error {
		data, err := b.Read(ctx, f)
		if err != nil {
			return err
		}
		sizes, err := Measure(f.Path, data, top)
		sizes.Program, sizes.Target = program, target
		result.Files = append(result.Files, sizes)
		return b.about(f, err)
	}
	for _, p := range b.entries() {
		if err := measure(p.Name, nmfPortableKey, p.Pexe); err != nil {
			return nil, err
		}
		for _, n := range p.Nexes {
			if err := measure(p.Name, n.Label(), n.File); err != nil {
				return nil, err
			}
		}
	}
	for _, f := range b.Data {
		result.DataBytes += f.Size
	}
	return result, nil
}

// Measure describes a pexe, a nexe or a module.
func Measure(path string, data []byte, top int) (Sizes, error) {
	sizes := Sizes{Path: path, Bytes: len(data), Largest: []FunctionSize{}}
	measure := sizes.measurePexe
	if nexe.IsELF(data) {
		measure = sizes.measureNexe
	} else if wasm.Is(data) {
		measure = sizes.measureWasm
	}
	if err := measure(data); err != nil {
		return sizes, err
	}
	slices.SortFunc(sizes.Largest, func(a, b FunctionSize) int {
		return cmp.Or(cmp.Compare(b.Size, a.Size), strings.Compare(a.Name, b.Name))
	})
	sizes.Functions = len(sizes.Largest)
	sizes.Largest = sizes.Largest[:min(max(top, 0), sizes.Functions)]
	for i, f := range sizes.Largest {
		sizes.Largest[i].Name = demangle.Filter(f.Name)
	}
	return sizes, nil
}

func (s *Sizes) measurePexe(data []byte) error {
	m, _, err := readPexe(data)
	if err != nil {
		return err
	}
	s.Target, s.Unit = nmfPortableKey, "instructions"
	for _, g := range m.Globals {
		var size uint64
		for _, block := range g.Blocks {
			size += uint64(len(block.Values))
		}
		if size > 0 {
			s.Code += size
			s.Largest = append(s.Largest, FunctionSize{g.Name, size})
		}
	}
	return nil
}

func (s *Sizes) measureNexe(data []byte) error {
	file, err := nexe.Open(data)
	if err != nil {
		return err
	}
	s.Target, s.Unit, s.Debug = file.Target.Name, "bytes", file.DebugSize()
	_, s.Code = file.Code()
	symbols, err := file.Symbols()
	for _, symbol := range symbols {
		if name, ofProgram := symbol.ProgramFunction(); ofProgram {
			s.Largest = append(s.Largest, FunctionSize{name, symbol.Size})
		}
	}
	return err
}
