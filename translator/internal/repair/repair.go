// Package repair edits llc's assembly so that the validator can see that it is safe. Nothing here is trusted.
//
// llc prints each instruction with its encoding. That goes through the validator's own decoder and state, so the two cannot
// disagree on what is known. Where an access is not shown safe, there are two cases, and origins.go tells them apart:
//
//   - The address is the program's. It is confined, which changes no valid address. In hosted code it also gets the base.
//   - llc made it, from the stack pointer or a symbol, too long ago for the validator. It is made again, and an index is masked.
//
// A dialect spells these edits for one ISA.
package repair

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// The symbols through which translated code reaches what only assembly can express.
const (
	ThreadSymbol   = "pnacl_thread"    // on x86, a variable that stands for the thread block
	TrapFromSymbol = "pnacl_trap_from" // void(uint32_t reason, void *return_address)
	tablePrefix    = "pnacl.table."

	// HelperSuffix ends the image's copy of a routine that llc calls by a fixed name. The runtime has its own.
	HelperSuffix = ".helper"
)

// The sections that the link gathers into the image.
const (
	FunctionsSection = "pnacl_functions"
	NamesSection     = "pnacl_names"
)

// A shard is the assembly of one part of a program.
type shard struct {
	target  *isa.Target
	dialect *dialect
	machine validate.Machine

	lines     []line
	functions []span
	data      map[string]*datum
	highParts map[string]string // on RISC-V, the symbol of the auipc at each label
	labels    int               // how many labels repairs have made
}

// Assembly repairs what llc wrote with -show-mc-encoding, and lists its functions for the image's table.
// names has the name under which a trap reports a function, by its symbol.
func Assembly(text []byte, target *isa.Target, names map[string]string) ([]byte, error) {
	s := &shard{target: target, dialect: dialects[target.Name], data: map[string]*datum{}, highParts: map[string]string{}}
	s.machine = validate.Machine{ISA: validate.ISAs[target.Name], Hosted: target.IsHosted(), ImageSize: 1 << 28, FrameLimit: 1 << 30}
	if s.parse(string(text)); s.dialect.prepare != nil {
		s.dialect.prepare(s)
	}
	s.endPrologues()
	f := &function{shard: s}
	for _, where := range s.functions {
		if err := f.repair(where); err != nil {
			return nil, fmt.Errorf("in function %s: %w", where.symbol, err)
		}
	}
	out := bytes.NewBuffer(make([]byte, 0, len(text)/3))
	s.write(out)
	for _, where := range s.functions {
		listFunction(out, where.symbol, names[where.symbol])
	}
	return out.Bytes(), nil
}

func (s *shard) write(out *bytes.Buffer) {
	for _, d := range s.data {
		if d.entries != nil && d.reach > d.size { // any index that passes the mask must lead somewhere
			last := &s.lines[d.last]
			last.text += strings.Repeat("\n"+last.text, int(d.reach-d.size)/entrySize)
		}
	}
	for i := range s.lines {
		out.WriteString(s.lines[i].text)
		out.WriteByte('\n')
	}
}

// listFunction adds an entry to the table that validate.Header describes.
func listFunction(out *bytes.Buffer, symbol, name string) {
	fmt.Fprintf(out, ".section %s,\"aMS\",%%progbits,1\n1: .asciz %s\n", NamesSection, Quote(name))
	fmt.Fprintf(out, ".section %s,\"a\",%%progbits\n.p2align 2\n2: .long %s-2b, 1b-2b\n", FunctionsSection, symbol)
}

// Quote spells any bytes as a string of the assembler.
func Quote(text string) string {
	quoted := append(make([]byte, 0, len(text)+2), '"')
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted = append(quoted, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
