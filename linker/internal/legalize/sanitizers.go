package legalize

// This file fits the work of LLVM's AddressSanitizer pass to this machine, and to toolchain/sanitizer.

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

const (
	unpoisonStack   = "__asan_handle_no_return"
	registerGlobals = "__asan_register_globals"
	framePoolPrefix = "__asan_stack_malloc_"
	liveFrameMagic  = 0x41b58ab3
)

func fitAddressSanitizer(p *program) {
	unpoison := p.symbols[unpoisonStack]
	if unpoison == nil || unpoison.IsDeclaration() {
		return
	}
	for _, f := range p.Functions() {
		nameFrame(p, f)
		if contains(f, func(v *ir.Value) bool { return strings.HasPrefix(v.CalleeName(), framePoolPrefix) }) {
			holdSomeStack(f)
		}
		for v := range f.Instructions() {
			if v.CalleeName() == registerGlobals && len(v.CallArgs()) > 0 {
				fitGlobals(p, addressed(v.CallArgs()[0]))
			}
		}
	}
	// The pass does this before its own code's calls that do not return, but any code may start to unwind.
	p.rewrite(func(v *ir.Value) bool { return v.CalleeName() == jumpPrimitive || v.CalleeName() == throwPrimitive },
		func(b *ir.Builder, v *ir.Value) *ir.Value {
			b.Call(unpoison)
			return v
		})
}

// addressed is the global whose address v is, as a number, or nil.
func addressed(v *ir.Value) *ir.Global {
	if v.Op != ir.OpPtrToInt || v.Args[0].Op != ir.OpGlobal {
		return nil
	}
	return aliasTarget(v.Args[0].Global)
}

func (p *program) addressOfText(text string) *ir.Value {
	return ir.ConstCast(ir.OpPtrToInt, p.define("pnacl.sanitizer.text", ir.Bytes([]byte(text+"\x00")), true).Ref(), ir.I32)
}

func fileAndLine(pos diag.Pos) string {
	if pos.Line == 0 {
		return ""
	}
	return pos.File + ":" + strconv.Itoa(pos.Line)
}

// nameFrame replaces the function's address in the header of its frame, which is no place in the code here, by its
// name and position. That also keeps the function out of the table of those that a pointer may lead to.
func nameFrame(p *program, f *ir.Global) {
	inHeader := false
	for v := range f.Instructions() {
		switch {
		case v.Op != ir.OpStore:
		case v.Args[0].Op == ir.OpConst && v.Args[0].Int == liveFrameMagic:
			inHeader = true
		case inHeader && addressed(v.Args[0]) == f:
			name := demangle.Filter(f.Name, demangle.LLVMStyle)
			if name == "__main_argc_argv" {
				name = "main"
			}
			v.Args[0] = p.addressOfText(name + "\x00" + fileAndLine(f.Pos()))
			return
		}
	}
}

// holdSomeStack gives a function whose frame comes from a pool a part of the real stack too. By the stack pointer
// the runtime tells which frames a longjmp or an exception has left behind.
func holdSomeStack(f *ir.Global) {
	forbidInlining(f)
	slot := new(scratch).reserve(f, 1, 1)
	atEntry(f, func(b *ir.Builder) { b.Store(ir.Const(ir.I8, 0), slot, 1).Flags = ir.Volatile })
}

var identifier = regexp.MustCompile(`^\w+$`)

// fitGlobals adds to each entry of a list of variables where it is defined. It also takes the redzone off a variable in a
// section that the program may walk as an array. The pass leaves those alone only when it makes ELF.
func fitGlobals(p *program, list *ir.Global) {
	const size, sizeWithRedzone, position, fieldCount = 1, 2, 6, 8
	if list == nil || list.Init == nil {
		return
	}
	entries := slices.Clone(list.Init.Args)
	for i, entry := range entries {
		if len(entry.Args) != fieldCount || addressed(entry.Args[0]) == nil {
			continue
		}
		g, fields := addressed(entry.Args[0]), slices.Clone(entry.Args)
		if place := fileAndLine(g.Pos()); place != "" {
			fields[position] = p.addressOfText(place)
		}
		if identifier.MatchString(g.Section) && g.Type.Kind == ir.StructKind && g.Type.Size() == fields[sizeWithRedzone].Int {
			g.Init = g.Init.Member(0)
			g.Type, g.Align = g.Init.Type, g.Init.Type.Align()
			fields[size], fields[sizeWithRedzone] = ir.Const32(0), ir.Const32(0)
		}
		entries[i] = ir.Aggregate(entry.Type, fields...)
	}
	list.Init = ir.Aggregate(list.Type, entries...)
}

// keepCallersOfSanitizers rules out tail calls of the sanitizers' runtime. They would take from a report the line that
// it needs most, and the runtime counts its own frames.
func keepCallersOfSanitizers(p *program) {
	hasHeap := p.symbols[leakCheck] != nil
	p.rewrite(func(v *ir.Value) bool {
		name := v.CalleeName()
		return isCheckOfSanitizer(v) || strings.HasPrefix(name, "__interceptor_") || name == "__sanitizer_print_stack_trace" ||
			hasHeap && slices.Contains(allocators, name)
	}, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if b.Keep(v); !v.Attrs.OfFunc().Has(ir.AttrNoReturn) {
			b.CompilerFence()
		}
		return nil
	})
}

var allocators = strings.Fields("malloc calloc realloc free aligned_alloc malloc_usable_size")

// offsetShadowAddresses adds the start of the shadow to a pointer and not to an integer, so that a translator can make
// it part of the load.
func offsetShadowAddresses(p *program) {
	if p.symbols[unpoisonStack] == nil {
		return
	}
	p.rewrite(func(v *ir.Value) bool {
		if v.Op != ir.OpIntToPtr || v.Type != ir.Ptr {
			return false
		}
		sum := v.Args[0]
		return sum.Op == ir.OpAdd && sum.Type == ir.I32 && sum.Args[0].Op == ir.OpLShr && sum.Args[1].Op == ir.OpConst
	}, func(b *ir.Builder, v *ir.Value) *ir.Value {
		sum := v.Args[0]
		return b.GEP(ir.I8, b.Cast(ir.OpIntToPtr, sum.Args[0], ir.Ptr), sum.Args[1])
	})
}
