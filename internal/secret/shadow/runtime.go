package shadow

// The few functions that the instrumented code calls are built here, as IR.

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

const (
	// The program keeps the lowest and the highest quarter of its addresses: its heap grows up, and its mappings down.
	flip       = 1 << 28
	memoryEnd  = 1 << 30
	pageSize   = 1 << 16
	stackStart = memoryEnd - 8<<20
	// recordsFD is a copy of the standard output, which the program may close.
	recordsFD = 1023
)

type runtime struct {
	arguments, result *ir.Global // the shadows of a call's
	argumentsSize     uint64
	depth, exemptions *ir.Global
	hasCalled         *ir.Global
	hasMarked         *ir.Global
	record, isListed  *ir.Global
	isReadable        *ir.Global // a byte for each page

	start, report, push, fill, scan, finish, refuseThread *ir.Global
	wrappers                                              map[string]*ir.Global // of services
}

func shadowAddress(b *ir.Builder, pointer *ir.Value) *ir.Value {
	return b.Cast(ir.OpIntToPtr, b.BinaryConst(ir.OpXor, b.Cast(ir.OpPtrToInt, pointer, ir.I32), flip), ir.Ptr)
}

// coder writes structured code.
type coder struct {
	*ir.Builder
	*Program
}

func (p *Program) variable(name string, size uint64) *ir.Global {
	g := p.Add(ir.NewGlobal(ir.Variable, "pnacl.shadow."+name, nil))
	g.Linkage, g.Align = ir.Internal, 16
	resize(g, size)
	return g
}

func resize(g *ir.Global, size uint64) {
	g.Type = ir.Array(max(size, 1), ir.I8)
	g.Init = ir.Zero(g.Type)
}

func (p *Program) define(name string, t *ir.Type, write func(c coder, params []*ir.Value) (result *ir.Value)) *ir.Global {
	f := p.Add(ir.NewGlobal(ir.Function, "pnacl.shadow."+name, t))
	f.Linkage = ir.Internal
	c := coder{&ir.Builder{Block: f.Define()}, p}
	c.Return(write(c, f.Params))
	return f
}

func (p *Program) procedure(name string, params []*ir.Type, write func(c coder, params []*ir.Value)) *ir.Global {
	return p.define(name, ir.Func(ir.Void, params...), func(c coder, params []*ir.Value) *ir.Value {
		write(c, params)
		return nil
	})
}

func number(n int64) *ir.Value { return ir.Const32(n) }

func (c coder) service(name string, args ...*ir.Value) *ir.Value {
	return c.Call(c.symbols.Declare("__pnacl_"+name, abi.ImportType("__pnacl_"+name)), args...)
}

func (c coder) when(condition *ir.Value, body func()) {
	inside, after := c.NewBlock(), c.NewBlock()
	c.Branch(condition, inside, after)
	c.Block = inside
	body()
	c.Jump(after)
	c.Block = after
}

func (c coder) isSet(v *ir.Value) *ir.Value { return c.Compare(ir.NE, v, ir.Zero(v.Type)) }

func (c coder) count(from, to *ir.Value, step int64, body func(i *ir.Value)) {
	before, top := c.Block, c.NewBlock()
	c.Jump(top)
	c.Block = top
	i := c.Phi(ir.I32)
	i.AddIncoming(from, before)
	inside, after := c.NewBlock(), c.NewBlock()
	c.Branch(c.Compare(ir.ULT, i, to), inside, after)
	c.Block = inside
	body(i)
	i.AddIncoming(c.BinaryConst(ir.OpAdd, i, step), c.Block)
	c.Jump(top)
	c.Block = after
}

func (c coder) pointer(address *ir.Value) *ir.Value { return c.Cast(ir.OpIntToPtr, address, ir.Ptr) }

func (c coder) emit(kind recordKind, first, second *ir.Value) {
	at := c.record.Ref()
	c.Store(ir.ConstBits(ir.I64, magic), at, 8)
	for i, word := range []*ir.Value{number(int64(kind)), first, second} {
		c.Store(word, c.Offset(at, int64(8+4*i)), 4)
	}
	c.service("write", number(recordsFD), at, number(recordSize))
}

func (c coder) setReadable(address, size, to *ir.Value) {
	c.count(address, c.Binary(ir.OpAdd, address, size), pageSize, func(page *ir.Value) {
		c.Store(c.Cast(ir.OpTrunc, c.BinaryConst(ir.OpAnd, to, 1), ir.I8), c.GEP(ir.I8, c.isReadable.Ref(), c.BinaryConst(ir.OpLShr, page, 16)), 1)
	})
}

