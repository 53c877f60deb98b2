package cc

// The flags that clang would take, and that have no effect here. docs/flags.md lists them for users.

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

// Flags that ask for what is always so here, or that steer a native code generator.
var (
	harmlessFlags = strings.Fields(`
		-m32 -pipe -pie -no-pie -nopie -rdynamic -nostartfiles -static-libgcc -static-libstdc++
		-shared-libgcc -fPIC -fpic -fPIE -fpie -fno-PIC -fno-pic -fno-PIE -fno-pie -fplt -fno-plt -flto -fno-lto
		-ffat-lto-objects -fno-fat-lto-objects -fuse-linker-plugin
		-fstack-clash-protection -fcf-protection -fopenmp-simd -gsplit-dwarf -stdlib=libc++
		-fwhole-program-vtables -fno-whole-program-vtables -fvirtual-function-elimination -fsplit-lto-unit -fno-split-lto-unit
		-funified-lto -fno-unified-lto -fsemantic-interposition -fno-semantic-interposition -fno-use-linker-plugin
		-fdirect-access-external-data -fno-direct-access-external-data
		--target=` + machine)
	harmlessPrefixes = strings.Fields(`-mtune= -flto= -flto-jobs= -flto-partition= -fuse-ld= --ld-path= -fcf-protection= -rtlib= --rtlib= -unwindlib= --unwindlib=`)
)

// refusals gives the reason for refusing each flag that clang would take, by prefix.
var refusals = []struct{ prefixes, why string }{
	{"-dynamiclib -bundle", "this is not macOS; use -shared"},
	{"-march= -mcpu= -mattr= -arch", "bitcode is for no particular CPU; choose one with 'pnacl translate --arch ARCH -mcpu=CPU'"},
	{"-m64 -mx32 -m16", "pointers have 32 bits on every ISA; leave the flag out"},
	{"--target= -target", "the target is always the portable machine; choose an ISA with --arch"},
	{"-fopenmp", "there is no OpenMP library; use pthreads"},
	{"-pg -fmemory-profile", "its library does not exist here; profile the nexe with perf"},
	{"-fwasm-exceptions -fsjlj-exceptions -fseh-exceptions", "exceptions need no flag here"},
	{"-finstrument-functions-after-inlining -finstrument-function-entry-bare", "the link inlines too; use -finstrument-functions"},
	{"-ftrap-function=", "a trap always ends the program; for overflows, use -ftrapv-handler="},
	{"-mspeculative-load-hardening", "no translation hardens loads against speculation; leave the flag out"},
	{"-stdlib=", "the C++ library is libc++"},
}

// ignoredFlags gives the warning for each flag that a program can do without.
var ignoredFlags = map[string]string{
	"-fmath-errno":  "maths functions never set errno; test the result",
	"-fsplit-stack": "a stack does not grow; for more, run on a thread with pthread_attr_setstacksize",
	"-fstack-usage": "frames are laid out by the link and the translation",
}

// warnOfIgnored names each of ignoredFlags that no later flag takes back.
func warnOfIgnored(s *cli.Session, line *ccLine) {
	if line.stage == stageFrontEnd || len(line.sources) == 0 || slices.Contains(line.compile, "-w") {
		return
	}
	for i, flag := range line.compile {
		later := line.compile[i+1:]
		if why := ignoredFlags[flag]; why != "" && !slices.Contains(later, flag) && !slices.Contains(later, "-fno-"+flag[2:]) {
			s.Logf("pnacl: warning: %s has no effect: %s", flag, why)
		}
	}
}
