package isa

import "debug/elf"

var arm = &Target{
	Name: "arm", GOARCH: "arm", Qemu: "qemu-arm", Machine: elf.EM_ARM, Bits: 32,
	Triple:     "armv7-unknown-linux-gnueabihf",
	DataLayout: "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
	Registers:  armRegisters,
	CPU:        "generic",
	Attributes: []string{"-d32"}, // the triple implies 32 floating-point registers, which come only with NEON
	// NEON flushes denormals to zero. Code that is execute-only has no literal pools.
	Required:   []string{"+vfp3d16", "-neon", "-neonfp", "-strict-align", "-thumb-mode", "+read-tp-tpidruro", "-soft-float", "+execute-only"},
	Extensions: []string{"hwdiv", "hwdiv-arm"},
	CodeFlags: []string{
		"-relocation-model=static", "-float-abi=hard", "-exception-model=dwarf",
		"-fast-isel=0",   // it would make literal pools, and keep a frame pointer
		"-ifcvt-limit=0", // the validator cannot tell that a mask and its access have the same condition
	},
	LinkFlags:  anchorSandbox,
	clangFlags: []string{"-march=armv7-a", "-mfpu=vfpv3-d16", "-marm", "-mtp=cp15", "-fno-pic"},

	Confinement: Mask, Reserve: 1<<30 + Guard, ImageBase: lowImageBase, CallReach: 32<<20 - 8, AlignsFloats: true,
	Features: map[string]string{"clz": "", "divide": "hwdiv-arm", "unaligned": ""},
}

var armRegisters = &Registers{Names: append(numbered("r", 13), "sp", "lr"), SP: 13, PC: 15}

// IsARM reports whether the target is 32-bit arm.
func (t *Target) IsARM() bool { return t.Machine == elf.EM_ARM }
