package abi

import (
	"cmp"
	"errors"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// ComponentMetadata names the list of the libraries that were linked in. Since version 2.
const ComponentMetadata = "pnacl.components"

// A Component is such a library. Of a user's, the link knows only the name of its file.
type Component struct {
	Name, Version string
	License       string // an SPDX expression
}

// Components returns m's list.
func Components(m *ir.Module) (list []Component) {
	for _, node := range m.NamedNodes(ComponentMetadata) {
		list = append(list, Component{node.Ref(0).Text(), node.Ref(1).Text(), node.Ref(2).Text()})
	}
	return list
}

// SetComponents replaces m's list.
func SetComponents(m *ir.Module, list []Component) {
	var nodes []*ir.MD
	for _, c := range SortComponents(list) {
		nodes = append(nodes, ir.Tuple(ir.Text(c.Name), ir.Text(c.Version), ir.Text(c.License)))
	}
	m.SetNamed(ComponentMetadata, nodes...)
}

// SortComponents orders list in place, and returns it without repeats.
func SortComponents(list []Component) []Component {
	slices.SortFunc(list, func(a, b Component) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.License, b.License))
	})
	return slices.Compact(list)
}

func verifyComponents(nodes []*ir.MD) error {
	for _, node := range nodes {
		if node.Ref(0).Text() == "" || len(node.Fields) != 3 || !node.Ref(1).Is(ir.MDString) || !node.Ref(2).Is(ir.MDString) {
			return errors.New("a member of !" + ComponentMetadata + " is not a name, a version and a license")
		}
	}
	return nil
}
