package abi

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Version is that of the pexes that the linker makes. Every version from FirstVersion on keeps its meaning.
const (
	FirstVersion = 1
	Version      = 2
)

// version1Services is how many of Services the first version has.
const version1Services = 59

// VersionOf is the version that a verified pexe states. A module on its way to be one has the latest.
func VersionOf(pexe *ir.Module) int {
	nodes := pexe.NamedNodes(VersionMetadata)
	if len(nodes) == 0 {
		return Version
	}
	version, _ := nodes[0].Ref(0).Number()
	return int(version)
}

func verifyVersion(m *ir.Module) error {
	nodes := m.NamedNodes(VersionMetadata)
	if len(nodes) == 0 {
		return errors.New("not a pexe: this bitcode has no ABI version; if it is an object, link it with pnacl cc")
	}
	version, ok := nodes[0].Ref(0).Number()
	switch {
	case !ok || len(nodes) != 1 || len(nodes[0].Fields) != 1:
		return errors.New("not a valid pexe: !" + VersionMetadata + " is not one number")
	case version < FirstVersion:
		return fmt.Errorf("not a valid pexe: there is no ABI version %d", version)
	case version > Version:
		return fmt.Errorf("this pexe has ABI version %d, and this toolchain knows versions up to %d; install a newer pnacl", version, Version)
	}
	return nil
}

// importTypeIn is ImportType for a pexe of some version. To an old pexe, a later service's name is like any other.
func importTypeIn(version int, name string) *ir.Type {
	if version == 1 && MarksBytes(name) || version == 1 && slices.ContainsFunc(Services[version1Services:], func(s Service) bool { return s.Name == name }) {
		return nil
	}
	return ImportType(name)
}
