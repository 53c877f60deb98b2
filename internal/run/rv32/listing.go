package rv32

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"regexp"
	"slices"
	"strconv"
)

// listedInstruction matches llvm-objdump's line up to the mnemonic.
var listedInstruction = regexp.MustCompile(`(?m)^ *[0-9a-f]+:[ \t]+`)

// Disassemble shows an executable with its qualifiers. list is llvm-objdump, without raw bytes, which knows none.
func Disassemble(executable []byte, list func(plain []byte) ([]byte, error)) ([]byte, error) {
	file, err := elf.NewFile(bytes.NewReader(executable))
	if err != nil {
		return nil, err
	}
	plain, prefixes := slices.Clone(executable), map[uint64]string{}
	for _, s := range file.Sections {
		if s.Flags&elf.SHF_EXECINSTR == 0 || s.Type != elf.SHT_PROGBITS {
			continue
		}
		if s.Offset+s.FileSize > uint64(len(plain)) {
			return nil, errors.New("its code lies past its end")
		}
		for at := uint64(0); at+4 <= s.FileSize; at += 4 {
			word, prefix := Unqualify(binary.LittleEndian.Uint32(plain[s.Offset+at:]))
			if binary.LittleEndian.PutUint32(plain[s.Offset+at:], word); prefix != "" {
				prefixes[s.Addr+at] = prefix
			}
		}
	}
	text, err := list(plain)
	return listedInstruction.ReplaceAllFunc(text, func(start []byte) []byte {
		address, _ := strconv.ParseUint(string(bytes.Trim(start, ": \t")), 16, 64)
		return append(slices.Clip(start), prefixes[address]...)
	}), err
}
