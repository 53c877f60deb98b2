// Package ircheck checks the IR that is about to become machine code, and refuses whatever it cannot show to stay
// inside the sandbox. It shares no code with the passes that made that IR, so one mistake cannot be in both.
//
// It is a verifier for software fault isolation, made of an allow-list and an interval analysis. It shows three things,
// for one function at a time:
//
//  1. Every access lies in the sandbox or its guard, or is one of a few fixed native words (access.go).
//  2. Every call goes to one of the program's functions, with its type, or to the runtime (call.go).
//  3. Nothing is undefined for LLVM, which would void the other two (defined.go).
//
// The allow-list names the symbols, attributes, intrinsics and assembly that may appear. A native pointer may be
// accessed, indexed or called, but never stored, compared or chosen. So each address is a short chain of additions to
// an integer, which the checker can follow backwards.
//
// The interval analysis (ranges.go) gives each such integer a lowest and a highest value. Extensions, masks and
// constants have theirs at once. A phi or a select has the union of its inputs, which a worklist carries around loops
// until nothing grows. Each union is rounded outward to one of a few intervals (widening with thresholds), so that it
// grows only a few times. All other values may be anything. An access passes if the interval of its address, plus its
// size, ends within the addresses that the runtime reserves. On x86-64, those are 4 GiB and a guard of 16 GiB:
//
//	%low = zext i32 %p to i64                     ; 0 to 2^32-1
//	%base = inttoptr i64 %low to ptr
//	%field = getelementptr i8, ptr %base, i64 8   ; 8 to 2^32+7
//	store i32 0, ptr %field, align 1              ; accepted
//
//	%far = shl i64 %low, 8                        ; anything
//	%wild = inttoptr i64 %far to ptr
//	store i32 0, ptr %wild, align 1               ; refused: the address may lie outside the sandbox
//
// A division, an atomic and a call through a table need a test at run time. The checker looks for it in one place:
// the branch that is the only way into the instruction's block. It refuses much that is safe, since it has to accept
// only what the translator writes. module.go has the differences for a library's module.
//
// testdata has a refused example for each rule, and "make mutants" shows that the tests fail without the rule.
package ircheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

var trapTypes = map[string]*ir.Type{
	nexe.TrapSymbol:     ir.Func(ir.Void, ir.I32),
	nexe.TrapFromSymbol: ir.Func(ir.Void, ir.I32, ir.Ptr),
}

// helperTypes lists the runtime's conversions, which touch no memory and are defined for every operand.
var helperTypes = map[string]*ir.Type{
	"__fixdfdi": ir.Func(ir.I64, ir.F64), "__fixunsdfdi": ir.Func(ir.I64, ir.F64),
	"__fixsfdi": ir.Func(ir.I64, ir.F32), "__fixunssfdi": ir.Func(ir.I64, ir.F32),
	"__floatundisf": ir.Func(ir.F32, ir.I64),
}

// Check returns an error unless m is confined on target.
func Check(m *ir.Module, target *isa.Target) error {
	if err := ir.Check(m); err != nil {
		return err
	}
	if m.Asm != "" {
		return errors.New("not confined: the module holds assembly")
	}
	tables := map[*ir.Global]*ir.Global{}
	for _, g := range m.Globals {
		err := checkSymbol(g, target)
		if err == nil && len(g.Blocks) > 0 {
			err = errors.Join(checkExtension(g.Attrs, g.Type, target), checkFunction(g, target, tables))
		}
		if err != nil {
			return fmt.Errorf("not confined: in %s, %w", g.Name, err)
		}
	}
	return nil
}

func checkSymbol(g *ir.Global, target *isa.Target) error {
	switch {
	case g.Kind == ir.Alias || g.Linkage != ir.External || g.Comdat != nil || g.Personality != nil:
		return errors.New("the symbol is of a kind that is not allowed")
	case g.CallConv != ir.CallC && g.CallConv != ir.CallFast: // others may change the registers that a module reserves
		return errors.New("the calling convention is not allowed")
	case g.IsDeclaration():
		return checkImport(g, target)
	case g.Name != nexe.DescriptorSymbol && !isPrivateName(g.Name):
		return errors.New("the name could mean something to the runtime or the linker")
	case g.Kind == ir.Variable && (!g.Constant || g.Section != "" || g.ThreadLocal != 0):
		return errors.New("a native variable is not a plain constant")
	case g.Kind == ir.Function && (g.Section != nexe.Section || g.Type.Variadic):
		return errors.New("the function lies outside the program's section, or is variadic")
	case g.Kind == ir.Function && !g.Attrs.OfFunc().Has(ir.AttrNullPointerIsValid):
		return errors.New("LLVM may assume that address zero is never used")
	}
	return checkAttributes(g.Attrs, ir.AttrNoInline, ir.AttrCold, ir.AttrOptSize, ir.AttrMinSize, ir.AttrOptNone,
		ir.AttrNoUnwind, ir.AttrNullPointerIsValid, ir.AttrUWTable)
}

