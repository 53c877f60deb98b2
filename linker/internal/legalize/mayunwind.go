package legalize

// This file finds the calls that may unwind. Unwinding starts at the two primitives and spreads from each function
// to the calls that can reach it: the direct ones and, if its address is taken, the indirect ones that pass the
// parameters that it reads, with perhaps more after them. It spreads from a call to its function unless a landing pad stops it.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// unwinding is a value of the machine's unwinding word, or a set of them.
type unwinding uint8

const (
	throwing unwinding = 1
	jumping  unwinding = 2
)

type callSite struct {
	call           *ir.Value
	admits, passes unwinding // what can come out of the call, and what of that goes on to leave the function
}

// mayUnwind returns how each call may unwind. Most are not in the map.
func mayUnwind(p *program) map[*ir.Value]unwinding {
	calls := map[*ir.Value]unwinding{}
	if !p.lacks(jumpPrimitive) && !p.lacks(throwPrimitive) {
		return calls
	}
	direct, indirect := indexCalls(p)
	taken := p.AddressTaken()

	type event struct {
		sites []callSite
		kinds unwinding
	}
	var work []event
	functions, signatures := map[*ir.Global]unwinding{}, map[*ir.Type]unwinding{}
	raise := func(f *ir.Global, kinds unwinding) {
		if kinds &^= functions[f]; kinds == 0 || f == nil {
			return
		}
		functions[f] |= kinds
		work = append(work, event{direct[f], kinds})
		params := parameterClasses(f.Type)
		if taken[f] && len(params) == len(f.Params) {
			params = params[:abi.ParametersRead(f)]
		}
		if p.library { // any pointer may be the host's, and the host may call f from there
			params = nil
		}
		if taken[f] && (p.library || len(f.Type.Fields) == 0 || f.Type.Fields[0] != ir.Ptr) {
			work = append(work, event{indirect[handlerCalls], kinds})
		}
		if t := ir.Func(ir.Void, params...); taken[f] && kinds&^signatures[t] != 0 {
			signatures[t] |= kinds
			work = append(work, event{indirect[t], kinds})
		}
	}
	raise(p.symbols[jumpPrimitive], jumping)
	raise(p.symbols[throwPrimitive], throwing)
	for len(work) > 0 {
		e := work[len(work)-1]
		work = work[:len(work)-1]
		for _, site := range e.sites {
			if kinds := e.kinds & site.admits; kinds != 0 {
				calls[site.call] |= kinds
				raise(site.call.Block.Func, kinds&site.passes)
			}
		}
	}
	return calls
}

// handlerCalls is the key of the call of a signal handler. No handler takes a pointer first, and knowing that keeps
// the callbacks of an interpreter, which all may jump, from making every safepoint one that may.
var handlerCalls = ir.Void

// indexCalls lists direct calls by callee, and indirect ones under each list of parameters that they could serve.
func indexCalls(p *program) (direct map[*ir.Global][]callSite, indirect map[*ir.Type][]callSite) {
	direct, indirect = map[*ir.Global][]callSite{}, map[*ir.Type][]callSite{}
	for f := range p.EachFunction() {
		resumes := reachesResume(f)
		for v := range f.Instructions() {
			if !v.Op.IsCall() {
				continue
			}
			site := callSite{v, throwing | jumping, throwing | jumping}
			if v.Op == ir.OpInvoke && !resumes[v.Targets[1].ID] && stopsAll(landingPad(v.Targets[1])) {
				site.passes = jumping
			}
			if f.Name == safepointHelper { // the code around a safepoint has no landing pads for it
				site.passes = jumping
			}
			if callee := v.Callee(); callee != nil {
				direct[callee] = append(direct[callee], site)
				continue
			}
			if v.Attrs.OfFunc().Has(ir.AttrNoUnwind) {
				site.admits = jumping
			}
			if f.Name == handlerHelper {
				indirect[handlerCalls] = append(indirect[handlerCalls], site)
				continue
			}
			params := parameterClasses(v.Elem)
			for n := range len(params) + 1 {
				t := ir.Func(ir.Void, params[:n]...)
				indirect[t] = append(indirect[t], site)
			}
		}
	}
	return direct, indirect
}

// parameterClasses is the parameters that a type will have in the pexe, as a translator matches them.
func parameterClasses(t *ir.Type) []*ir.Type {
	var classes []*ir.Type
	for _, param := range t.Fields {
		classes = append(classes, passedAs(referenced(param)))
	}
	if t.Variadic {
		classes = append(classes, variadicMark, ir.I32)
	}
	if mustSplit(t.Elem) {
		classes = append(classes, ir.I32)
	}
	return classes
}

// reachesResume finds, by ID, the blocks from which a resume can be reached without another exception.
func reachesResume(f *ir.Global) []bool {
	reaches := make([]bool, f.NumBlocks)
	work := slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return b.Terminator().Op != ir.OpResume })
	if len(work) == 0 {
		return reaches
	}
	preds := f.Preds()
	for len(work) > 0 {
		block := work[len(work)-1]
		if work = work[:len(work)-1]; reaches[block.ID] {
			continue
		}
		reaches[block.ID] = true
		if landingPad(block) == nil {
			work = append(work, preds[block.ID]...)
		}
	}
	return reaches
}

// landingPad is the block's landingpad instruction, or nil.
func landingPad(block *ir.Block) *ir.Value {
	for _, v := range block.Values {
		if v.Op == ir.OpLandingPad {
			return v
		}
		if v.Op != ir.OpPhi && !v.Op.IsDebug() {
			break
		}
	}
	return nil
}

// stopsAll reports whether every exception enters a landing pad.
func stopsAll(pad *ir.Value) bool {
	return pad.Flags&ir.Cleanup != 0 || slices.ContainsFunc(pad.Args, func(clause *ir.Value) bool {
		return clause.Type == ir.Ptr && clause.IsZero() || clause.Type.Size() == 0
	})
}
