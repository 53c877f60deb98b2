package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// keepAllowedMetadata leaves debug information, annotations, the coverage mapping, the components and branch weights,
// and states the ABI's version.
func keepAllowedMetadata(p *program) {
	units := p.NamedNodes("llvm.dbg.cu")
	flags := slices.DeleteFunc(slices.Clone(p.NamedNodes("llvm.module.flags")), func(flag *ir.MD) bool {
		return len(units) == 0 || !abi.IsModuleFlag(flag)
	})
	annotations, coverage := p.NamedNodes(abi.AnnotationMetadata), p.NamedNodes(abi.CoverageMetadata)
	components := p.NamedNodes(abi.ComponentMetadata)
	p.Named = nil
	p.SetNamed(abi.ComponentMetadata, components...)
	p.SetNamed(abi.AnnotationMetadata, annotations...)
	p.SetNamed(abi.CoverageMetadata, coverage...)
	p.SetNamed("llvm.dbg.cu", units...)
	p.SetNamed("llvm.module.flags", flags...)
	p.SetNamed(abi.VersionMetadata, ir.Tuple(ir.Wrap(ir.Const32(abi.Version))))

	for _, g := range p.Globals {
		g.Meta = slices.DeleteFunc(slices.Clone(g.Meta), func(a ir.Attachment) bool { return a.Kind != "dbg" || g.IsDeclaration() })
		if len(g.Blocks) == 0 {
			continue
		}
		subprogram := ir.FindMeta(g.Meta, "dbg")
		for v := range g.Instructions() {
			v.Meta = branchWeights(v)
			if v.Op == ir.OpCall && v.Loc == nil && subprogram != nil { // LLVM needs a scope for what it may inline
				v.Loc = &ir.Loc{Scope: subprogram}
			}
			for i, a := range v.Args {
				if v.Op.IsDebug() && !abi.IsDebugOperand(a) {
					v.Args[i] = ir.Poison(ir.I32)
				}
			}
		}
	}
	// Debug information names globals, as template arguments, that may be gone.
	abi.EachMetadata(p.Module, func(md *ir.MD) {
		for i, field := range md.Fields {
			if field.Ref != nil && field.Ref.Kind == ir.MDValue && field.Ref.Value.Op != ir.OpConst {
				md.Fields[i].Ref = nil
			}
		}
	})
}

// branchWeights is the attachments that v may keep.
func branchWeights(v *ir.Value) []ir.Attachment {
	weights := ir.FindMeta(v.Meta, "prof")
	if weights.Ref(1).Text() == "expected" {
		weights = &ir.MD{Kind: ir.MDTuple, Fields: slices.Delete(slices.Clone(weights.Fields), 1, 2)}
	}
	if !abi.AreBranchWeights(v, weights) {
		return nil
	}
	return []ir.Attachment{{Kind: "prof", MD: weights}}
}
