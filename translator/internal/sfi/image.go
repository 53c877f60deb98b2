package sfi

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
	"github.com/rules-pnacl/pnacl/translator/internal/repair"
)

// Image is what an image holds beside the code of its functions. validate.Header describes its fields.
type Image struct {
	Data                          []byte
	ReadOnlyEnd, DataEnd, Exports uint32
	Start, ThreadMain, Call       string // symbols; Call is empty in a program

	Names     map[string]string // by symbol: how a trap names a function
	Pointers  map[string]uint64 // by symbol: the pointers to functions, if there is debug information
	Addresses []lower.Address
	Tables    []*repair.Table
	Services  []int // the slots that are called
}

// describe lowers the program, from its entry points.
func (m *machine) describe(pexe *ir.Module, layout *lower.Layout, program *lower.Program) {
	image := m.image
	image.Data, image.ReadOnlyEnd, image.DataEnd = layout.Image(), uint32(layout.ReadOnlyEnd), uint32(layout.DataEnd)
	image.Start, image.ThreadMain = m.entry(pexe, program, abi.EntryStart), m.entry(pexe, program, abi.EntryThread, ir.I32)
	if m.target.IsModule {
		image.Call, image.Exports = m.entry(pexe, program, abi.EntryCall, ir.I32), layout.Address(pexe.Find(abi.ExportTable))
	}
	image.Names = map[string]string{}
	for _, f := range program.Finish() {
		image.Names[program.Function(f).Name] = lower.DisplayName(f.Name)
	}
	image.Addresses = program.Addresses
}

// entry lets the runtime call one of the pexe's entry points with the C convention. A missing one traps.
func (m *machine) entry(pexe *ir.Module, program *lower.Program, name string, params ...*ir.Type) (symbol string) {
	wrapper := m.out.Add(m.NewFunction("pnacl.enter."+name, ir.Func(ir.Void, params...), nil))
	wrapper.CallConv = ir.CallC
	b := &ir.Builder{Block: wrapper.Define()}
	if f := pexe.Find(name); f != nil {
		b.Return(m.Call(b, program.Function(f).Ref(), wrapper.Type, wrapper.Params))
	} else {
		m.Trap(b, ir.Const32(int64(abi.TrapNotAFunction)))
	}
	return wrapper.Name
}
