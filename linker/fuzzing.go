package linker

// LLVM's instrumentation for fuzzers identifies code by its address, and a pexe's code has none. So each edge gets the
// address of a description instead, and each comparison a number. toolchain/fuzzer reads both.

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

const (
	edgeSections = "__sancov_"
	edgeTables   = edgeSections + "pcs" // pairs of an address and flags, in one table for each function
	fuzzerSite   = "__pnacl_fuzzer_site"
)

// An edge's description is its function's name, its file and its line.
var edgeType = ir.Struct(ir.Ptr, ir.Ptr, ir.I32)

var tracedFunctions = strings.Fields("bcmp memcmp strcmp strncmp strcasecmp strncasecmp")

// keepEdgeGroups mends the comdats that tie a function to its counters. For WebAssembly, LLVM lets a link keep any one
// of a name, even if it is that of two static functions.
func keepEdgeGroups(m *ir.Module) {
	if !slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return strings.HasPrefix(g.Section, edgeSections) }) {
		return
	}
	for _, f := range m.Globals {
		isUnique := f.Linkage == ir.External || f.Linkage.IsLocal() && !strings.HasPrefix(f.Name, "sancov.") // its constructor is not
		if f.Kind == ir.Function && f.Comdat != nil && f.Comdat.Name == f.Name && isUnique {
			f.Comdat.Selection = noDeduplicate
		}
	}
}

func describeEdges(m *ir.Module) {
	texts := map[string]*ir.Value{}
	define := func(init *ir.Value) *ir.Value {
		g := m.Add(ir.NewGlobal(ir.Variable, "", init.Type))
		g.Linkage, g.DSOLocal, g.Constant, g.Init = ir.Private, true, true, init
		return g.Ref()
	}
	text := func(s string) *ir.Value {
		if texts[s] == nil {
			texts[s] = define(ir.Bytes([]byte(s + "\x00")))
		}
		return texts[s]
	}
	var functions []*ir.Global
	for _, table := range m.Globals {
		if table.Section != edgeTables || table.Init == nil || table.Init.Op != ir.OpAggregate || table.Type.Elem != ir.Ptr || table.Init.Args[0].Op != ir.OpGlobal {
			continue
		}
		entries := slices.Clone(table.Init.Args)
		f := entries[0].Global
		functions = append(functions, f)
		name := text(readable(f.Name))
		var edges []*ir.Value
		for pair := range slices.Chunk(entries, 2) {
			pos := edgePos(f, pair[0])
			edges = append(edges, ir.Aggregate(edgeType, name, text(pos.File), ir.Const32(int64(pos.Line))))
		}
		descriptions := define(ir.Aggregate(ir.Array(uint64(len(edges)), edgeType), edges...))
		for i := range edges {
			entries[2*i] = ir.ConstOffset(descriptions, int64(i)*int64(edgeType.Size()))
		}
		table.Init = ir.Aggregate(table.Type, entries...)
	}
	numberSites(m.Find(fuzzerSite), functions)
}

func edgePos(f *ir.Global, address *ir.Value) diag.Pos {
	if address.Op == ir.OpBlockAddress && len(address.Targets) == 1 && address.Targets[0] != nil {
		for _, v := range address.Targets[0].Values {
			if v.Loc != nil && v.Loc.Line != 0 && !v.Op.IsDebug() {
				return v.Loc.Pos()
			}
		}
	}
	return f.Pos()
}

// numberSites stores a number of its own in site before each call that tells the fuzzer of a comparison.
func numberSites(site *ir.Global, functions []*ir.Global) {
	if site == nil {
		return
	}
	var count int64
	for _, f := range functions {
		if len(f.Blocks) == 0 {
			continue
		}
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			name := strings.TrimPrefix(v.CalleeName(), interceptorPrefix)
			if strings.HasPrefix(name, "__sanitizer_cov_trace_") || slices.Contains(tracedFunctions, name) {
				count++
				b.Store(ir.Const32(count), site.Ref(), 4)
			}
			return v
		})
	}
}
