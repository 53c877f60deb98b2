package irimport

import (
	"reflect"
	"slices"
	"strings"

	llir "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

var opsByName = func() map[string]ir.Op {
	ops := map[string]ir.Op{"condbr": ir.OpBr, "vaarg": ir.OpVAArg}
	for op := ir.OpAdd; op <= ir.OpUnreachable; op++ {
		ops[op.String()] = op
	}
	return ops
}()

// opName relies on llir naming each Go type for its operation, as in InstAdd, ExprAdd and TermRet.
func opName(from any) string {
	return strings.ToLower(reflect.TypeOf(from).Elem().Name()[len("Inst"):])
}

func opOf(from any) ir.Op { return opsByName[opName(from)] }

// declareBody makes the parameters and the empty blocks.
func (im *importer) declareBody(from *llir.Func, f *ir.Global) {
	if len(from.Blocks) == 0 {
		return
	}
	for _, p := range from.Params {
		im.values[p] = f.AddParam(im.typeOf(p.Type()))
	}
	for _, b := range from.Blocks {
		im.blocks[b] = f.NewBlock()
	}
}

// defineBody makes all instructions before it fills any in, since an operand may stand later than its use.
func (im *importer) defineBody(from *llir.Func, f *ir.Global) {
	if from.Personality != nil {
		f.Personality = im.value(from.Personality)
	}
	var sources []value.User
	for _, block := range from.Blocks {
		if block.Term == nil {
			fail("the block %s has no terminator", block.Ident())
		}
		b := &ir.Builder{Block: im.blocks[block]}
		for _, source := range append(users(block.Insts), block.Term) {
			v := b.Op(opOf(source), ir.Void)
			if v.Op == ir.OpInvalid {
				fail("the portable machine has no instruction %s", opName(source))
			}
			if result, ok := source.(value.Value); ok {
				v.Type, im.values[result] = im.resultType(result), v
			}
			sources = append(sources, source)
		}
	}
	for i, v := range slices.Collect(f.Instructions()) {
		im.fill(v, sources[i])
	}
}

// users leaves out the calls that carry debug information.
func users(instructions []llir.Instruction) (list []value.User) {
	for _, inst := range instructions {
		if call, ok := inst.(*llir.InstCall); !ok || !strings.HasPrefix(call.Callee.Ident(), "@llvm.dbg.") {
			list = append(list, inst)
		}
	}
	return list
}

func (im *importer) resultType(from value.Value) *ir.Type {
	switch from := from.(type) {
	case *llir.InstAtomicRMW: // llir goes by the pointer, which in an asm body is always i8*
		return im.typeOf(from.X.Type())
	case *llir.InstCmpXchg: // llir takes the flag for an i8
		return ir.Struct(im.typeOf(from.New.Type()), ir.I1)
	case *llir.InstInsertValue:
		if pair, ok := from.X.(*llir.InstCmpXchg); ok {
			return im.resultType(pair)
		}
	case *llir.InstExtractValue:
		if pair, ok := from.X.(*llir.InstCmpXchg); ok && len(from.Indices) == 1 && from.Indices[0] < 2 {
			return im.resultType(pair).Member(from.Indices[0])
		}
	}
	return im.typeOf(from.Type())
}

func (im *importer) fill(v *ir.Value, from value.User) {
	for _, operand := range from.Operands() { // in LLVM's textual order, as ours are
		if block, ok := (*operand).(*llir.Block); ok {
			v.Targets = append(v.Targets, im.blocks[block])
		} else {
			v.Args = append(v.Args, im.value(*operand))
		}
	}
	switch from := from.(type) {
	case *llir.InstAdd:
		v.Flags = overflowFlags(from.OverflowFlags)
	case *llir.InstSub:
		v.Flags = overflowFlags(from.OverflowFlags)
	case *llir.InstMul:
		v.Flags = overflowFlags(from.OverflowFlags)
	case *llir.InstICmp:
		v.Pred = ir.EQ + ir.Pred(position(from.Pred.String(), "eq ne ugt uge ult ule sgt sge slt sle"))
	case *llir.InstFCmp:
		v.Pred = ir.Pred(position(from.Pred.String(), "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true"))
	case *llir.InstGetElementPtr:
		v.Elem, v.Flags = im.typeOf(from.ElemType), flagIf(from.InBounds, ir.InBounds|ir.NSW)
	case *llir.InstExtractValue:
		v.Extra = &ir.Extra{Words: from.Indices}
	case *llir.InstInsertValue:
		v.Extra = &ir.Extra{Words: from.Indices}
	case *llir.InstLandingPad:
		v.Flags = flagIf(from.Cleanup, ir.Cleanup)
	case *llir.InstCall:
		v.Flags = flagIf(from.Tail == enum.TailMustTail, ir.MustTail)
		im.call(v, from.Callee, from.Args, from.CallingConv)
		v.Attrs.Func, v.Attrs.Result = functionAttributes(from.FuncAttrs), flagAttributes(from.ReturnAttrs)
	case *llir.TermInvoke:
		im.call(v, from.Invokee, from.Args, from.CallingConv)
		v.Attrs.Func, v.Attrs.Result = functionAttributes(from.FuncAttrs), flagAttributes(from.ReturnAttrs)
	default:
		im.fillAccess(v, from)
	}
}

func (im *importer) fillAccess(v *ir.Value, from value.User) {
	switch from := from.(type) {
	case *llir.InstAlloca:
		if v.Elem = im.typeOf(from.ElemType); from.NElems == nil {
			v.Args = []*ir.Value{ir.Const32(1)}
		}
		v.SetAlign(max(uint64(from.Align), v.Elem.Align()))
	case *llir.InstLoad:
		access(v, from.Align, from.Volatile, from.Ordering, from.SyncScope)
	case *llir.InstStore:
		access(v, from.Align, from.Volatile, from.Ordering, from.SyncScope)
	case *llir.InstAtomicRMW:
		access(v, 0, from.Volatile, from.Ordering, from.SyncScope)
		v.Int = uint64(position(from.Op.String(), "xchg add sub and nand or xor max min umax umin fadd fsub"))
	case *llir.InstCmpXchg:
		access(v, 0, from.Volatile, from.SuccessOrdering, from.SyncScope)
		v.Int, v.Flags = uint64(ordering(from.FailureOrdering)), v.Flags|flagIf(from.Weak, ir.Weak)
	case *llir.InstFence:
		v.Order, v.Flags = ordering(from.Ordering), flagIf(from.SyncScope == "singlethread", ir.SingleThread)
	}
}

func access(v *ir.Value, align llir.Align, volatile bool, order enum.AtomicOrdering, scope string) {
	if align == 0 {
		align = llir.Align(v.AccessType().Align())
	}
	if align&(align-1) != 0 {
		fail("the alignment %d is not a power of two", uint64(align))
	}
	v.SetAlign(uint64(align))
	v.Order, v.Flags = ordering(order), flagIf(volatile, ir.Volatile)|flagIf(scope == "singlethread", ir.SingleThread)
}

// call takes the call's type from its arguments, and from the callee only which of them are variadic.
func (im *importer) call(v *ir.Value, callee value.Value, args []value.Value, c enum.CallingConv) {
	t := ir.Type{Kind: ir.FuncKind, Elem: v.Type}
	v.Int, v.Attrs = convention(c), &ir.AttrList{Params: make([]ir.AttrSet, len(args))}
	for i, arg := range args {
		t.Fields = append(t.Fields, v.Args[1+i].Type)
		if arg, ok := arg.(*llir.Arg); ok {
			v.Attrs.Params[i] = im.paramAttributes(arg.Attrs, arg.Type())
		}
	}
	if pointer, ok := callee.Type().(*types.PointerType); ok {
		if signature, ok := pointer.ElemType.(*types.FuncType); ok && signature.Variadic {
			t.Fields, t.Variadic = im.typesOf(signature.Params), true
		}
	}
	v.Elem = ir.Intern(t)
}

func ordering(o enum.AtomicOrdering) ir.Ordering {
	if o == enum.AtomicOrderingNone {
		return ir.NotAtomic
	}
	return ir.Unordered + ir.Ordering(position(o.String(), "unordered monotonic acquire release acq_rel seq_cst"))
}

// position finds a keyword in a list that is in the order of our numbers.
func position(keyword, keywords string) int {
	i := slices.Index(strings.Fields(keywords), keyword)
	if i < 0 {
		fail("%s is not one of: %s", keyword, keywords)
	}
	return i
}

func overflowFlags(flags []enum.OverflowFlag) ir.Flags {
	return flagIf(slices.Contains(flags, enum.OverflowFlagNSW), ir.NSW) | flagIf(slices.Contains(flags, enum.OverflowFlagNUW), ir.NUW)
}

func flagIf(on bool, flags ir.Flags) ir.Flags {
	if on {
		return flags
	}
	return 0
}
