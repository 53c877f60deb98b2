package linker

import (
	"slices"
	"strconv"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// StripBitcode returns an object or a portable executable without what level says. An object keeps its names.
func StripBitcode(data []byte, level Strip) ([]byte, error) {
	m, err := bitcode.Read(data)
	if err != nil {
		return nil, err
	}
	if level >= StripDebug {
		m.StripDebug()
	}
	if level >= StripAll {
		stripNames(m)
		m.SetNamed(abi.CoverageMetadata)
	}
	return bitcode.Write(m)
}

func isPexe(m *ir.Module) bool { return m.NamedNodes("pnacl.abi") != nil }

// stripNames numbers the internal globals of a pexe, and leaves values and blocks nameless.
func stripNames(m *ir.Module) {
	if !isPexe(m) {
		return
	}
	hasSecrets := abi.SecretMode(m) != ""
	for i, g := range m.Globals {
		if g.Linkage.IsLocal() && (!hasSecrets || !marks.IsModelled(g.Name)) {
			g.Name = "." + strconv.Itoa(i)
		}
		for _, b := range g.Blocks {
			b.Name = ""
		}
		for _, v := range slices.AppendSeq(slices.Clone(g.Params), g.Instructions()) {
			if v.Extra != nil {
				v.Extra.Name = ""
			}
		}
	}
}
