package isa

import "debug/elf"

var arm = &Target{
	Name: "arm", GOARCH: "arm", Qemu: "qemu-arm", Machine: elf.EM_ARM, Bits: 32,
	Triple:     "armv7-unknown-linux-gnueabihf",
	DataLayout: "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
	Registers:  armRegisters,
	CPU:        "generic",
	Attributes: []string{"-d32"}, // the triple implies 32 floating-point registers, which come only with NEON
	// NEON flushes denormals to zero.
	Required:   []string{"+vfp3d16", "-neon", "-neonfp", "-strict-align", "-thumb-mode", "+read-tp-tpidruro", "-soft-float"},
	Extensions: []string{"hwdiv", "hwdiv-arm"},
	CodeFlags:  []string{"-relocation-model=static", "-float-abi=hard"},
	LinkFlags:  anchorSandbox,
	clangFlags: []string{"-march=armv7-a", "-mfpu=vfpv3-d16", "-marm", "-mtp=cp15", "-fno-pic"},

	Confinement: Mask, Reserve: 1<<30 + Guard, ImageBase: lowImageBase, AlignsFloats: true,
	Module:   ModuleForm{codeFlags: []string{"-exception-model=dwarf"}},
	Features: map[string]string{"clz": "", "divide": "hwdiv-arm", "unaligned": ""},
}

var armRegisters = &Registers{Names: append(numbered("r", 13), "sp", "lr"), SP: 13, PC: 15}
