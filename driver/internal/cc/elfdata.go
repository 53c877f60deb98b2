package cc

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A dataImporter moves the sections of an x86-32 object into a module. Each becomes one variable, so that its
// labels, which become aliases, keep their distances.
type dataImporter struct {
	module    *ir.Module
	file      *elf.File
	symbols   []elf.Symbol
	named     map[string]*ir.Global
	variables map[elf.SectionIndex]*ir.Global
}

// addSections adds the data of the object to m. Bytes in a section for code count as data only if textIsData.
func addSections(m *ir.Module, object []byte, textIsData bool) error {
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return err
	}
	d := &dataImporter{module: m, file: file, named: map[string]*ir.Global{}, variables: map[elf.SectionIndex]*ir.Global{}}
	if d.symbols, err = file.Symbols(); err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return err
	}
	for _, g := range m.Globals {
		d.named[g.Name] = g
	}
	labelled := map[elf.SectionIndex]bool{}
	for _, s := range d.symbols {
		labelled[s.Section] = true
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF {
			return fmt.Errorf("%s is a function in machine code, which cannot be part of a portable program", s.Name)
		}
	}
	for i, s := range file.Sections {
		switch index := elf.SectionIndex(i); {
		case i == 0 || !labelled[index] && (s.Size == 0 || s.Flags&elf.SHF_ALLOC == 0):
		case s.Flags&elf.SHF_EXECINSTR != 0 && s.Size > 0 && !textIsData:
			return fmt.Errorf("%s holds machine code, which cannot be part of a portable program; data belongs in .rodata or .data", s.Name)
		case s.Flags&elf.SHF_TLS != 0:
			return fmt.Errorf("%s is thread-local, which assembly cannot be here", s.Name)
		case s.Size > abi.MaxFileSize:
			return fmt.Errorf("%s is larger than the portable machine's memory", s.Name)
		default:
			d.variables[index] = d.newVariable(i, s)
		}
	}
	for _, s := range d.symbols {
		if err := d.define(s); err != nil {
			return err
		}
	}
	for i := range file.Sections {
		if err := d.fill(elf.SectionIndex(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *dataImporter) newVariable(index int, s *elf.Section) *ir.Global {
	g := ir.NewGlobal(ir.Variable, fmt.Sprintf("asm%s.%d", s.Name, index), ir.Array(s.Size, ir.I8))
	g.Linkage, g.DSOLocal, g.Init = ir.Internal, true, ir.Zero(g.Type)
	g.Constant, g.Align = s.Flags&elf.SHF_WRITE == 0, max(s.Addralign, 1)
	if !slices.Contains([]string{"text", "data", "rodata", "bss"}, strings.Split(s.Name+".", ".")[1]) {
		g.Section = s.Name
	} else {
		g.Align = max(g.Align, 16) // natively a section often starts aligned by luck
	}
	return d.module.Add(g)
}

// define gives a symbol's name its meaning. The C code of the same file may use a label that is not global.
func (d *dataImporter) define(s elf.Symbol) error {
	binding, old := elf.ST_BIND(s.Info), d.named[s.Name]
	var g *ir.Global
	switch {
	case s.Name == "" || elf.ST_TYPE(s.Info) == elf.STT_FILE || binding == elf.STB_LOCAL && old == nil:
		return nil
	case s.Section == elf.SHN_UNDEF:
		if old != nil && binding == elf.STB_WEAK && old.Linkage == ir.External {
			old.Linkage = map[bool]ir.Linkage{false: ir.WeakAny, true: ir.ExternWeak}[old.IsDeclaration()]
		}
		return nil
	case old != nil && !old.IsDeclaration():
		return fmt.Errorf("%s is defined both in assembly and in C", s.Name)
	case s.Section == elf.SHN_COMMON:
		g = ir.NewGlobal(ir.Variable, s.Name, ir.Array(s.Size, ir.I8))
		g.Linkage, g.Init, g.Align = ir.Common, ir.Zero(g.Type), s.Value
	case d.variables[s.Section] == nil:
		return fmt.Errorf("the symbol %s is a number and not an address; store the number with .long", s.Name)
	default:
		g = ir.NewGlobal(ir.Alias, s.Name, ir.I8)
		g.Init = ir.ConstOffset(d.variables[s.Section].Ref(), int64(s.Value))
		g.Linkage = map[elf.SymBind]ir.Linkage{elf.STB_LOCAL: ir.Internal, elf.STB_GLOBAL: ir.External, elf.STB_WEAK: ir.WeakAny}[binding]
	}
	if g.DSOLocal = true; binding != elf.STB_LOCAL && elf.ST_VISIBILITY(s.Other) == elf.STV_HIDDEN {
		g.Visibility = ir.Hidden
	}
	if old != nil {
		old.ReplaceWith(g.Ref())
		d.module.Remove(func(each *ir.Global) bool { return each == old })
	}
	d.named[s.Name] = d.module.Add(g)
	return nil
}

// fill gives a section's variable its bytes, with an address at each relocation.
func (d *dataImporter) fill(index elf.SectionIndex) error {
	g, section := d.variables[index], d.file.Sections[index]
	if g == nil || section.Type == elf.SHT_NOBITS || section.Size == 0 {
		return nil
	}
	data, err := section.Data()
	if err != nil {
		return err
	}
	var relocations []elf.Rel32
	for _, s := range d.file.Sections {
		if s.Type == elf.SHT_REL && s.Info == uint32(index) {
			relocations = make([]elf.Rel32, s.Size/8)
			if err := binary.Read(s.Open(), binary.LittleEndian, relocations); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(relocations, func(a, b elf.Rel32) int { return cmp.Compare(a.Off, b.Off) })
	var parts []*ir.Value
	var types []*ir.Type
	add := func(v *ir.Value) {
		if v.Type.Size() > 0 {
			parts, types = append(parts, v), append(types, v.Type)
		}
	}
	done := 0
	for _, r := range relocations {
		at, symbol := int(r.Off), int(elf.R_SYM32(r.Info))
		if elf.R_386(elf.R_TYPE32(r.Info)) != elf.R_386_32 || symbol == 0 || at < done || at+4 > len(data) {
			return fmt.Errorf("%s computes with an address at byte %d; only .long SYMBOL+NUMBER can hold one", section.Name, at)
		}
		base, offset := d.address(d.symbols[symbol-1])
		add(ir.Bytes(data[done:at]))
		add(ir.ConstOffset(base.Ref(), offset+int64(int32(binary.LittleEndian.Uint32(data[at:])))))
		done = at + 4
	}
	add(ir.Bytes(data[done:]))
	g.Type = ir.PackedStruct(types...)
	g.Init = ir.Aggregate(g.Type, parts...)
	return nil
}

func (d *dataImporter) address(s elf.Symbol) (base *ir.Global, offset int64) {
	if elf.ST_BIND(s.Info) == elf.STB_LOCAL && d.variables[s.Section] != nil {
		return d.variables[s.Section], int64(s.Value)
	}
	if d.named[s.Name] == nil {
		d.named[s.Name] = d.module.Add(ir.NewGlobal(ir.Variable, s.Name, ir.I8))
		if elf.ST_BIND(s.Info) == elf.STB_WEAK {
			d.named[s.Name].Linkage = ir.ExternWeak
		}
	}
	return d.named[s.Name], 0
}
