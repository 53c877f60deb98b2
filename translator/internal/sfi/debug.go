package sfi

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// This file tells a debugger where the sandbox and the thread block lie. LLVM passes on only a few of DWARF's operations, so
// two expressions are placeholders, which the back end replaces in the linked file.

const (
	// ThreadPointerPlaceholder is how many DW_OP_push_object_address stand for a program's thread pointer.
	ThreadPointerPlaceholder = 44
	// VirtualBasePlaceholder is added to the place of a virtual base's offset in its table, so that the number takes ten bytes.
	VirtualBasePlaceholder = 1 << 63
)

// inThreadBlock pushes the address of a part of a module's thread block, which ends the native stack.
func (m *machine) inThreadBlock(offset int64) []uint64 {
	return []uint64{
		ir.DWOpBRegX, uint64(m.target.Registers.SP), 0, ir.DWOpConstU, validate.HostedStackSize - 1, ir.DWOpOr,
		ir.DWOpConstU, uint64(validate.ThreadBlockSize - 1 - offset), ir.DWOpMinus,
	}
}

// DebugBase reads the base from the thread block, since gdb 13 cannot read %gs, and a host has other uses for the other registers.
func (m *machine) DebugBase() []uint64 {
	if !m.target.IsHosted() {
		return nil
	}
	return append(m.inThreadBlock(nexe.BlockBase.Offset(m.target.Bits)), ir.DWOpDerefSize, 8, ir.DWOpPlus)
}

func (m *machine) debugThreadPointer() []uint64 {
	if m.target.IsModule {
		return append(m.inThreadBlock(int64(nexe.ThreadPointer)), ir.DWOpDerefSize, 4)
	}
	return slices.Repeat([]uint64{ir.DWOpPushObjectAddress}, ThreadPointerPlaceholder)
}

// correctMetadata changes what holds only for a native program.
func correctMetadata(m *ir.Module) {
	const inheritance, isVirtual, noNameTable = 0x1c, 1 << 5, 2
	abi.EachMetadata(m, func(md *ir.MD) {
		switch base := md.Get(ir.FieldBaseType); {
		case md.Is(ir.DIDerivedType) && base.Is(ir.DISubroutineType): // a function pointer is no address
			md.Set(ir.FieldBaseType, notCallable(base))
		case md.Is(ir.DIDerivedType) && md.Uint(ir.FieldTag) == inheritance && md.Uint(ir.FieldFlags)&isVirtual != 0:
			md.Set(ir.FieldOffset, md.Uint(ir.FieldOffset)|VirtualBasePlaceholder)
		case md.Is(ir.DISubprogram) && md.Get(ir.FieldLinkageName).Text() == "__main_argc_argv": // clang's name for this target
			md.Set(ir.FieldLinkageName, nil)
		case md.Is(ir.DICompileUnit):
			md.Set(ir.FieldNameTableKind, noNameTable) // the back end moves units, and would have to mend such a table
			// gdb believes the line table about prologues only if the producer starts so, without a vendor's name.
			if _, version, ok := strings.Cut(md.Get(ir.FieldProducer).Text(), "clang "); ok {
				md.Set(ir.FieldProducer, "clang "+version)
			}
		}
	})
}

// Site is a label, which the back end finds among the linked file's symbols.
func (m *machine) Site(b *ir.Builder, line string, isPoint bool, operands []*ir.Value) {
	text, constraints := `"`+nexe.SitePrefix+"${:uid} "+line+`":`, slices.Repeat([]string{"r"}, len(operands))
	if isPoint { // without an instruction of its own, a point could share its address with a block that others jump to
		text, constraints = text+"\nnop", append(constraints, "~{memory}")
	}
	lower.Assembly(b, ir.Void, &ir.Asm{Text: text, Constraints: strings.Join(constraints, ","), SideEffect: true}, operands...)
}