// mapShadow gives some pages a shadow that is all public.
func (c coder) mapShadow(address, size *ir.Value) {
	const readWrite, privateAnonymous = 3, 0x22
	status := c.service("map", shadowAddress(c.Builder, c.pointer(address)), size, number(readWrite), number(privateAnonymous), number(-1), ir.Const(ir.I64, 0))
	c.when(c.isSet(status), func() { c.stop(outOfMemory) })
	c.setReadable(address, size, number(1))
}

func (c coder) stop(why recordKind) {
	c.emit(why, number(0), number(0))
	c.service("exit", number(1))
}

func (p *Program) addRuntime() {
	const largestValue = 4096 / 8
	p.arguments, p.result, p.depth = p.variable("arguments", 0), p.variable("result", largestValue), p.variable("depth", 4)
	p.hasMarked, p.exemptions, p.record = p.variable("marked", 4), p.variable("exemptions", 4), p.variable("record", recordSize)
	p.hasCalled, p.isListed, p.isReadable = p.variable("called", 4), p.variable("listed", 0), p.variable("readable", memoryEnd/pageSize)

	p.push = p.procedure("push", []*ir.Type{ir.I32, ir.I32}, func(c coder, params []*ir.Value) {
		site, level := params[0], params[1]
		slot := c.Select(c.Compare(ir.ULT, level, number(mostCalls)), level, number(mostCalls-1))
		c.Store(site, c.GEP(ir.Array(4, ir.I8), c.Offset(p.record.Ref(), headerSize), slot), 4)
		c.Store(c.BinaryConst(ir.OpAdd, level, 1), p.depth.Ref(), 4)
	})
	p.report = p.procedure("report", []*ir.Type{ir.I32, ir.I32, ir.I32}, func(c coder, params []*ir.Value) {
		c.when(c.isSet(params[0]), func() {
			isListed := c.GEP(ir.I8, p.isListed.Ref(), params[1])
			isKnown := c.Binary(ir.OpOr, c.isSet(c.Load(ir.I8, isListed, 1)), c.Compare(ir.SGT, c.Load(ir.I32, p.exemptions.Ref(), 4), number(0)))
			c.when(c.Binary(ir.OpXor, isKnown, ir.Bool(true)), func() {
				c.Store(ir.Const(ir.I8, 1), isListed, 1)
				c.emit(leaked, params[1], params[2])
			})
		})
	})
	p.fill = p.procedure("fill", []*ir.Type{ir.Ptr, ir.I32, ir.I32}, func(c coder, params []*ir.Value) {
		c.when(c.isSet(params[0]), func() {
			c.count(number(0), params[1], 1, func(i *ir.Value) {
				c.Store(c.Cast(ir.OpTrunc, params[2], ir.I8), shadowAddress(c.Builder, c.GEP(ir.I8, params[0], i)), 1)
			})
			c.when(c.isSet(params[2]), func() { c.Store(number(1), p.hasMarked.Ref(), 4) })
		})
	})
	p.refuseThread = p.procedure("thread", nil, func(c coder, _ []*ir.Value) { c.stop(startedThread) })
	p.scan = p.procedure("scan", nil, func(c coder, _ []*ir.Value) { c.scanMemory() })
	p.finish = p.procedure("finish", nil, func(c coder, _ []*ir.Value) {
		if p.Wiped && len(p.Chosen) == 0 {
			c.Call(p.scan)
		}
		c.emit(exited, c.Load(ir.I32, p.hasMarked.Ref(), 4), c.Load(ir.I32, p.hasCalled.Ref(), 4))
	})
	p.start = p.procedure("start", nil, func(c coder, _ []*ir.Value) { c.startUp() })
	p.addWrappers()
}

// finishRuntime sizes what depends on the whole program.
func (p *Program) finishRuntime() {
	resize(p.arguments, p.argumentsSize)
	resize(p.isListed, uint64(len(p.sites)))
}

