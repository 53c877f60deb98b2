package cfg

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func TestTrapsAndExits(t *testing.T) {
	f := irtest.Parse(t, `define void @f(i1 %c) {
entry: br i1 %c, label %trap, label %outer
outer: br i1 %c, label %found, label %inner
inner: br i1 %c, label %inner, label %latch
latch: br i1 %c, label %outer, label %end
found: br label %end
end:   ret void
trap:  unreachable
}`).Find("f")
	info, got := Of(f), map[string]string{}
	name := func(b *ir.Block) string {
		if b == nil {
			return "-"
		}
		return b.Name
	}
	header := func(l *ir.Loop) string {
		if l == nil {
			return "-"
		}
		return l.Header.Name
	}
	for _, b := range f.Blocks {
		got[b.Name] = fmt.Sprint(name(info.IPostDom[b.ID]), " ", header(info.LoopOf[b.ID]), " ", header(info.CycleOf[b.ID]))
	}
	want := map[string]string{ // post-dominator, loop, cycle
		"entry": "outer - -", "outer": "end outer outer", "inner": "latch inner inner", "latch": "end outer outer",
		"found": "end outer -", "end": "- - -", "trap": "- - -",
	}
	if diff := cmp.Diff(want, got); diff != "" || info.Irreducible {
		t.Errorf("irreducible: %v; (-want +got):\n%s", info.Irreducible, diff)
	}
}
