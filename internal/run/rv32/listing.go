package rv32

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// listedInstruction matches llvm-objdump's line up to the mnemonic.
var listedInstruction = lazy.MustCompile(`(?m)^ *[0-9a-f]+:[ \t]+`)

// Disassemble shows an executable with its qualifiers. list is llvm-objdump, without raw bytes, which knows none.
func Disassemble(executable []byte, list func(plain []byte) ([]byte, error)) ([]byte, error) {
	plain, prefixes := slices.Clone(executable), map[uint64]string{}
	file, err := nexe.OpenELF(plain)
	if err != nil {
		return nil, err
	}
	sections, err := file.CodeSections()
	if err != nil {
		return nil, err
	}
	for _, s := range sections {
		for at := uint64(0); at+4 <= s.Size; at += 4 {
			word, prefix := Unqualify(binary.LittleEndian.Uint32(s.Data[at:]))
			if binary.LittleEndian.PutUint32(s.Data[at:], word); prefix != "" {
				prefixes[s.Address+at] = prefix
			}
		}
	}
	text, err := list(plain)
	return listedInstruction.ReplaceAllFunc(text, func(start []byte) []byte {
		address, _ := strconv.ParseUint(string(bytes.Trim(start, ": \t")), 16, 64)
		return append(slices.Clip(start), prefixes[address]...)
	}), err
}
