package nexe

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// Join returns an executable that loads only runtime and image, which ValidImage gave. The rest of f stays in the file,
// but no program header names it: it is there so that debuggers and profilers find the symbols.
func (f *File) Join(runtime, image []byte) ([]byte, error) {
	own, err := OpenELF(runtime)
	if err != nil {
		return nil, err
	}
	header, err := validate.ReadHeader(image)
	if err != nil {
		return nil, err
	}
	if own.Target != f.Target {
		return nil, errors.New("the runtime is for another ISA")
	}
	if len(f.data) > 1<<30 { // so that every offset fits in a 32-bit file
		return nil, errors.New("it has more than 1 GiB")
	}
	// Each part has its pages to itself, of the largest size that Linux uses.
	out := make([]byte, 0, len(f.data)+len(runtime)+len(image)+4*validate.PageSize)
	add := func(part []byte) (offset uint64) {
		offset = uint64(len(out))
		out = append(out, part...)
		out = append(out, make([]byte, -len(out)&(validate.PageSize-1))...)
		return offset
	}
	add(runtime) // first, since perf's unwinder takes the lowest segment to start the file
	imageAt, fileAt, address := add(image), add(f.data), ImageAddress(f.Target)

	segments := []elf.ProgHeader{{Type: elf.PT_GNU_STACK, Flags: elf.PF_R | elf.PF_W}} // without it, x86-32 makes all data executable
	for _, p := range own.elf.Progs {
		if p.Type == elf.PT_LOAD {
			segments = append(segments, p.ProgHeader)
		}
	}
	load := func(flags elf.ProgFlag, from, to uint64) {
		if from < to {
			segments = append(segments, elf.ProgHeader{
				Type: elf.PT_LOAD, Flags: flags, Off: imageAt + from, Vaddr: address + from, Filesz: to - from, Memsz: to - from, Align: validate.PageSize,
			})
		}
	}
	code := uint64(header.Text) &^ (validate.PageSize - 1)
	load(elf.PF_R, 0, code)
	load(elf.PF_R|elf.PF_X, code, uint64(len(image)))

	e := f.layout()
	f.moveSections(out, fileAt, segments, own.elf.Section(".text"))
	e.put(out[e.sections:], fileAt+e.get(f.data[e.sections:]))
	copy(out[e.sectionSize:e.headerSize], f.data[e.sectionSize:])
	e.put(out[e.segments:], uint64(len(out)))
	binary.LittleEndian.PutUint16(out[e.segmentCount:], uint16(len(segments)))
	for _, p := range segments {
		var entry any = elf.Prog64{Type: uint32(p.Type), Flags: uint32(p.Flags), Off: p.Off, Vaddr: p.Vaddr, Paddr: p.Vaddr, Filesz: p.Filesz, Memsz: p.Memsz, Align: p.Align}
		if e.word == 4 {
			entry = elf.Prog32{
				Type: uint32(p.Type), Flags: uint32(p.Flags), Off: uint32(p.Off), Vaddr: uint32(p.Vaddr), Paddr: uint32(p.Vaddr),
				Filesz: uint32(p.Filesz), Memsz: uint32(p.Memsz), Align: uint32(p.Align),
			}
		}
		if out, err = binary.Append(out, binary.LittleEndian, entry); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// moveSections points each section at the same bytes among the segments, or else marks it as not loaded. It writes only in
// the file's table of sections, which lies after the segments, from fileAt on.
func (f *File) moveSections(out []byte, fileAt uint64, segments []elf.ProgHeader, runtimeCode *elf.Section) {
	e := f.layout()
	for i, s := range f.elf.Sections {
		entry, ok := f.bytesAt(e.sectionEntry(f.data, uint64(i)), e.sectionEntrySize)
		if !ok || s.Type == elf.SHT_NULL {
			continue
		}
		entry = out[fileAt+e.sectionEntry(f.data, uint64(i)):][:len(entry)]
		if e.put(entry[e.sectionOffset:], fileAt+s.Offset); s.Flags&elf.SHF_ALLOC == 0 || s.Name == PointersSection {
			continue
		}
		stored, _ := f.bytesAt(s.Offset, s.FileSize)
		// Another link of the same runtime differs only in the addresses of its data.
		isRuntime := runtimeCode != nil && s.Addr == runtimeCode.Addr && s.Size == runtimeCode.Size
		holder := slices.IndexFunc(segments, func(p elf.ProgHeader) bool {
			at := s.Addr - p.Vaddr
			return at < p.Filesz && s.FileSize <= p.Filesz-at && (isRuntime || bytes.Equal(out[p.Off+at:][:s.FileSize], stored))
		})
		if holder < 0 {
			e.put(entry[sectionFlags:], uint64(s.Flags&^(elf.SHF_ALLOC|elf.SHF_EXECINSTR)))
		} else {
			e.put(entry[e.sectionOffset:], segments[holder].Off+s.Addr-segments[holder].Vaddr)
		}
	}
}