func isPrivateName(name string) bool {
	plain := strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.") == ""
	return plain && name != "" && name[0] != '.' && !strings.HasPrefix(name, "llvm.") && (strings.HasPrefix(name, "pnacl.") || strings.HasSuffix(name, nexe.Suffix))
}

func checkImport(g *ir.Global, target *isa.Target) error {
	switch {
	case g.Kind == ir.Function && (intrinsicOf(g) != "" || helperTypes[g.Name] == g.Type), isRegisterRead(g, target):
		return checkAttributes(g.Attrs)
	case target.IsModule: // it is linked with no runtime
	case g.Name == nexe.ThreadSymbol && g.ThreadLocal == ir.LocalExec && !g.Constant,
		g.Name == nexe.PagesSymbol && g.Kind == ir.Variable,
		g.Name == nexe.ServicesSymbol && g.Type == ir.Array(uint64(len(abi.Services)), ir.Ptr):
		return nil
	case g.Kind == ir.Function && trapTypes[g.Name] == g.Type:
		return checkAttributes(g.Attrs, ir.AttrNoReturn, ir.AttrNoUnwind, ir.AttrCold)
	}
	return errors.New("the program may not use this symbol")
}

// probesInline refuses any other value of probe-stack, which would name a function to call.
func probesInline(a ir.Attr) bool { return a.Key == "probe-stack" && a.Value == "inline-asm" }

// checkAttributes allows nothing that makes a promise about values.
func checkAttributes(list *ir.AttrList, onFunction ...ir.AttrKind) error {
	if list == nil {
		return nil
	}
	for _, a := range list.Func {
		if !slices.Contains(onFunction, a.Kind) && !probesInline(a) && a.Key != "warn-stack-size" && a.Key != "indirect-tls-seg-refs" {
			return fmt.Errorf("the attribute %d %s is not allowed", a.Kind, a.Key)
		}
	}
	for _, a := range slices.Concat(list.Result, slices.Concat(list.Params...)) {
		if a.Kind != ir.AttrSExt {
			return fmt.Errorf("the attribute %d %s is not allowed on a value", a.Kind, a.Key)
		}
	}
	return nil
}

// function is the state of checking one body.
type function struct {
	target *isa.Target
	preds  [][]*ir.Block
	ranges ranges
	tables map[*ir.Global]*ir.Global // for each table that has been checked, one of its functions
}

func checkFunction(g *ir.Global, target *isa.Target, tables map[*ir.Global]*ir.Global) error {
	f := &function{target, g.Preds(), findRanges(g, ir.Int(target.Bits)), tables}
	for _, b := range g.Blocks {
		for i, v := range b.Values {
			if v.Op.IsDebug() {
				continue
			}
			err := errors.Join(f.checkDefined(v, b.Values[:i]), f.checkNativePointers(v), f.checkRegisters(v))
			if v.PointerIndex() >= 0 {
				err = errors.Join(err, f.checkAccess(v))
			} else if v.Op == ir.OpCall {
				err = errors.Join(err, f.checkCall(v))
			}
			if err != nil {
				return fmt.Errorf("%v: %w", v.Op, err)
			}
		}
	}
	return checkSegment(g, target)
}

// checkNativePointers keeps native addresses from becoming data.
func (f *function) checkNativePointers(v *ir.Value) error {
	for i, a := range v.Args {
		switch {
		case a.Type.Scalar().Kind != ir.PtrKind, i == v.PointerIndex(), i == 0 && (v.Op == ir.OpGEP || v.Op == ir.OpCall):
		case !f.isTrap(v):
			return errors.New("a native address is used as data")
		}
	}
	return nil
}

// guard returns the comparison that is known to be false whenever b runs, or nil.
func (f *function) guard(b *ir.Block) *ir.Value {
	if len(f.preds[b.ID]) != 1 {
		return nil
	}
	branch := f.preds[b.ID][0].Terminator()
	if branch.Op != ir.OpBr || len(branch.Args) == 0 || branch.Targets[1] != b || branch.Args[0].Op != ir.OpICmp {
		return nil
	}
	return branch.Args[0]
}

// compares reports whether test is "x pred limit" for a constant limit, and returns that.
func compares(test *ir.Value, pred ir.Pred, x *ir.Value) (limit uint64, ok bool) {
	if test == nil || test.Pred != pred || test.Args[0] != x || test.Args[1].Op != ir.OpConst || x.Type.Bits > 64 {
		return 0, false
	}
	return test.Args[1].Int, true
}
