package taint

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

// The types of package leak in which the results are given.
type (
	Control = leak.Control
	Hazard  = leak.Hazard
	Leak    = leak.Leak
	Step    = leak.Step
)

// OrDeclassify ends each way out.
const OrDeclassify = leak.OrDeclassify

// The hazards, and what is done with them.
var (
	BranchHazard    = leak.BranchHazard
	LoopHazard      = leak.LoopHazard
	ConstantHazard  = leak.ConstantHazard
	DivisionHazard  = leak.DivisionHazard
	AddressHazard   = leak.AddressHazard
	SizeHazard      = leak.SizeHazard
	CalleeHazard    = leak.CalleeHazard
	FloatHazard     = leak.FloatHazard
	OutputHazard    = leak.OutputHazard
	ExchangeHazard  = leak.ExchangeHazard
	RequestHazard   = leak.RequestHazard
	Reports         = leak.Reports
	InSourceOrder   = leak.InSourceOrder
	Join            = leak.Join
	Interchangeable = leak.Interchangeable
	Same            = leak.Same
)

// ControlOf works out what the secret branches of f decide, in all its contexts together.
func ControlOf(f *ir.Global, found *Findings) *Control {
	c := leak.NewControl(cfg.Of(f))
	for _, b := range c.Order {
		if branch := b.Terminator(); found.IsSecret[branch] != nil && cfg.IsBranch(branch) {
			c.AddBranch(b, leak.Secrecy{Taint: leak.Lasting, Why: found.IsSecret[branch]})
		}
	}
	return c
}
