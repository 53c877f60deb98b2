// Package abi defines the portable machine and the subset of LLVM IR that a pexe may hold, as docs/abi.md does in
// prose. Its verifier takes untrusted input, and allows only what it lists.
package abi

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Verify finds the first rule of the ABI that m breaks. m must have passed ir.Check.
func Verify(m *ir.Module) error {
	if err := m.Load(); err != nil {
		return err
	}
	if err := verifyVersion(m); err != nil {
		return err
	}
	if err := verifyModule(m); err != nil {
		return fmt.Errorf("not a valid pexe: %w", err)
	}
	return nil
}

func verifyModule(m *ir.Module) error {
	switch {
	case m.Triple != "" && m.Triple != Triple:
		return fmt.Errorf("its target is %.80q, not %q", m.Triple, Triple)
	case m.DataLayout != "" && m.DataLayout != DataLayout:
		return fmt.Errorf("its data layout is %.200q, not the portable machine's", m.DataLayout)
	case m.Asm != "":
		return errors.New("it has module-level assembly")
	case len(m.Globals) > MaxGlobals:
		return fmt.Errorf("it has more than %d globals", MaxGlobals)
	}
	var dataSize uint64
	version, library := VersionOf(m), IsLibrary(m)
	for _, g := range m.Globals {
		if err := verifyGlobal(g, version, library); err != nil {
			return fmt.Errorf("in %.200q: %w", g.Name, err)
		}
		if g.Kind == ir.Variable {
			if dataSize += g.Type.Size() + g.Align; dataSize > MaxDataSize {
				return fmt.Errorf("its variables take more than %d MiB", MaxDataSize>>20)
			}
		}
	}
	if m.Find(EntryStart) == nil {
		return errors.New("it does not define " + EntryStart)
	}
	if err := verifyPointers(m, version); err != nil {
		return err
	}
	if err := verifyMetadata(m); err != nil {
		return err
	}
	return verifyLibrary(m)
}

func verifyGlobal(g *ir.Global, version int, library bool) error {
	switch {
	case g.Kind == ir.Alias:
		return errors.New("aliases are not allowed")
	case len(g.Name) > MaxNameLength || strings.Contains(g.Name, "\x00"):
		return fmt.Errorf("a name has at most %d bytes, none of them zero", MaxNameLength)
	case g.ThreadLocal != 0:
		return errors.New("thread-local storage is not allowed")
	case g.Section != "" || g.Comdat != nil || g.Visibility != 0 || g.UnnamedAddr != 0 || g.ExternallyInitialized:
		return errors.New("sections, comdats, visibility, unnamed_addr and externally_initialized are not allowed")
	case g.CallConv != ir.CallC || g.Personality != nil:
		return errors.New("calling conventions and personalities are not allowed")
	case g.Align > MaxAlign:
		return fmt.Errorf("an alignment is at most %d", MaxAlign)
	case g.IsDeclaration():
		return verifyImport(g, version)
	case g.IsIntrinsic() || importTypeIn(version, g.Name) != nil || strings.HasPrefix(g.Name, FeaturePrefix) || strings.HasPrefix(g.Name, HardeningPrefix):
		return errors.New("services and intrinsics cannot be defined")
	}
	if err := verifyLinkage(g, library); err != nil {
		return err
	}
	if err := verifyAttributes(g); err != nil {
		return err
	}
	if g.Kind == ir.Variable {
		return verifyInitializer(g.Init)
	}
	return verifyFunction(g)
}

// verifyImport leaves out the attributes of LLVM's intrinsics: LLVM's tools add them, and replace them on reading.
func verifyImport(g *ir.Global, version int) error {
	want := importTypeIn(version, g.Name)
	switch {
	case want == nil:
		return errors.New("only services and the listed intrinsics may be undefined")
	case g.Kind != ir.Function || g.Type != want || g.Linkage != ir.External:
		return fmt.Errorf("it must be declared as an external function of type %v", want)
	case len(g.Meta) > 0 || !g.IsIntrinsic() && hasAttributes(g.Attrs):
		return errors.New("a declaration has no attributes or metadata")
	}
	return nil
}

// FramePointerHint is "all" for -fno-omit-frame-pointer, and "none" for -fomit-frame-pointer.
const FramePointerHint = "frame-pointer"

// NoExceptionsHint is on the functions of an object that was compiled with -fno-exceptions. It does not reach a pexe.
const NoExceptionsHint = "pnacl-no-exceptions"

// IsFunctionHint reports whether a function may have an attribute.
func IsFunctionHint(a ir.Attr) bool {
	switch a.Kind {
	case ir.AttrNoInline, ir.AttrCold, ir.AttrOptSize, ir.AttrMinSize, ir.AttrOptNone:
		return a.Form == ir.FormFlag
	}
	return a.Key == FramePointerHint && (a.Value == "all" || a.Value == "none")
}

func hasAttributes(l *ir.AttrList) bool {
	return l != nil && (len(l.Func) > 0 || len(l.Result) > 0 || slices.ContainsFunc(l.Params, func(s ir.AttrSet) bool { return len(s) > 0 }))
}

func verifyAttributes(g *ir.Global) error {
	hints := g.Attrs.OfFunc()
	switch {
	case hasAttributes(g.Attrs.WithFunc(hints.Without(IsFunctionHint))), g.Kind != ir.Function && len(hints) > 0:
		return errors.New("the only attributes are noinline, cold, optsize, minsize and optnone, on a function")
	case hints.Has(ir.AttrOptNone) && (!hints.Has(ir.AttrNoInline) || hints.Has(ir.AttrOptSize) || hints.Has(ir.AttrMinSize)):
		return errors.New("optnone needs noinline, and excludes optsize and minsize")
	}
	return nil
}

func verifyInitializer(init *ir.Value) error {
	parts := []*ir.Value{init}
	switch {
	case init.Op == ir.OpZero && init.Type.Packed && !slices.ContainsFunc(init.Type.Fields, func(t *ir.Type) bool { return t != ir.Ptr && !isByteArray(t) }):
		return nil
	case init.Op == ir.OpAggregate && init.Type.Packed:
		parts = init.Args
	case init.Type == ir.Ptr:
		return errors.New("a pointer in an initializer must be inside a packed struct")
	}
	for _, part := range parts {
		if isByteArray(part.Type) && (part.Op == ir.OpZero || part.Op == ir.OpData) {
			continue
		}
		if part.Op == ir.OpGEP && part.Elem == ir.I8 && len(part.Args) == 2 && part.Args[1].Op == ir.OpConst && part.Args[1].Type == ir.I32 {
			part = part.Args[0]
		}
		if part.Type != ir.Ptr || part.Op != ir.OpGlobal {
			return errors.New("an initializer is an array of i8, or a packed struct of such arrays and of addresses with a constant offset")
		}
		if part.Global.IsDeclaration() {
			return errAddressOfImport
		}
	}
	return nil
}

var errAddressOfImport = errors.New("a service or an intrinsic can only be called directly")

func verifySignature(t *ir.Type) error {
	switch {
	case t.Variadic:
		return errors.New("variadic functions are not allowed")
	case len(t.Fields) > MaxParameters:
		return fmt.Errorf("a function has at most %d parameters", MaxParameters)
	case t.Elem != ir.Void && !isParameterType(t.Elem), slices.ContainsFunc(t.Fields, func(p *ir.Type) bool { return !isParameterType(p) }):
		return fmt.Errorf("the function type %v is not allowed: parameters and results are values, and integers have at least 32 bits", t)
	}
	return nil
}
