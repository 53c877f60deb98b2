// Package isa describes the instruction sets that a pexe translates to, one file for each.
package isa

import (
	"debug/elf"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// Confinement is how a 32-bit address of the program becomes a native one.
type Confinement uint8

// Each ISA takes the way that is cheapest on it.
const (
	Mask       Confinement = iota // clear the two top bits
	ZeroExtend                    // the sandbox is the low 4 GiB
	SignExtend                    // the low 2 GiB; negative addresses belong to the kernel, and fault
)

// Target is an ISA, and one CPU of it.
type Target struct {
	Name       string
	GOARCH     string // of a host that is this ISA
	Qemu       string // the qemu-user program that runs it
	Machine    elf.Machine
	Bits       int
	Triple     string
	DataLayout string
	Registers  *Registers

	Variant string      // the name of this CPU, if it is one of Variants
	hostHas func() bool // whether this machine has what the variant adds

	CPU            string
	Tuning         string   // the CPU for which llc schedules, if it is another
	Attributes     []string // LLVM features that the CPU adds or lacks, as in +avx2
	Required       []string // features on which identical behaviour rests; they override Attributes
	Extensions     []string // the other features that code may use, since the validator knows their instructions
	CodeFlags      []string // for llc
	SecretFlags    []string // for llc, so that it makes no branch from what had none
	AssemblerFlags []string // for llvm-mc
	LinkFlags      []string // for lld
	clangFlags     []string

	Confinement   Confinement
	CutsAddresses bool   // whether an access can cut its whole sum to 32 bits, so that any index and offset may be added
	Reserve       uint64 // native addresses below this are the sandbox and its guard
	ImageBase     uint64
	// CallReach is how far a call reaches, or 0 if across any image. Larger code is compiled again with FarCalls, since
	// the linker's thunks are not among an image's functions.
	CallReach uint64
	FarCalls  bool
	// SelectsFloats says that choosing between two floats or vectors is one instruction.
	SelectsFloats bool
	// AlignsFloats says that only integers can be loaded from any address.
	AlignsFloats bool
	// StrictAlign says that a misaligned access works, but may be slow, since the kernel has to serve it.
	StrictAlign bool
	// ConvertsInRuntime says that llc cannot convert a float to 64 bits, or 64 unsigned bits to a float.
	ConvertsInRuntime bool

	Module   ModuleForm
	IsModule bool // whether this is the result of ForModule

	Simulated bool // it runs on our simulator
	// IntegerOnly says that floating-point and atomic operations are calls of the runtime's routines, which branch.
	IntegerOnly bool
	// Mimicry lets hardening use AMi's qualifiers in place of masks. The attribute -ami turns it off.
	Mimicry bool
	// WasmThreads says that a WebAssembly module shares its memory between threads.
	WasmThreads bool

	// Features maps each name of pnacl_has_feature to the LLVM feature behind it, or to "" if it always holds.
	Features map[string]string
}

// Guard bounds the constant offset and size of an access that are added after confinement.
const Guard = 64 << 10

// All lists the ISAs of a default bundle.
var All = []*Target{x86_32, x86_64, arm, aarch64, riscv64}

// OnRequest lists the ISAs that are built only when they are named.
var OnRequest = []*Target{riscv32AMi}

// Names lists the names of All.
func Names() []string {
	names := make([]string, len(All))
	for i, t := range All {
		names[i] = t.Name
	}
	return names
}

// Named lists every target that has a name, in the order in which a bundle lists them.
func Named() []*Target { return slices.Concat(All, Variants, OnRequest, Wasm) }

// Lookup finds an ISA or a variant by its name, or this machine's ISA by "host".
func Lookup(name string) (*Target, error) {
	var labels []string
	for _, t := range Named() {
		if t.Label() == name || name == "host" && t.GOARCH == runtime.GOARCH {
			return t, nil
		}
		labels = append(labels, t.Label())
	}
	err := diag.Errorf(diag.Pos{}, "unknown architecture %q", name)
	if near := diag.Nearest(name, labels); near != "" {
		err.Note("did you mean %s?", near)
	}
	return nil, err.Note("choose from %s or host", strings.Join(labels, ", "))
}

// With returns the target for another CPU ("" keeps it), with more attributes.
func (t *Target) With(cpu string, attributes []string) (*Target, error) {
	variant := *t
	if t.Simulated {
		if cpu != "" || slices.ContainsFunc(attributes, func(a string) bool { return a != "-ami" }) {
			return nil, fmt.Errorf("%s has one CPU, and the only attribute that it takes is -ami", t.Name)
		}
		variant.Mimicry = t.Mimicry && len(attributes) == 0
		return &variant, nil
	}
	if t.IsWasm() && (cpu != "" || len(attributes) > 0) {
		return nil, fmt.Errorf("%s takes no -mcpu or -mattr, since its engine chooses the instructions; its one variant is %s", t.Name, wasm32Threads.Variant)
	}
	if cpu == "native" {
		return nil, fmt.Errorf("the CPU %q would make the output depend on this machine: name a CPU", cpu)
	}
	if cpu != "" {
		variant.CPU = cpu
	}
	for _, a := range attributes {
		if len(a) < 2 || a[0] != '+' && a[0] != '-' {
			return nil, fmt.Errorf("the attribute %q must start with + or -", a)
		}
		if slices.ContainsFunc(t.Required, func(r string) bool { return r[1:] == a[1:] && r != a }) {
			return nil, fmt.Errorf("the attribute %s would make %s behave differently from other ISAs: leave it out", a, t.Name)
		}
	}
	variant.Attributes = slices.Concat(t.Attributes, attributes)
	return &variant, nil
}

// IsX86 reports whether the target is x86, of either width.
func (t *Target) IsX86() bool { return t.Machine == elf.EM_386 || t.Machine == elf.EM_X86_64 }

// IsRISCV reports whether the target is RISC-V, of either width.
func (t *Target) IsRISCV() bool { return t.Machine == elf.EM_RISCV }

// LLVMFeatures is the feature string for opt and llc.
func (t *Target) LLVMFeatures() string {
	return strings.Join(slices.Concat(t.Attributes, t.Required), ",")
}

// ClangFlags makes clang compile native code that links with this ISA's translations.
func (t *Target) ClangFlags() []string {
	return append([]string{"--target=" + t.Triple}, t.clangFlags...)
}

// CPUFlags makes clang assume the target's CPU.
func (t *Target) CPUFlags() []string {
	if t.IsX86() {
		return []string{"--target=" + t.Triple, "-march=" + t.CPU}
	}
	return []string{"--target=" + t.Triple, "-mcpu=" + t.CPU}
}
