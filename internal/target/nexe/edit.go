package nexe

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// This file edits the parts of a linked file that are not loaded. It is for files that the translator has just made.

// WithSection is WithSections for one section.
func (f *File) WithSection(name string, contents []byte) ([]byte, error) {
	return f.WithSections(map[string][]byte{name: contents})
}

// WithSections returns a copy of the file in which sections that are not loaded have other contents.
func (f *File) WithSections(contents map[string][]byte) ([]byte, error) {
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if s := f.elf.Section(name); s == nil || s.Flags&elf.SHF_ALLOC != 0 {
			return nil, fmt.Errorf("the file has no section %s that can be replaced", name)
		}
	}
	return f.rewrite(f.sectionTable(), contents), nil
}

func (f *File) sectionTable() []byte {
	e := f.layout()
	return slices.Clone(f.data[e.sectionEntry(f.data, 0):e.sectionEntry(f.data, uint64(len(f.elf.Sections)))])
}

// rewrite keeps what is loaded where it is, and puts the other sections and then their table after it.
func (f *File) rewrite(table []byte, contents map[string][]byte) []byte {
	e := f.layout()
	end := e.headerSize
	for _, p := range f.elf.Progs {
		end = max(end, p.Off+p.Filesz)
	}
	out := append(make([]byte, 0, len(f.data)), f.data[:end]...)
	align := func(to uint64) { out = append(out, make([]byte, -uint64(len(out))&(max(to, 1)-1))...) }
	for i, s := range f.elf.Sections {
		if s.Type == elf.SHT_NULL || s.Flags&elf.SHF_ALLOC != 0 {
			continue
		}
		data, replaced := contents[s.Name]
		if !replaced {
			data, _ = f.bytesAt(s.Offset, s.FileSize)
		}
		align(s.Addralign)
		place := table[uint64(i)*e.sectionEntrySize+e.sectionOffset:]
		e.put(place, uint64(len(out)))
		e.put(place[e.word:], uint64(len(data)))
		out = append(out, data...)
	}
	align(e.word)
	e.put(out[e.sections:], uint64(len(out)))
	binary.LittleEndian.PutUint16(out[e.sectionSize+2:], uint16(uint64(len(table))/e.sectionEntrySize))
	return append(out, table...)
}

// WithSymbols returns a copy of the file whose symbols are renamed, and in which pointers name the numbers that function
// pointers hold. Those get PointersSection, since a debugger names only an address that lies in a section.
// A symbol that is renamed to "" is dropped.
func (f *File) WithSymbols(pointers []Symbol, rename func(Symbol) (name string, global bool)) ([]byte, error) {
	all, err := f.elf.Symbols()
	if err != nil {
		return nil, err
	}
	var locals, globals []elf.Symbol
	for _, s := range all {
		global := false
		if symbol, listed := f.symbol(s); listed {
			if s.Name, global = rename(symbol); s.Name == "" && symbol.Name != "" {
				continue
			}
		}
		// perf knows a variable by the offset that it would have in the file, where code lies. It passes over a label.
		if int(s.Section) < len(f.elf.Sections) && f.elf.Sections[s.Section].Type == elf.SHT_NOBITS {
			s.Info = elf.ST_INFO(elf.ST_BIND(s.Info), elf.STT_NOTYPE)
		}
		if global {
			s.Info, s.Other = elf.ST_INFO(elf.STB_GLOBAL, elf.ST_TYPE(s.Info)), s.Other&^3
			globals = append(globals, s)
		} else {
			s.Info = elf.ST_INFO(elf.STB_LOCAL, elf.ST_TYPE(s.Info))
			locals = append(locals, s)
		}
	}
	e, table, end := f.layout(), f.sectionTable(), uint64(0)
	for _, p := range pointers {
		end = max(end, p.Address+p.Size)
		locals = append(locals, elf.Symbol{
			Name: p.Name, Info: elf.ST_INFO(elf.STB_LOCAL, elf.STT_NOTYPE), Section: elf.SectionIndex(len(f.elf.Sections)), Value: p.Address, Size: p.Size,
		})
	}
	contents := map[string][]byte{}
	if contents[".symtab"], contents[".strtab"], err = e.symbolTable(slices.Concat(locals, globals)); err != nil {
		return nil, err
	}
	symtab := uint64(slices.Index(f.elf.Sections, f.elf.SectionByType(elf.SHT_SYMTAB)))
	binary.LittleEndian.PutUint32(table[symtab*e.sectionEntrySize+e.sectionOffset+2*e.word+4:], uint32(1+len(locals))) // the first global

	if len(pointers) > 0 {
		names, err := f.ReadSection(".shstrtab")
		if err != nil || names == nil {
			return nil, errors.Join(err, errors.New("its sections have no names"))
		}
		const start = 1 // null stays without a name
		entry := make([]byte, e.sectionEntrySize)
		binary.LittleEndian.PutUint32(entry, uint32(len(names)))
		binary.LittleEndian.PutUint32(entry[4:], uint32(elf.SHT_NOBITS))
		e.put(entry[sectionFlags:], uint64(elf.SHF_ALLOC))
		e.put(entry[sectionFlags+e.word:], start)
		e.put(entry[e.sectionOffset+e.word:], end-start)
		table, contents[".shstrtab"] = append(table, entry...), append(names, PointersSection+"\x00"...)
	}
	return f.rewrite(table, contents), nil
}

func (e layout) symbolTable(symbols []elf.Symbol) (table, names []byte, err error) {
	names = []byte{0}
	for _, s := range slices.Concat([]elf.Symbol{{}}, symbols) {
		var name uint32
		if s.Name != "" {
			name, names = uint32(len(names)), append(append(names, s.Name...), 0)
		}
		var entry any = elf.Sym64{Name: name, Info: s.Info, Other: s.Other, Shndx: uint16(s.Section), Value: s.Value, Size: s.Size}
		if e.word == 4 {
			entry = elf.Sym32{Name: name, Info: s.Info, Other: s.Other, Shndx: uint16(s.Section), Value: uint32(s.Value), Size: uint32(s.Size)}
		}
		if table, err = binary.Append(table, binary.LittleEndian, entry); err != nil {
			return nil, nil, err
		}
	}
	return table, names, nil
}
