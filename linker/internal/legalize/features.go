package legalize

import (
	"bytes"
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

const featurePrimitive = "__pnacl_has_feature"

// lowerFeatures moves the name in pnacl_has_feature("name") from the program's data into the callee's name.
func lowerFeatures(p *program) {
	if !p.lacks(featurePrimitive) {
		return
	}
	p.rewrite(func(v *ir.Value) bool { return v.CalleeName() == featurePrimitive }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		name, known := "", false
		if v.Elem == ir.Func(ir.I32, ir.Ptr) {
			name, known = constantString(v.Args[1])
		}
		if !known {
			return p.refuseHere(b, v, "the argument of pnacl_has_feature is not a string literal",
				"write the name in the call itself: the answer is fixed at translation")
		}
		if abi.ImportType(abi.FeaturePrefix+name) == nil {
			return p.refuseHere(b, v, fmt.Sprintf("%q cannot be the name of a feature", name),
				"a name has up to 64 letters, digits, dots, hyphens and underscores; see <pnacl.h>")
		}
		answer := p.callBuiltin(b, abi.FeaturePrefix+name, ir.I32)
		answer.Callee().Attrs = constantFunction
		if v.Op == ir.OpInvoke {
			b.Jump(v.Targets[0])
		}
		return answer
	})
	p.prune()
}

var constantFunction = &ir.AttrList{Func: ir.AttrSet{
	{Kind: ir.AttrNoUnwind}, {Kind: ir.AttrWillReturn}, {Form: ir.FormInt, Kind: ir.AttrMemory},
}}

func (p *program) prune() {
	for f := range p.EachFunction() {
		f.Prune()
	}
}

// constantString reads the C string at a constant address.
func constantString(pointer *ir.Value) (string, bool) {
	a, ok := evaluate(pointer)
	if !ok || a.base == nil || !a.base.Constant || a.base.Init == nil {
		return "", false
	}
	init := a.base.Init
	if init.Op != ir.OpData || a.offset < 0 || a.offset >= int64(len(init.Extra.Data)) {
		return "", init.IsZero()
	}
	text, _, terminated := bytes.Cut(init.Extra.Data[a.offset:], []byte{0})
	return string(text), terminated
}
