package ir_test

import (
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func TestReachableAndAddressTaken(t *testing.T) {
	m := irtest.Parse(t, `
@table = global { i32, [1 x ptr] } { i32 0, [1 x ptr] [ptr @listed] }
declare void @listed()
declare void @passed()
declare void @cast()
declare void @called(ptr, i32)
define void @root() {
  call void @called(ptr @passed, i32 ptrtoint (ptr @cast to i32))
  call void @root()
  store i32 0, ptr @table
  ret void
}
define void @dead() {
  call void @root()
  ret void
}`)
	expect := func(set map[*ir.Global]bool, want ...string) {
		t.Helper()
		var got []string
		for g := range set {
			got = append(got, g.Name)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(ir.Reachable(nil, m.Find("root")), "called", "cast", "listed", "passed", "root", "table")
	expect(m.AddressTaken(), "cast", "listed", "passed", "table")
}
