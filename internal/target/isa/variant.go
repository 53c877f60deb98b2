package isa

import (
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"
)

// Variants lists the named CPUs that a bundle can hold beside an ISA's baseline.
// Of two that a machine runs, the later is the better.
var Variants = []*Target{
	x86_64.variant("x86-64-v2", "x86-64-v2", hasX86V2),
	x86_64.variant("x86-64-v3", "x86-64-v3", hasX86V3),
	x86_64.variant("x86-64-v4", "x86-64-v4", hasX86V4),
	// At -O0, llc looks only at Thumb's hwdiv.
	arm.variant("arm-idiv", arm.CPU, func() bool { return cpu.ARM.HasIDIVA }, "+hwdiv", "+hwdiv-arm"),
	aarch64.variant("aarch64-lse", aarch64.CPU, func() bool { return cpu.ARM64.HasATOMICS }, "+lse"),
	riscv64.variant("riscv64-b", riscv64.CPU, hasRISCVB, "+zba", "+zbb", "+zbs"),
}

func (t *Target) variant(name, cpu string, hostHas func() bool, attributes ...string) *Target {
	v := *t
	v.Variant, v.CPU, v.hostHas, v.Attributes = name, cpu, hostHas, slices.Concat(t.Attributes, attributes)
	return &v
}

// Label names the target in a bundle, and to Lookup.
func (t *Target) Label() string {
	if t.Variant != "" {
		return t.Variant
	}
	return t.Name
}

// IsBaseline reports whether the target is its ISA's own, with no other CPU and no more attributes.
func (t *Target) IsBaseline() bool {
	return slices.ContainsFunc(slices.Concat(All, OnRequest, []*Target{wasm32}), func(base *Target) bool {
		return base.Name == t.Name && base.CPU == t.CPU && slices.Equal(base.Attributes, t.Attributes)
	})
}

// Using returns the ISA's baseline with those of a CPU's features that are among its Extensions, tuned for this target's CPU.
func (t *Target) Using(features []string) (fitted *Target, used []string) {
	baseline, _ := Lookup(t.Name)
	fitted = new(*t)
	fitted.CPU, fitted.Attributes = baseline.CPU, slices.Clone(baseline.Attributes)
	if t.CPU != baseline.CPU {
		fitted.Tuning = t.CPU
	}
	for _, a := range t.Attributes[len(baseline.Attributes):] {
		if a[0] == '-' && !slices.Contains(features, a[1:]) {
			fitted.Attributes = append(fitted.Attributes, a)
		}
	}
	for _, f := range t.Extensions {
		if slices.Contains(features, f) {
			fitted.Attributes, used = append(fitted.Attributes, "+"+f), append(used, f)
		}
	}
	return fitted, used
}

// RunsHere reports whether this machine's CPU runs the target's code.
func (t *Target) RunsHere() bool {
	if t.GOARCH == "386" && runtime.GOARCH == "amd64" {
		return true
	}
	return t.GOARCH == runtime.GOARCH && (t.hostHas == nil || t.hostHas())
}

// BestHere returns the best variant that this machine's CPU runs, or else its ISA's baseline. It is nil on any other ISA.
func BestHere() *Target {
	for _, t := range slices.Backward(slices.Concat(All, Variants)) {
		if t.GOARCH == runtime.GOARCH && t.RunsHere() {
			return t
		}
	}
	return nil
}

func hasX86V2() bool {
	x := &cpu.X86
	return x.HasCX16 && x.HasPOPCNT && x.HasSSE3 && x.HasSSSE3 && x.HasSSE41 && x.HasSSE42
}

// The cpu package does not report LZCNT, MOVBE and F16C, which came no later than AVX2.
func hasX86V3() bool {
	x := &cpu.X86
	return hasX86V2() && x.HasAVX && x.HasAVX2 && x.HasBMI1 && x.HasBMI2 && x.HasFMA
}

func hasX86V4() bool {
	x := &cpu.X86
	return hasX86V3() && x.HasAVX512F && x.HasAVX512BW && x.HasAVX512CD && x.HasAVX512DQ && x.HasAVX512VL
}

func hasRISCVB() bool { return cpu.RISCV64.HasZba && cpu.RISCV64.HasZbb && cpu.RISCV64.HasZbs }
