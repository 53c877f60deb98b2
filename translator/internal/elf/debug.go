package elf

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/repair"
)

// finishDWARF edits what llc wrote, so that a debugger reads it right.
func finishDWARF(linked []byte) ([]byte, error) {
	f, err := nexe.Open(linked)
	if err != nil || !f.HasSection(".debug_info") {
		return linked, err
	}
	if f, err = padStrings(f); err != nil {
		return nil, err
	}
	data, noInfo := f.ReadSection(".debug_info")
	abbreviations, noAbbreviations := f.ReadSection(".debug_abbrev")
	if err := errors.Join(noInfo, noAbbreviations); err != nil {
		return nil, err
	}
	d, err := readDebugInfo(data, abbreviations)
	if err != nil {
		return nil, err
	}
	lines, err := splitLineTables(f, d.shards)
	if err != nil {
		return nil, err
	}
	d.findThreadPointer(f.Target)
	d.findVirtualBases()
	abbreviations = d.addTypes()
	return f.WithSections(map[string][]byte{".debug_info": d.data, ".debug_abbrev": abbreviations, ".debug_line": lines})
}

// padStrings is for debug/dwarf. Until it has read a unit's base, it takes the header of .debug_str_offsets for offsets of strings,
// and fails if one lies past their end. A program with many short names has such a header.
func padStrings(f *nexe.File) (*nexe.File, error) {
	const version = 5
	texts, offsets := f.SectionInPlace(".debug_str"), f.SectionInPlace(".debug_str_offsets")
	missing := int(max(littleEndian(offsets[:min(4, len(offsets))]), version)) + 1 - len(texts)
	if missing <= 0 || len(offsets) == 0 {
		return f, nil
	}
	padded, err := f.WithSection(".debug_str", slices.Concat(texts, make([]byte, missing)))
	if err != nil {
		return nil, err
	}
	return nexe.Open(padded)
}

// nameSymbols gives the program's functions the names that people type, now that they cannot clash with the runtime's in a link.
func (e *BackEnd) nameSymbols(linked []byte) ([]byte, error) {
	f, err := nexe.Open(linked)
	if err != nil {
		return nil, err
	}
	var pointers []nexe.Symbol
	for _, symbol := range slices.Sorted(maps.Keys(e.Image.Pointers)) {
		// A hosted module's own addresses start at 0 too.
		if pointer := e.Image.Pointers[symbol]; pointer < abi.DataStart && !e.Target.IsHosted() {
			pointers = append(pointers, nexe.Symbol{Name: strings.TrimSuffix(symbol, nexe.Suffix), Address: pointer, Size: 1})
		}
	}
	image := nexe.ImageAddress(e.Target)
	return f.WithSymbols(pointers, func(s nexe.Symbol) (name string, global bool) {
		switch name, ofProgram := s.ProgramFunction(); {
		case ofProgram:
			return name, true
		case strings.HasPrefix(s.Name, nexe.AddressPrefix):
			return "", false
		case s.Name == repair.TrapFromSymbol: // so that one breakpoint serves every trap
			return nexe.TrapSymbol, false
		case !e.Target.IsModule && s.Address < image && s.Kind != nexe.Label && !strings.HasPrefix(s.Name, "pnacl"):
			return nexe.RuntimePrefix + strings.TrimLeft(s.Name, "_"), false
		}
		return s.Name, false
	})
}
