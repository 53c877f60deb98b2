// Package leakcheck shows that the code generator has brought no leak back. It reads the final assembly, and follows the
// secrets of each function through its registers, flags and native frame. A secret may not reach a conditional branch, an
// address, the target of a jump, or a division.
//
// Which values are secret is known only in the IR. So there each secret that a function loads, is passed or gets back from
// a call goes through a marker: assembly that holds no instruction, and names the register. So does each value that the
// analysis calls public though an operand is not. Memory and calls then need no second analysis:
//
//	movzbl (%rdi), %eax
//	.ident "pnacl-secret %eax"
//	testl %eax, %eax
//	je .LBB0_2                      a leak, unless one way leads straight to a trap
//
// The sandbox does not rest on this package. It errs towards silence where llc may read a register that holds nothing.
package leakcheck

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// The markers, as inline assembly whose result is tied to its operand.
const (
	SecretMarker = markerStart + `secret $0"`
	PublicMarker = markerStart + `public $0"`

	markerPrefix = "pnacl-"
	markerStart  = `.ident "` + markerPrefix
)

// Leak is an instruction at which a secret shows.
type Leak struct {
	Function, Instruction string
	What                  string // that the secret decides
	File                  string // "" without debug information
	Line                  int
}

func (l *Leak) Error() string {
	return fmt.Sprintf("in function %s, a secret decides %s: %s", strings.TrimSuffix(l.Function, nexe.Suffix), l.What, l.Instruction)
}

// A dialect is what the check knows of an ISA.
type dialect struct {
	comment   string
	registers map[string]register
	parts     map[string]register // another register that is written with the one of this name
	sp        register
	results   []register // what a call may return in
	arguments []register // of a helper routine; nil if they are on the stack
	wordSize  int64
	execute   func(*machine, *instruction)
}

func dialectOf(target *isa.Target) *dialect {
	switch {
	case target.IsX86():
		return x86(target.Bits)
	case target.IsRISCV():
		return riscv(target.Bits)
	case target.IsARM():
		return arm()
	}
	return aarch64()
}

// Assembly returns the text without its markers. An error is a *Leak.
func Assembly(text []byte, target *isa.Target) ([]byte, error) {
	if !bytes.Contains(text, []byte(`"`+markerPrefix)) {
		return text, nil
	}
	d := dialectOf(target)
	file := parse(string(text), d.comment)
	for _, f := range file.functions {
		if f.hasSecrets {
			if leak := check(f, file, d); leak != nil {
				return nil, leak
			}
		}
	}
	return file.withoutMarkers, nil
}

// check runs each stretch of code until what is known at its start no longer changes.
func check(f *function, file *file, d *dialect) *Leak {
	m := &machine{dialect: d, function: f, file: file, entering: map[int]*state{0: {}}, slots: map[int64]int{}, isDue: make([]bool, len(f.code))}
	m.entering[0].registers[d.sp] = value{kind: inFrame}
	m.isDue[0] = true
	for again := true; again; {
		again = false
		for start := range f.code {
			if m.isDue[start] {
				m.isDue[start], again = false, true
				if m.run(start); m.leak != nil {
					return m.leak
				}
			}
		}
	}
	return nil
}

func (m *machine) run(start int) {
	m.state, m.hasEnded = m.entering[start].clone(), false
	for m.at = start; !m.hasEnded && m.leak == nil && m.at < len(m.code); m.at++ {
		in := &m.code[m.at]
		switch {
		case in.isTarget && m.at > start:
			m.flowTo(m.at)
			return
		case in.op == markerPrefix+"secret", in.op == markerPrefix+"public":
			m.write(in.operands[0], value{isSecret: in.op == markerPrefix+"secret"})
		default:
			m.execute(m, in)
		}
	}
}
