package abi

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// The names that a pexe leaves external. Only a library has the last two.
const (
	EntryStart  = "_start"
	EntryThread = "__pnacl_thread_main"
	EntryCall   = "__pnacl_call"
	ExportTable = "__pnacl_exports"
)

var entryTypes = map[string]*ir.Type{EntryStart: ir.Func(ir.Void), EntryThread: ir.Func(ir.Void, ir.Ptr), EntryCall: ir.Func(ir.Void, ir.Ptr)}

// Entries lists the names through which the outside reaches a program or a library.
func Entries(library bool) []string {
	if library {
		return []string{EntryStart, EntryThread, EntryCall, ExportTable}
	}
	return []string{EntryStart, EntryThread}
}

func verifyLinkage(g *ir.Global, library bool) error {
	switch want := entryTypes[g.Name]; {
	case !slices.Contains(Entries(library), g.Name):
		return require(g.Linkage == ir.Internal, "all but the entry points must be internal")
	case want == nil && (g.Kind != ir.Variable || !g.Constant || g.Linkage != ir.External):
		return errors.New("the table of exports must be an external constant")
	case want != nil && (g.Kind != ir.Function || g.Type != want || g.Linkage != ir.External):
		return fmt.Errorf("this entry point must be an external function of type %v", want)
	}
	return nil
}