func (c coder) startUp() {
	c.service("dup", number(1), number(recordsFD), number(0))
	if len(c.Chosen) > 0 {
		c.Store(number(1), c.exemptions.Ref(), 4)
	}
	dataEnd := c.service("heap_start")
	c.when(c.Compare(ir.UGT, dataEnd, number(flip)), func() { c.stop(outOfMemory) })
	c.mapShadow(number(pageSize), c.BinaryConst(ir.OpSub, dataEnd, pageSize))
	c.mapShadow(number(stackStart), number(memoryEnd-stackStart))
	for _, g := range c.variables {
		if c.tags[g.Ref()]&writesSecret != 0 {
			c.Call(c.fill, g.Ref(), number(int64(g.Type.Size())), number(-1))
		}
		for i, member := range g.Init.Args {
			if member.Op == ir.OpGEP {
				member = member.Args[0]
			}
			if member.Op == ir.OpGlobal && c.tags[member.Global.Ref()]&writesSecret != 0 {
				c.Store(number(writesSecret), shadowAddress(c.Builder, c.Offset(g.Ref(), int64(g.Type.Offset(i)))), 1)
			}
		}
	}
}

// scanMemory lists each word that has a byte which is secret and not zero.
func (c coder) scanMemory() {
	locate := c.procedure("locate", []*ir.Type{ir.I32, ir.Ptr}, func(c coder, params []*ir.Value) {
		c.emit(located, params[0], c.Cast(ir.OpPtrToInt, params[1], ir.I32))
	})
	for i, g := range c.variables { // only a run knows where they lie
		c.Call(locate, number(int64(i)), g.Ref())
	}
	c.count(number(0), number(memoryEnd/pageSize), 1, func(page *ir.Value) {
		c.when(c.isSet(c.Load(ir.I8, c.GEP(ir.I8, c.isReadable.Ref(), page), 1)), func() {
			start := c.BinaryConst(ir.OpShl, page, 16)
			c.count(start, c.BinaryConst(ir.OpAdd, start, pageSize), 4, func(address *ir.Value) {
				s := c.Load(ir.I32, shadowAddress(c.Builder, c.pointer(address)), 4)
				c.when(c.isSet(c.BinaryConst(ir.OpAnd, s, addressBits)), func() {
					c.when(c.isSet(c.Binary(ir.OpAnd, s, c.Load(ir.I32, c.pointer(address), 4))), func() { c.emit(remains, address, s) })
				})
			})
		})
	})
	c.emit(scanned, number(0), number(0))
}

func (p *Program) addWrappers() {
	p.wrappers = map[string]*ir.Global{}
	wrap := func(name string, after func(c coder, params []*ir.Value, result *ir.Value)) {
		p.wrappers[name] = p.define(name, abi.ImportType("__pnacl_"+name), func(c coder, params []*ir.Value) *ir.Value {
			if name == "map" {
				address := c.Cast(ir.OpPtrToInt, params[0], ir.I32)
				isLow := c.Compare(ir.ULE, c.Binary(ir.OpAdd, address, params[1]), number(flip))
				c.when(c.Binary(ir.OpXor, c.Binary(ir.OpOr, isLow, c.Compare(ir.UGE, address, number(memoryEnd-flip))), ir.Bool(true)), func() { c.stop(outOfMemory) })
			}
			result := c.service(name, params...)
			c.when(c.Compare(ir.SGE, result, number(0)), func() { after(c, params, result) })
			return result
		})
	}
	wrap("map", func(c coder, params []*ir.Value, _ *ir.Value) {
		c.mapShadow(c.Cast(ir.OpPtrToInt, params[0], ir.I32), params[1])
		c.setReadable(c.Cast(ir.OpPtrToInt, params[0], ir.I32), params[1], params[2])
	})
	wrap("protect", func(c coder, params []*ir.Value, _ *ir.Value) {
		c.setReadable(c.Cast(ir.OpPtrToInt, params[0], ir.I32), params[1], params[2])
	})
	wrap("unmap", func(c coder, params []*ir.Value, _ *ir.Value) {
		c.setReadable(c.Cast(ir.OpPtrToInt, params[0], ir.I32), params[1], number(0))
	})
	wrap("readv", func(c coder, params []*ir.Value, total *ir.Value) {
		left := c.result.Ref() // which is free between calls
		c.Store(total, left, 4)
		c.count(number(0), params[2], 1, func(i *ir.Value) {
			part := c.GEP(ir.Array(8, ir.I8), params[1], i)
			size, most := c.Load(ir.I32, c.Offset(part, 4), 1), c.Load(ir.I32, left, 4)
			size = c.Select(c.Compare(ir.ULT, size, most), size, most)
			c.Store(c.Binary(ir.OpSub, most, size), left, 4)
			isSecret := c.isSet(c.BinaryConst(ir.OpAnd, c.Load(ir.I32, shadowAddress(c.Builder, part), 1), writesSecret))
			c.Call(c.fill, c.Load(ir.Ptr, part, 1), size, c.Cast(ir.OpSExt, isSecret, ir.I32))
		})
	})
}
