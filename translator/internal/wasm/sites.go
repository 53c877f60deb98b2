package wasm

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// WebAssembly has no symbols inside a function. So the site of an annotation is a run of instructions that do nothing, which
// the back end finds again in the linked code, and which an engine drops:
//
//	f64.const (siteMark and the site's number); drop; local.get (an operand); drop; ...

const (
	siteMark = "site"

	opDrop     = 0x1a
	opLocalGet = 0x20
	opF64Const = 0x44
)

func (m *machine) Site(b *ir.Builder, text string, isPoint bool, operands []*ir.Value) {
	mark := binary.LittleEndian.AppendUint32(nil, uint32(len(m.sites)))
	code := fmt.Sprintf("f64.const %x\ndrop", math.Float64frombits(binary.LittleEndian.Uint64(append(mark, siteMark...))))
	m.sites = append(m.sites, text)
	for i := range operands {
		code += fmt.Sprintf("\nlocal.get $%d\ndrop", i)
	}
	constraints := slices.Repeat([]string{"r"}, len(operands))
	if isPoint {
		constraints = append(constraints, "~{memory}")
	}
	lower.Assembly(b, ir.Void, &ir.Asm{Text: code, Constraints: strings.Join(constraints, ","), SideEffect: true}, operands...)
}

// findSites searches the contents of the code section.
func (p *Program) findSites(code []byte) (sites []dwarf.Site) {
	const before = 1 + 4 // the opcode and the number
	end := append([]byte(siteMark), opDrop)
	for at := before; at < len(code); at += len(end) {
		skipped := bytes.Index(code[at:], end)
		if skipped < 0 {
			break
		}
		at += skipped
		if number := binary.LittleEndian.Uint32(code[at-4:]); code[at-before] == opF64Const && number < uint32(len(p.sites)) {
			sites = append(sites, dwarf.Site{Address: uint64(at - before), Words: withLocals(p.sites[number], code[at+len(end):])})
		}
	}
	return sites
}

// withLocals replaces each operand in a site's text by the number of its local.
func withLocals(text string, code []byte) []string {
	words := strings.Fields(text)
	for i, word := range words {
		if word[0] == '$' && len(code) > 0 && code[0] == opLocalGet {
			index, size := binary.Uvarint(code[1:])
			words[i], code = fmt.Sprint(index), code[min(len(code), max(size, 0)+2):]
		}
	}
	return words
}
