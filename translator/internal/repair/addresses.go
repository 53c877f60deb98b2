package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// The addresses of the program's strings are symbols, whose values the link sets. llc takes them for native addresses near the
// code, and only ever puts one in a register or passes it. This file makes each the number that it is.

// loadNumber respells a line that names such a symbol, and forgets all that its operations seem to compute.
func (f *function) loadNumber(l *line, in *instruction) error {
	symbol := in.symbol
	if strings.HasPrefix(in.fixup, "%pcrel_lo") { // it names the label of the instruction with the high bits
		symbol = f.highParts[symbol]
	}
	if !strings.HasPrefix(symbol, nexe.AddressPrefix) {
		return nil
	}
	text, ok := f.dialect.number(l.text, symbol)
	if !ok || in.offset != 0 || slices.ContainsFunc(in.ops, func(op validate.Op) bool { return op.Kind == validate.Load || op.Kind == validate.LoadSigned }) {
		return fmt.Errorf("%q computes with the address of a string", strings.Join(strings.Fields(l.text), " "))
	}
	l.text, in.fixup, in.symbol = text, "", ""
	for i, op := range in.ops {
		if op.Kind < validate.Store && op.Dst < validate.T0 && op.Dst != f.machine.SP {
			in.ops[i] = validate.Op{Dst: op.Dst, A: validate.Unknown, B: validate.Zero}
		}
	}
	return nil
}

func x86_64Number(text, symbol string) (string, bool) {
	mnemonic, operands, _ := strings.Cut(text, "\t")
	register, ok := strings.CutPrefix(operands, symbol+"(%rip), %")
	return fmt.Sprintf("movl\t$%s, %%%s", symbol, x86Longs[x86Numbers[register]]), ok && (mnemonic == "leaq" || mnemonic == "leal")
}

func x86_32Number(text, symbol string) (string, bool) {
	return text, strings.HasPrefix(text, "movl\t$"+symbol+",") || text == "pushl\t$"+symbol || strings.HasPrefix(text, "leal\t"+symbol+",")
}

func armNumber(text, _ string) (string, bool) {
	return text, strings.HasPrefix(text, "movw") || strings.HasPrefix(text, "movt")
}

// a64Number leaves the whole to the second instruction, which may have another register than the first.
func a64Number(text, symbol string) (string, bool) {
	if strings.HasPrefix(text, "adrp\t") {
		return "", true
	}
	register := lowest(a64RegistersIn(strings.Split(text, ",")[0]))
	return fmt.Sprintf("movz\tw%d, #:abs_g1:%s\nmovk\tw%[1]d, #:abs_g0_nc:%[2]s", register, symbol), strings.HasPrefix(text, "add\t")
}

func rvNumber(text, symbol string) (string, bool) {
	words := rvWords(text)
	if words[0] == "auipc" {
		return fmt.Sprintf("lui\t%s, %%hi(%s)", words[1], symbol), true
	}
	return fmt.Sprintf("addi\t%s, %s, %%lo(%s)", words[1], words[2], symbol), words[0] == "addi"
}
