package isa

import (
	"fmt"
	"slices"
	"strings"
)

// Registers describes an ISA's general registers to debuggers.
type Registers struct {
	// Names is indexed by DWARF's numbers.
	Names []string
	// whole turns the assembler's name of a register's low half into that of the register. It may be nil.
	whole func(name string) string

	// SP and PC are places in the packet of registers of gdb's remote protocol. The general registers precede PC.
	SP, PC int
	// packetOrder has the places of the first registers, if they differ from DWARF's numbers.
	packetOrder []int
}

// Number takes the assembler's name of a register or of its low half, and gives DWARF's number, or -1.
func (r *Registers) Number(name string) int {
	if name = strings.TrimPrefix(name, "%"); r.whole != nil {
		name = r.whole(name)
	}
	return slices.Index(r.Names, name)
}

// PlaceInPacket turns DWARF's number into gdb's.
func (r *Registers) PlaceInPacket(number int) int {
	if number < len(r.packetOrder) {
		return r.packetOrder[number]
	}
	return number
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}
