package elf

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Notes returns shards that hold no code, and say something of the file to whoever loads it.
func (e *BackEnd) Notes() []*ir.Module {
	switch {
	case e.Target.IsModule:
		return []*ir.Module{e.interfaceSection()}
	case !e.Target.IsBaseline():
		return []*ir.Module{e.cpuNeeds()}
	}
	return nil
}

// interfaceSection holds a library's interface. IR has no way to ask for a section that is not loaded, so this is assembly.
// The text is the pexe's and is not trusted: the assembler sees only the numbers of its bytes.
func (e *BackEnd) interfaceSection() *ir.Module {
	text := []byte(".section " + nexe.InterfaceSection + `,"",%progbits` + "\n.ascii \"")
	for _, c := range []byte(e.Interface) {
		text = append(text, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
	}
	return &ir.Module{Source: "interface", Triple: e.Target.Triple, DataLayout: e.Target.DataLayout, Asm: string(text) + "\"\n.text\n"}
}

// cpuNeeds is a module with the features that the runtime looks for when the nexe starts. A zero ends each name, and the list.
func (e *BackEnd) cpuNeeds() *ir.Module {
	m := &ir.Module{Source: "cpu", Triple: e.Target.Triple, DataLayout: e.Target.DataLayout}
	names := ir.Bytes([]byte(strings.Join(e.Features, "\x00") + "\x00\x00"))
	g := m.Add(ir.NewGlobal(ir.Variable, nexe.CPUNeedsSymbol, names.Type))
	g.Init, g.Constant, g.DSOLocal = names, true, true
	return m
}
