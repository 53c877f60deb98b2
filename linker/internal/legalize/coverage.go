package legalize

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// keepCoverageMapping copies what -fcoverage-mapping made into metadata. Only llvm-cov reads it, so it takes none of
// the program's memory.
func keepCoverageMapping(p *program) {
	members := sectionMembers(p)
	var contents []*ir.MD
	for _, section := range abi.CoverageSections {
		if len(members[section]) == 0 {
			return
		}
		init, _, whole := concatenate(members[section])
		data := make([]byte, whole.size)
		var w dataWriter
		if !w.write(init, 0) || !copyBytes(data, w.finish(whole.size)) {
			p.refuse(members[section][0], nil, "the section "+section+" holds an address", "leave that section to -fcoverage-mapping")
			return
		}
		contents = append(contents, ir.Text(string(data)))
	}
	p.SetNamed(abi.CoverageMetadata, ir.Tuple(contents...))
}

// copyBytes reports whether a flat initializer is free of addresses.
func copyBytes(to []byte, flat *ir.Value) bool {
	if flat.Op == ir.OpData {
		copy(to, flat.Extra.Data)
	}
	for _, part := range flat.Args {
		if !copyBytes(to, part) {
			return false
		}
		to = to[part.Type.Size():]
	}
	return flat.Type != ir.Ptr
}
