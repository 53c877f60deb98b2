package abi

import (
	"errors"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// CoverageMetadata names the list that holds a program's coverage mapping, which leads from counters to source lines.
// Its one member has a string for each of CoverageSections.
const CoverageMetadata = "pnacl.coverage"

// CoverageSections are those in which llvm-cov looks for the names of functions, of files, and the regions of functions.
var CoverageSections = [...]string{"__llvm_prf_names", "__llvm_covmap", "__llvm_covfun"}

// CoverageMapping gives the contents of CoverageSections in a verified pexe, or nil.
func CoverageMapping(pexe *ir.Module) (contents []string) {
	for _, node := range pexe.NamedNodes(CoverageMetadata) {
		for _, field := range node.Fields {
			contents = append(contents, field.Ref.Text())
		}
	}
	return contents
}

func verifyCoverage(nodes []*ir.MD) error {
	if len(nodes) != 1 || len(nodes[0].Fields) != len(CoverageSections) ||
		slices.ContainsFunc(nodes[0].Fields, func(f ir.MDField) bool { return !f.Ref.Is(ir.MDString) }) {
		return errors.New("!" + CoverageMetadata + " is not one list of three strings")
	}
	return nil
}
