package repair

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// This file writes the code that has a fixed form for the validator's sake, and that llc therefore must not see.

// ReadThread is inline assembly with the constraint "=&r". It reads 32 bits at an offset from the thread block.
func ReadThread(target *isa.Target, offset int64) string {
	return dialects[target.Name].readThread(target.IsHosted(), offset)
}

// WriteThread is inline assembly with the constraints "=&r,r". It writes its i32 there, and its result means nothing.
func WriteThread(target *isa.Target, offset int64) string {
	return dialects[target.Name].writeThread(target.IsHosted(), offset)
}

// ReadPages is inline assembly with the constraints "=&r,=r,1". Its first result is the rights of the page of its i32.
func ReadPages(target *isa.Target) string {
	return dialects[target.Name].readPages(target.IsHosted(), nexe.BlockPages.Offset(target.Bits))
}

// HasThreadSymbol reports whether IR may access the thread block as the variable ThreadSymbol, which llc can fold into other instructions.
func HasThreadSymbol(target *isa.Target) bool {
	return dialects[target.Name].indexesSymbols && !target.IsHosted()
}

// Fill is the pattern with which the linker pads code.
func Fill(target *isa.Target) uint32 { return dialects[target.Name].fill }

// A Table holds functions of one type. To call one, IR calls Symbol with the index as a "nest" parameter.
type Table struct {
	Name      string
	Functions []string
}

const entriesSuffix = ".entries"

func (t *Table) entries() int { return 1 << bits.Len(uint(len(t.Functions)-1)) }

// Symbol states the table's size, so that a shard can be repaired alone.
func (t *Table) Symbol() string { return fmt.Sprint(tablePrefix, t.Name, ".", t.entries()) }

// ServiceSymbol names the C function through which IR calls a service.
func ServiceSymbol(slot int) string { return fmt.Sprint("pnacl.service.", slot) }

// Stubs returns the assembly of the traps, of the services in these slots, and of these tables.
func Stubs(target *isa.Target, slots []int, tables []*Table) []byte {
	d, hosted, out := dialects[target.Name], target.IsHosted(), new(bytes.Buffer)
	define := func(symbol, body string) {
		fmt.Fprintf(out, ".section %s,\"ax\",%%progbits\n.p2align 4\n.globl %[2]s\n.hidden %[2]s\n.type %[2]s,%%function\n", nexe.Section, symbol)
		fmt.Fprintf(out, "%s:\n.cfi_startproc\n%s\n.cfi_endproc\n.size %[1]s, .-%[1]s\n", symbol, body)
		listFunction(out, symbol, "")
	}
	trap := d.throughThread(hosted, nexe.BlockTrap.Offset(target.Bits), -1)
	define(nexe.TrapSymbol, d.clearSecond+"\n"+trap)
	define(TrapFromSymbol, trap)
	for _, slot := range slots {
		define(ServiceSymbol(slot), d.throughThread(hosted, nexe.BlockServices.Offset(target.Bits), int64(slot)))
	}
	for _, t := range tables {
		entries := t.Symbol() + entriesSuffix
		define(t.Symbol(), d.throughTable(entries, t.entries(), false))
		fmt.Fprintf(out, ".section .rodata\n.p2align 2\n.globl %s\n.hidden %[1]s\n%[1]s:\n", entries)
		for i := range t.entries() {
			if fmt.Fprint(out, ".long ", t.Functions[i%len(t.Functions)]); target.Bits == 64 {
				fmt.Fprint(out, "-", entries)
			}
			out.WriteByte('\n')
		}
	}
	return out.Bytes()
}
