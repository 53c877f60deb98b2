package annotation

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Location says where a value is when the instruction at Address is about to run: in Registers, the lowest part
// first, or else it is Constant. If InMemory, that is not the value but its address.
type Location struct {
	Address   uint64
	InMemory  bool
	Registers []int // by their numbers in DWARF
	Constant  uint64
}

// The operations of DWARF that locations use.
const (
	opConstU     = 0x10
	opRegX       = 0x90
	opBRegX      = 0x92
	opPiece      = 0x93
	opStackValue = 0x9f

	pieceSize = 4
)

func (l Location) expression() []byte {
	switch {
	case len(l.Registers) == 0 && l.InMemory:
		return binary.AppendUvarint([]byte{opConstU}, l.Constant)
	case len(l.Registers) == 0:
		return append(binary.AppendUvarint([]byte{opConstU}, l.Constant), opStackValue)
	case l.InMemory:
		return []byte{opBRegX, byte(l.Registers[0]), 0}
	case len(l.Registers) == 1:
		return []byte{opRegX, byte(l.Registers[0])}
	}
	return []byte{opRegX, byte(l.Registers[0]), opPiece, pieceSize, opRegX, byte(l.Registers[1]), opPiece, pieceSize}
}

// parseLocation is the inverse of expression.
func parseLocation(address uint64, e []byte) (Location, error) {
	l := Location{Address: address}
	switch {
	case len(e) < 2:
	case e[0] == opConstU:
		var size int
		l.Constant, size = binary.Uvarint(e[1:])
		l.InMemory = 1+size == len(e)
	case len(e) == 8:
		l.Registers = []int{int(e[1]), int(e[5])}
	default:
		l.InMemory, l.Registers = e[0] == opBRegX, []int{int(e[1])}
	}
	if !bytes.Equal(l.expression(), e) {
		return l, errors.New("a location is not of a known form")
	}
	return l, nil
}

// Describe spells the location, as in "rdi" or "[0x11000]".
func (l Location) Describe(machine elf.Machine) string {
	var parts []string
	for _, r := range slices.Backward(l.Registers) {
		if names := registerNames[machine]; r < len(names) {
			parts = append(parts, names[r])
		}
	}
	if len(l.Registers) == 0 {
		parts = []string{fmt.Sprintf("%#x", l.Constant)}
	}
	if l.InMemory {
		return "[" + strings.Join(parts, ":") + "]"
	}
	return strings.Join(parts, ":")
}

// registerNames is indexed by DWARF's numbers.
var registerNames = map[elf.Machine][]string{
	elf.EM_386:     strings.Fields("eax ecx edx ebx esp ebp esi edi"),
	elf.EM_X86_64:  append(strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp"), numbered("r", 16)[8:]...),
	elf.EM_ARM:     append(numbered("r", 13), "sp", "lr"),
	elf.EM_AARCH64: numbered("x", 31),
	elf.EM_RISCV:   slices.Concat(strings.Fields("zero ra sp gp tp t0 t1 t2 s0 s1"), numbered("a", 8), numbered("s", 12)[2:], numbered("t", 7)[3:]),
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

// registerNumber takes the assembler's name of a register or of its low half. It is -1 if there is none.
func registerNumber(machine elf.Machine, name string) int {
	switch name = strings.TrimPrefix(name, "%"); machine {
	case elf.EM_X86_64:
		name = "r" + strings.TrimSuffix(strings.TrimLeft(name, "er"), "d")
	case elf.EM_AARCH64:
		name = strings.Replace(name, "w", "x", 1)
	}
	return slices.Index(registerNames[machine], name)
}
