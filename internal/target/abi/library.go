package abi

import (
	"errors"
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// InterfaceMetadata names the list that holds a library's interface, as JSON.
const InterfaceMetadata = "pnacl.interface"

// In a library, the MaxHostFunctions pointers from HostFunctions up are the host's.
const (
	HostFunctions    = 1 << 30
	MaxHostFunctions = 1 << 29
)

// ServiceCallHost hands a frame to the host.
const ServiceCallHost = "__pnacl_call_host"

// FixedExports start every table of exports.
var FixedExports = []string{"malloc", "free", "__pnacl_close_library", "__pnacl_add_caller", ExportUnwound}

// ExportUnwound is the fixed export that ends a longjmp or an exception which has left an outermost call.
const ExportUnwound = "__pnacl_unwound"

// VariadicMark is the type of the parameter before a variadic function's buffer, where a call may go through a pointer.
var VariadicMark = ir.Int(39)

// IsLibrary reports whether a pexe, or a module on its way to be one, is a library. It searches all globals.
func IsLibrary(m *ir.Module) bool {
	f := m.Find(EntryCall)
	return f != nil && f.Linkage == ir.External && !f.IsDeclaration() && VersionOf(m) > 1
}

var frameCodes = map[*ir.Type]cdecl.Code{
	ir.Void: cdecl.CodeVoid, ir.I32: cdecl.CodeI32, ir.Ptr: cdecl.CodeI32, ir.I64: cdecl.CodeI64,
	ir.F32: cdecl.CodeFloat, ir.F64: cdecl.CodeDouble, VariadicMark: cdecl.CodeMark,
}

// FrameSignature is what a frame holds for a pexe's function type, if a frame can hold such a call.
// Package cdecl has the frame's layout.
func FrameSignature(t *ir.Type) (signature uint64, ok bool) {
	result, ok := frameCodes[t.Elem]
	if !ok || result == cdecl.CodeMark || t.Variadic || len(t.Fields) > cdecl.MaxSlots {
		return 0, false
	}
	slots := make([]cdecl.Code, len(t.Fields))
	for i, param := range t.Fields {
		if slots[i], ok = frameCodes[param]; !ok {
			return 0, false
		}
	}
	return cdecl.Signature(result, slots), true
}

// InterfaceJSON is the text of a library's interface, or "" for a program.
func InterfaceJSON(pexe *ir.Module) string {
	if nodes := pexe.NamedNodes(InterfaceMetadata); len(nodes) == 1 && len(nodes[0].Fields) == 1 {
		return nodes[0].Ref(0).Text()
	}
	return ""
}

// InterfaceOf reads a library's interface.
func InterfaceOf(pexe *ir.Module) (*cdecl.Interface, error) {
	if !IsLibrary(pexe) {
		return nil, errors.New("this pexe is a program, not a library; link it with pnacl cc --library")
	}
	text := InterfaceJSON(pexe)
	if text == "" {
		return nil, errors.New("a library has one string in !" + InterfaceMetadata)
	}
	return cdecl.Parse([]byte(text))
}

func verifyLibrary(m *ir.Module) error {
	if !IsLibrary(m) {
		return require(m.NamedNodes(InterfaceMetadata) == nil, "only a library has !"+InterfaceMetadata)
	}
	in, err := InterfaceOf(m)
	if err != nil {
		return err
	}
	table, count := m.Find(ExportTable), len(FixedExports)+len(in.Exports)
	if table == nil || table.Type.Size() != 4*uint64(count) {
		return fmt.Errorf("a library with this interface defines %s, with %d addresses", ExportTable, count)
	}
	return nil
}
