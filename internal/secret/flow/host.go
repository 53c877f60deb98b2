package flow

import "github.com/rules-pnacl/pnacl/internal/ir"

type host struct{}

func (f *frame) callHost([]value) value { return value{} }
func (f *frame) runLibrary(*ir.Module)  { panic(gaveUp{TooLarge}) }
