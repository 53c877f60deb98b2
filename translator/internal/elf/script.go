package elf

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
	"github.com/rules-pnacl/pnacl/translator/internal/repair"
)

const runtimeObject, buildIDSection = "runtime.o", ".note.gnu.build-id"

// script tells lld how to lay the image out.
func (e *BackEnd) script(frameLimit uint64) string {
	var s strings.Builder
	p := func(format string, args ...any) { fmt.Fprintf(&s, format+"\n", args...) }
	address := nexe.ImageAddress(e.Target)
	if e.Target.IsHosted() {
		address = 0
	}
	p("SECTIONS {")
	p("%s %#x : { HIDDEN(%s = .);", nexe.DataSection, address, nexe.ImageSymbol)
	for _, word := range e.header(frameLimit) {
		p("LONG(%v)", word)
	}
	p("HIDDEN(pnacl_functions_start = .); KEEP(*(%s)) HIDDEN(pnacl_functions_end = .);", repair.FunctionsSection)
	p("KEEP(*(EXCLUDE_FILE(%s) .rodata* EXCLUDE_FILE(%[1]s) .srodata*)) KEEP(*(%s)) }", runtimeObject, repair.NamesSection)
	p(".eh_frame_hdr : { HIDDEN(%s = .); *(.eh_frame_hdr) } .eh_frame : { KEEP(*(.eh_frame)) }", nexe.FrameIndexSymbol)
	if e.hasLines { // a backtrace quotes it, once they are stripped
		p("%s : { *(%[1]s) }", buildIDSection)
	}
	// A masked index may reach past a constant, though it never does; and the validator wants zeros before the code.
	p("%s ALIGN(. + 4096, 4096) : { KEEP(*(%[1]s)) } =%#x", nexe.Section, repair.Fill(e.Target))
	if e.Target.IsModule && !e.hasLines {
		p("%s : { *(%[1]s) }", buildIDSection)
	}
	if p("/DISCARD/ : { *(.stack_sizes .ARM.exidx*) } }"); !e.Target.IsModule {
		p("INSERT AFTER .bss;")
	}
	return s.String()
}

// header has an expression for each word of validate.Header.
func (e *BackEnd) header(frameLimit uint64) []any {
	offset := func(place string) string { return fmt.Sprintf("ABSOLUTE(%s) - ABSOLUTE(%s)", place, nexe.ImageSymbol) }
	symbol := func(name string) string { return offset(`"` + name + `"`) }
	var h validate.Header
	copy(h.ISA[:], e.Target.Name)
	name := func(word int) uint32 { return binary.LittleEndian.Uint32(h.ISA[4*word:]) }
	call, buildID := "0", "0"
	if e.Target.IsModule {
		call = symbol(e.Image.Call)
	}
	if e.hasLines {
		buildID = offset("ADDR(" + buildIDSection + ")")
	}
	return []any{
		validate.Version, name(0), name(1), name(2),
		offset(fmt.Sprintf("ADDR(%s) + SIZEOF(%[1]s)", nexe.Section)), offset("ADDR(" + nexe.Section + ")"), frameLimit,
		offset("pnacl_functions_start"), "(ABSOLUTE(pnacl_functions_end) - ABSOLUTE(pnacl_functions_start)) / 8",
		symbol(e.Image.Start), symbol(e.Image.ThreadMain), call, symbol(cpuNeedsSymbol), offset("ADDR(.eh_frame_hdr)"),
		symbol(dataSymbol), len(e.Image.Data), e.Image.ReadOnlyEnd, e.Image.DataEnd, e.Image.Exports, buildID,
	}
}
