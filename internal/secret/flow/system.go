package flow

// The heap, the services and the intrinsics are modelled.

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

type stackSite struct {
	alloca *ir.Value
	depth  int // of the recursion
}

type blockSite struct {
	call       *ir.Value
	generation int
}

// allocate gives each chain of calls a few blocks of its own. Past those that are alive at once, the last stands for all.
func (f *frame) allocate(cells []cell) value {
	const generations = 3
	if f.allocates = true; f.blocks == nil {
		f.blocks = map[blockSite]*object{}
	}
	for site := (blockSite{f.current, 1}); ; site.generation++ {
		o := f.blocks[site]
		if o == nil {
			o = f.newObject(unbounded)
			f.blocks[site], o.isHeap = o, true
		}
		if old := f.contents(o); old == escaped && site.generation == generations {
			f.giveAway(summary(cells).value)
		} else if old == nil {
			f.state.set(o, &contents{cells: cells})
		} else if site.generation == generations {
			f.state.set(o, join.contents(old, &contents{cells: cells, isMany: true}))
		} else {
			continue
		}
		block := pointerTo(o)
		block.number = interval.One(0)
		return block
	}
}

func (f *frame) allocator(name string, args []value) value {
	everything := span{0, unbounded}
	switch {
	case strings.HasSuffix(name, "free"):
		if len(args) == 1 && f.isExact(args[0]) && args[0].pointees[0].object.isHeap && args[0].number.IsEmpty() && f.dependence().Taint == 0 {
			f.state.set(args[0].pointees[0].object, nil)
		}
		return value{}
	case strings.HasSuffix(name, "calloc"):
		return f.allocate([]cell{{span: everything, form: zeroed}})
	case strings.HasSuffix(name, "realloc") && len(args) > 0 && f.current.Args[1].Type == ir.Ptr:
		return f.allocate(f.read(args[0], interval.Range(0, unbounded)))
	case name == "posix_memalign" && len(args) > 0 && f.current.Args[1].Type == ir.Ptr:
		f.write(args[0], interval.One(4), f.allocate(nil).cells(4), false)
		return unknown(ir.I32)
	}
	return f.allocate(nil)
}

// The services that write to no memory through their pointers, and those that fill a buffer whose size follows it.
var (
	readingServices = strings.Fields(`write writev pwrite open chmod set_times chdir access mkdir mkfifo unlink rename link symlink
		terminal_set unmap protect sync_map futex_wait futex_wake futex_requeue blame`)
	fillingServices = strings.Fields("arguments environment random read pread read_dir getcwd readlink map")
)

// fill lets the system write public bytes. What was there may stay, since the request may fail.
func (f *frame) fill(pointer value, size interval.Set) {
	f.write(pointer, size, []cell{{span: span{0, int32(size.High)}, value: value{Secrecy: f.condition(false)}}}, false)
}

func (f *frame) service(name string, args []value) (value, bool) {
	switch name {
	case "exit", "die", "thread_exit":
		return value{}, false
	case "thread_create": // not by a pthread_create that is known
		f.giveUp()
	case "signal_inbox", "signal_action", "futex_recover", "watch_traps": // the runtime writes there at any time
		return f.callUnseen(args), true
	case "call_host":
		if f.host != nil {
			return f.callHost(args), true
		}
	case "heap_start":
		return f.anyPointer(), true
	case "readv":
		if parts := summary(f.read(args[1], interval.Range(8, unbounded))); len(parts.pointees) > 0 {
			f.fill(parts.value, interval.Range(0, unbounded))
		}
		return unknown(ir.I32), true
	}
	for i, a := range args {
		size := interval.Range(0, unbounded)
		switch {
		case f.current.Args[1+i].Type != ir.Ptr || slices.Contains(readingServices, name):
			continue
		case slices.Contains(fillingServices, name) && i+1 < len(args) && f.current.Args[2+i].Type == ir.I32:
			size = lengthOf(args[i+1])
		}
		if size.High > 0 {
			f.fill(a, size)
		}
	}
	return unknown(ir.I32), true
}

func (f *frame) setUnwinding(to value) {
	f.write(pointerTo(f.unwinding), interval.One(4), value{number: to.numbers(32)}.cells(4), true)
}

func (f *frame) builtin(name string, args []value) (value, bool) {
	t := f.current.Type
	switch {
	case name == abi.SecretBytes:
		f.markSecret(args[0], args[1])
	case name == abi.PublicBytes:
		f.markPublic(args[0], args[1])
	case cfg.IsTrapCall(f.current):
		return value{}, false
	case name == abi.IntrinsicThreadPointer:
		return f.anyPointer(), true
	case name == abi.IntrinsicSetThreadPointer:
		f.giveAway(args[0])
	case name == abi.IntrinsicUnwinding:
		return f.load(pointerTo(f.unwinding), ir.I32), true
	case name == abi.IntrinsicSetUnwinding:
		f.setUnwinding(args[0])
	case abi.IsService(name):
		return f.service(strings.TrimPrefix(name, "__pnacl_"), args)
	case strings.HasPrefix(name, abi.BarrierPrefix):
		return args[0], true
	case t != ir.Void:
		return intrinsic(name, args, t), true
	}
	return value{}, true
}

var extremes = map[string]ir.Pred{"llvm.umin": ir.ULE, "llvm.umax": ir.UGE, "llvm.smin": ir.SLE, "llvm.smax": ir.SGE}

// intrinsic knows the numbers only of those with which lengths are computed.
func intrinsic(name string, args []value, t *ir.Type) value {
	result, width := blend(t, args...), widthOf(t)
	stem := name[:max(strings.LastIndexByte(name, '.'), 0)]
	if width > interval.Widest || len(args) != 2 {
		return result
	}
	x, y := args[0].numbers(width), args[1].numbers(width)
	if result.home = args[0].home; result.home == nil {
		result.home = args[1].home
	}
	if pred, isExtreme := extremes[stem]; isExtreme {
		x, _ = interval.Assume(pred, args[0].numbers(width), y, width)
		y, _ = interval.Assume(pred, y, args[0].numbers(width), width)
		result.number = x.Join(y, width)
	} else if stem == "llvm.usub.sat" {
		result.number = interval.Set{}
		if a, b := interval.Assume(ir.UGE, x, y, width); !a.IsEmpty() && !b.IsEmpty() {
			result.number, _ = interval.Assume(ir.ULE, interval.Binary(ir.OpSub, a, b, width), a, width)
		}
		if interval.Compare(ir.UGE, x, y, width) != interval.Const(1, 1) {
			result.number = result.number.Join(interval.One(0), width)
		}
	}
	return result
}
