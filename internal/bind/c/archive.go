package c

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// librarySymbol names the record of a library. It has a hash of the interface in it, so that
// a header does not link with an archive whose exports are others.
func librarySymbol(name string, in *cdecl.Interface) string {
	text, _ := json.Marshal(in) // it is plain data
	hash := sha256.Sum256(text)
	return fmt.Sprintf("pnacl_library_%s_%x", name, hash[:4])
}

const moduleSource = `#include <stdbool.h>
#include "host/pnacl_host.h"
__asm__(".section .rodata\n.p2align 4\nmodule:\n.incbin \"module\"\nmodule_end:\n.p2align 3\nsymbols:\n.incbin \"symbols\"\n.text\n");
extern const unsigned char module[] __attribute__((visibility("hidden"))), module_end[] __attribute__((visibility("hidden")));
extern const unsigned char symbols[] __attribute__((visibility("hidden")));
__attribute__((visibility("default"))) pnacl_library %s = {PNACL_HOST_VERSION, %d, %d, module, module_end, NULL, %t ? symbols : NULL};
`

// buildArchive keeps the host in a member of its own, which a program with several libraries takes only once.
// A C host has no validator, so it gets the very bytes that were validated here.
func buildArchive(ctx context.Context, tools *toolchain.Toolchain, library *bind.Library, module bind.Module) ([]byte, error) {
	host, err := tools.HostObject(ctx, module.Target.Name)
	if err != nil {
		return nil, err
	}
	symbols, err := symbolFiles(module)
	if err != nil {
		return nil, err
	}
	in := library.Interface
	source := fmt.Sprintf(moduleSource, librarySymbol(library.Name, in), len(in.Exports), len(in.Imports), symbols != nil)
	own, err := tools.CompileForHost(ctx, module.Target.Name, source, map[string][]byte{"module": module.Image, "symbols": symbols})
	if err != nil {
		return nil, err
	}
	a := archive.Archive{Indexed: true, Members: []archive.Member{{Name: "module.o", Data: own}, {Name: "pnacl_host.o", Data: host}}}
	for i := range a.Members {
		if a.Members[i].Symbols, err = definedSymbols(a.Members[i].Data); err != nil {
			return nil, err
		}
	}
	return a.Bytes()
}

func definedSymbols(object []byte) (names []string, err error) {
	file, err := nexe.OpenELF(object)
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	for _, s := range symbols {
		if !s.Local && s.Kind != nexe.Undefined {
			names = append(names, s.Name)
		}
	}
	return names, err
}
