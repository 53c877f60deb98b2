package legalize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func TestOnlyADispatcherWithManyVariablesIsNotVectorized(t *testing.T) {
	const field, global = "%%p# = getelementptr i8, ptr %%vm, i32 #\n%%v# = load i8, ptr %%p#\n", "%%v# = load i8, ptr getelementptr (i8, ptr @g, i32 #)\n"
	for _, c := range []struct {
		opcodes, phis int
		body          string
		want          bool
	}{
		{100, 0, field, true}, {100, 0, global, true}, {20, 60, "", true},
		{20, 20, field, false}, {8, 60, "", false}, {100, 0, field + "call void @other()\n", false},
	} {
		var cases, bodies, inputs, phis strings.Builder
		for i := range c.opcodes {
			fmt.Fprintf(&cases, "i32 %d, label %%op%[1]d\n", i)
			fmt.Fprintf(&bodies, strings.ReplaceAll("op#:\n"+c.body, "#", "%[1]d")+"br label %%next\n", i)
			fmt.Fprintf(&inputs, ", [%d, %%op%[1]d]", i)
		}
		for i := range c.phis {
			fmt.Fprintf(&phis, "%%x%d = phi i32 [0, %%entry]%s\n", i, &inputs)
		}
		m := irtest.Parse(t, fmt.Sprintf("@g = global [100 x i8] zeroinitializer\ndeclare void @other()\ndefine void @f(ptr %%vm, i32 %%op) {\n"+
			"entry:\nbr label %%next\nnext:\n%sswitch i32 %%op, label %%end [%s]\n%send:\nret void\n}", &phis, &cases, &bodies))
		spareDispatchers(newProgram(m))
		if got := m.Find("f").Attrs.OfFunc().Has(ir.AttrNoImplicitFloat); got != c.want {
			t.Errorf("%d opcodes, %d phis and %q: spared is %v", c.opcodes, c.phis, c.body, got)
		}
	}
}
