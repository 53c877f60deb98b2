package linearize

import (
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A scan may need to know where the blocks from one alloca or one call of malloc lie, or how long they are. The program
// then keeps a record for that place. Each word of it is a maximum, so it starts as zero and threads can share it.
const (
	lowestInverted = iota
	highestEnd
	largestSize
	recordWords
)

type record struct {
	variable *ir.Global
	function *ir.Global
	site     int32 // the ID of the instruction, which is the same in a guarded version
}

// sizeFactors lists the operands whose product is the size of a block, or nil.
func sizeFactors(site *ir.Value) []*ir.Value {
	if site.Op == ir.OpAlloca {
		return site.Args
	}
	switch name, args := strings.TrimPrefix(site.CalleeName(), "__libc_"), site.CallArgs(); {
	case name == "malloc" && len(args) == 1, name == "calloc" && len(args) == 2:
		return args
	case (name == "realloc" || name == "aligned_alloc") && len(args) == 2, name == "posix_memalign" && len(args) == 3:
		return args[len(args)-1:]
	}
	return nil
}

// sizeOf bounds the size of an object. It gives -1 if a record must tell, and fails if none can.
func (r *repairer) sizeOf(t taint.Target) (size int64, ok bool) {
	const smallEnough = 256
	if t.Global != nil {
		return max(sizeOfVariable(t.Global.Ref(), false), 0), true
	}
	factors := sizeFactors(t.Site)
	varies := false
	size = 1
	for _, v := range factors {
		own := r.active.Of(v, t.Site.Block).Unsigned(ir.I32)
		size, varies = size*min(own.High, abi.MemorySize), varies || own.Span() > 0
	}
	if varies && size > smallEnough {
		return -1, true
	}
	return size, factors != nil
}

func (e *emitter) readRecord(site *ir.Value, word int64) *ir.Value {
	if e.records[site] == nil {
		e.records[site] = &record{e.addVariable(fmt.Sprint("record.", len(e.records)), 4*recordWords), site.Block.Func, site.ID}
	}
	load := e.Load(ir.I32, e.Offset(e.records[site].variable.Ref(), 4*word), 4)
	e.plan.isMapped[load.ID] = true
	return load
}

// keepRecords runs once the branches are gone, since a record must not depend on what counts.
func (h *hardener) keepRecords() {
	sites := map[*ir.Global]map[int32]*ir.Global{}
	for _, r := range h.records {
		for _, f := range []*ir.Global{r.function, h.versions[r.function], h.mimics[r.function], h.copies[r.function]} {
			if sites[f] == nil {
				sites[f] = map[int32]*ir.Global{}
			}
			sites[f][r.site] = r.variable
		}
	}
	for _, f := range h.module.Functions() {
		if sites[f] != nil {
			h.keepRecordsIn(f, sites[f])
		}
	}
}

func (h *hardener) keepRecordsIn(f *ir.Global, sites map[int32]*ir.Global) {
	isShared := h.hasAtomics && h.sharesMemory
	var saved []*ir.Value // loads of what the records held before this call
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpRet {
			for _, old := range saved {
				b.Store(old, old.Args[0], 4)
			}
		}
		variable := sites[v.ID]
		if variable == nil {
			return v
		}
		e := &emitter{Builder: b, hardener: h}
		start, size := e.Keep(v), ir.Const32(1)
		if v.CalleeName() == "posix_memalign" {
			start = e.Select(e.Compare(ir.EQ, v, ir.Zero(v.Type)), e.Load(ir.Ptr, v.Args[1], 4), ir.Zero(ir.Ptr))
		}
		for _, factor := range sizeFactors(v) {
			size = e.Binary(ir.OpMul, size, factor)
		}
		start = e.number(start)
		exists := e.Compare(ir.NE, start, ir.Const32(0))
		for word, value := range [recordWords]*ir.Value{e.BinaryConst(ir.OpXor, start, -1), e.Binary(ir.OpAdd, start, size), size} {
			place, value := e.Offset(variable.Ref(), int64(4*word)), e.Select(exists, value, ir.Const32(0))
			if isShared {
				e.Emit(&ir.Value{Op: ir.OpAtomicRMW, Int: ir.RMWUMax, Order: ir.Monotonic, Type: ir.I32, Args: []*ir.Value{place, value}}).SetAlign(4)
				continue
			}
			old := e.Load(ir.I32, place, 4)
			if e.Store(e.extreme(ir.UGT, old, value), place, 4); v.Op == ir.OpAlloca && v.Block == f.Blocks[0] {
				saved = append(saved, old)
			}
		}
		return nil
	})
}
