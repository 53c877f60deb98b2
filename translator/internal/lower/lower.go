// Package lower gives a verified pexe the one meaning that the ABI defines, in IR that holds no poison and no
// undefined behaviour for LLVM to exploit. This is the part of a translation that every target needs. How the result
// is kept inside its sandbox is left to a Machine.
//
// Pointers become 32-bit integers, variables become a data image (layout.go), allocas move to a stack inside the
// sandbox (frame.go), function pointers become checked indices into tables (indirect.go), and arithmetic traps or
// wraps where LLVM leaves it undefined (arithmetic.go, convert.go, nan.go). For example:
//
//	%q = udiv i32 %a, %b              %zero = icmp eq i32 %b, 0
//	store i32 %q, ptr @result    =>   br i1 %zero, label %trap, label %next
//	                                next:
//	                                  %q = udiv i32 %a, %b
//	                                  store i32 %q, ptr (the Machine's address for 0x20000), align 1
//
// The pass builds a new module and only reads the pexe. Only the functions that the entry points reach are lowered.
package lower

import (
	"slices"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Machine is what differs between the ways of confining code: where the sandbox's memory lies, and how code
// reaches its runtime.
type Machine interface {
	// Widen turns an i32 pointer into the word that holds it in a register.
	Widen(b *ir.Builder, pointer *ir.Value) *ir.Value
	// Confine turns such a word into one that lies in the sandbox. It changes none that does already.
	Confine(b *ir.Builder, word *ir.Value) *ir.Value
	// Address is the native address for a confined word.
	Address(b *ir.Builder, confined *ir.Value) *ir.Value
	// Reach says what may be added to such an address.
	Reach() Reach
	// DebugBase is the DWARF operations that turn an address of the sandbox into a native one.
	DebugBase() []uint64

	// ReadThread and WriteThread access one of the running thread's words.
	ReadThread(b *ir.Builder, word nexe.ThreadWord) *ir.Value
	WriteThread(b *ir.Builder, word nexe.ThreadWord, v *ir.Value)
	// PageRights is an i32 that says what the page of an i32 pointer allows.
	PageRights(b *ir.Builder, pointer *ir.Value) *ir.Value
	// CallService calls the service with an index in abi.Services.
	CallService(b *ir.Builder, slot int, args []*ir.Value) *ir.Value
	// Trap ends the block with a trap.
	Trap(b *ir.Builder, reason *ir.Value)
	// TrapInCaller is Trap, but the report names the function's caller.
	TrapInCaller(b *ir.Builder, reason *ir.Value)

	// Site marks this place in the code with a text, in which $0 and so on stand for where the operands lie.
	// A point must also have an address of its own, and no access moves across it.
	Site(b *ir.Builder, text string, isPoint bool, operands []*ir.Value)

	// NewFunction declares a function, which is in no module yet.
	NewFunction(symbol string, t *ir.Type, hints ir.AttrSet) *ir.Global
	// Call calls such a function.
	Call(b *ir.Builder, callee *ir.Value, t *ir.Type, args []*ir.Value) *ir.Value
	// NewTable makes a table of functions that have one type.
	NewTable(name string, functions []*ir.Global) Table
}

// Reach bounds what an access may add to a confined address, and still be caught by a guard.
type Reach struct {
	Lowest, Highest int64 // of a constant offset; the access's size counts towards Highest
	Wraps           bool  // whether the sum is cut to 32 bits, so that an index may be any i32
	UnsignedOffset  bool  // whether llc folds an offset into an access only if it is told that the sum does not wrap
}

// A Table emits a call of the function with an i32 index that is known to lie within it.
type Table func(b *ir.Builder, index *ir.Value, args []*ir.Value) *ir.Value

// Options say how to translate. Their zero value suits any Machine.
type Options struct {
	// Threads is how many functions may be translated at once. For more than one, the Machine's methods that take a
	// Builder must be safe to call at once. The result is the same.
	Threads int
	// Relocate leaves the addresses of strings to the link.
	Relocate bool
}

// Program is the translation of one pexe for one target.
type Program struct {
	Options
	Addresses []Address // what Finish leaves to the link

	pexe    *ir.Module
	layout  *Layout
	target  *isa.Target
	machine Machine
	word    *ir.Type // a native address, and a pointer while it is in a register
	out     *ir.Module

	native   map[*ir.Global]*ir.Global // each function's translation
	queue    []*ir.Global              // the functions that are reached, in the order of discovery
	tables   map[*group]Table
	adapters map[string]*ir.Global // by symbol
	services map[string]int
	taken    map[string]int // how often each symbol has been asked for

	isLibrary bool
	hostCalls map[*ir.Type]*ir.Global
	returns   map[*ir.Global]bool // what mayReturn has found

	declaring sync.Mutex
	declared  map[string]*ir.Global
}

// NewProgram starts to translate pexe into out. The layout may be from before features were folded.
func NewProgram(pexe *ir.Module, layout *Layout, target *isa.Target, machine Machine, out *ir.Module) *Program {
	p := &Program{
		pexe: pexe, layout: layout, target: target, machine: machine, word: ir.Int(target.Bits), out: out, declared: map[string]*ir.Global{},
		native: map[*ir.Global]*ir.Global{}, tables: map[*group]Table{}, adapters: map[string]*ir.Global{}, services: map[string]int{},
		isLibrary: abi.IsLibrary(pexe), hostCalls: map[*ir.Type]*ir.Global{}, returns: map[*ir.Global]bool{}, taken: map[string]int{},
	}
	for slot, s := range abi.Services {
		p.services[s.Name] = slot
	}
	return p
}

// Function is the translation of f. Its body is made by Finish.
func (p *Program) Function(f *ir.Global) *ir.Global {
	if p.native[f] == nil {
		native := p.machine.NewFunction(p.symbol(f.Name), signature(f.Type), hints(f))
		native.Meta = ir.SetMeta(nil, "dbg", ir.FindMeta(f.Meta, "dbg"))
		p.native[f], p.queue = native, append(p.queue, f)
	}
	return p.native[f]
}

func hints(f *ir.Global) ir.AttrSet {
	kinds := []ir.AttrKind{ir.AttrNoInline, ir.AttrCold, ir.AttrOptSize, ir.AttrMinSize, ir.AttrOptNone}
	return f.Attrs.OfFunc().Without(func(a ir.Attr) bool { return !slices.Contains(kinds, a.Kind) })
}

// Finish translates the functions that were asked for, and all that they reach. It returns those of the pexe, in its order.
func (p *Program) Finish() (reached []*ir.Global) {
	for i := 0; i < len(p.queue); i++ { // the queue grows
		p.survey(p.queue[i])
	}
	p.translateBodies()
	for _, f := range p.pexe.Functions() {
		if p.native[f] != nil {
			reached = append(reached, f)
			p.out.Add(p.native[f])
		}
	}
	return reached
}

// intrinsic declares one of LLVM's functions, overloaded on the given types.
func (p *Program) intrinsic(name string, t *ir.Type, overloads ...*ir.Type) *ir.Global {
	for _, o := range overloads {
		name += "." + o.Suffix()
	}
	return p.declare(name, t, false)
}

// declare adds a function to the module once all bodies are made.
func (p *Program) declare(name string, t *ir.Type, isInImage bool) *ir.Global {
	p.declaring.Lock()
	defer p.declaring.Unlock()
	if p.declared[name] == nil {
		p.declared[name] = ir.NewGlobal(ir.Function, name, t)
		p.declared[name].DSOLocal = isInImage
	}
	return p.declared[name]
}
