package linker

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// CheckObject reports the first asm expression in a bitcode object that a link would refuse: CPU assembly, or LLVM IR
// that is wrong. The error has a line if the object has debug information. An object of clang's that holds no asm is
// only skimmed.
func CheckObject(name string, data []byte) error {
	if !bitcode.MayHoldAsm(data) {
		return nil
	}
	o := &object{name: name, source: Input{Data: data}}
	if err := o.read(); err != nil {
		return err
	}
	if err := o.module.Load(); err != nil {
		return diag.Errorf(diag.Pos{File: name}, "%v", err)
	}
	for _, f := range o.module.Functions() {
		if err := o.asm.Expand(f); err != nil {
			return err
		}
	}
	return nil
}

// checkModule refuses an object that is for another machine, or that resolving could not make sense of.
func (o *object) checkModule() error {
	m, here := o.module, diag.Pos{File: o.name}
	arch, rest, _ := strings.Cut(m.Triple, "-")
	vendor, _, _ := strings.Cut(rest, "-")
	switch {
	case isPexe(m):
		return diag.Errorf(here, "this is a finished portable executable, which cannot be linked again").
			Note("link the objects that it was made from")
	case m.Triple != "" && arch != "wasm32":
		return diag.Errorf(here, "this is LLVM IR for %s, not for the portable machine", m.Triple).
			Note("compile its source again with pnacl cc, or have its compiler target %s", objectTriple)
	case strings.HasPrefix(vendor, "pnacl") && !strings.Contains(objectTriple, "-"+vendor+"-"):
		return diag.Errorf(here, "this object is for %s, and this toolchain reads %s", m.Triple, objectTriple).
			Note("compile its source again with this toolchain")
	case m.DataLayout != "" && !strings.Contains(m.DataLayout+"-", "-p:32:32-"):
		return diag.Errorf(here, "this is LLVM IR for the data layout %s, not for the portable machine", m.DataLayout).
			Note("have its compiler use %s", objectLayout)
	case strings.TrimSpace(m.Asm) != "":
		return diag.Errorf(diag.Pos{File: o.sourceFile()}, "assembly outside a function is not portable").
			Note("write it in C, or leave it out with #ifndef __pnacl__")
	}
	for _, g := range m.Globals {
		if problem := malformed(g); problem != "" {
			return diag.Errorf(here, "%s %s", g.Name, problem)
		}
	}
	return nil
}

func malformed(g *ir.Global) string {
	const longestList, longestChain = 1 << 24, 100
	isList := g.Linkage == ir.Appending
	switch {
	case isList && (g.Type.Kind != ir.ArrayKind || g.Type.Len > longestList || g.Init == nil || g.Type.Len > 0 && g.Init.Member(0) == nil):
		return "has appending linkage, but is not an array of at most 2^24 entries"
	case (g.Name == constructorList || g.Name == destructorList) && (!isList || g.Type.Elem != ir.Struct(ir.I32, ir.Ptr, ir.Ptr)):
		return "is not an appending array of { i32, ptr, ptr }"
	case g.Kind != ir.Alias:
		return ""
	}
	for range longestChain {
		target := g.Init
		for len(target.Args) > 0 {
			target = target.Args[0]
		}
		if g = target.Global; g == nil || g.IsDeclaration() {
			break
		}
		if g.Kind != ir.Alias {
			return ""
		}
	}
	return "is an alias that leads to no definition in its own object"
}
