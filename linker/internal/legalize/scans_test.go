package legalize

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func TestFindsStackScans(t *testing.T) {
	const library = `
@global = global [64 x i8] zeroinitializer
@handler = global ptr null
declare i32 @setjmp(ptr)
declare void @llvm.eh.unwind.init()
declare void @__pnacl_jump()
define void @longjmp(ptr %to) {
  call void @__pnacl_jump()
  unreachable
}
define void @fail(ptr %to) {
  %slot = alloca ptr
  store ptr %to, ptr %slot
  %again = load ptr, ptr %slot
  call void @longjmp(ptr %again)
  ret void
}
define void @mark(ptr %top) {
  %word = load i32, ptr %top
  ret void
}
define i32 @f(ptr %unknown) {
  %local = alloca [64 x i8]
`
	for body, want := range map[string]bool{
		"%r = add i32 0, 0\ncall void @llvm.eh.unwind.init()":              true,
		"%r = call i32 @setjmp(ptr %local)\ncall void @mark(ptr %local)":   true,
		"%r = call i32 @setjmp(ptr @global)\ncall void @mark(ptr @global)": true,
		"%r = add i32 0, 0\ncall i32 @setjmp(ptr %unknown)":                true,

		"%r = call i32 @setjmp(ptr %local)\ncall void @fail(ptr %local)":                 false,
		"%r = call i32 @setjmp(ptr %local)\nstore ptr %local, ptr @handler":              false,
		"%r = call i32 @setjmp(ptr %unknown)":                                            false,
		"%r = add i32 0, 0\ncall i32 @setjmp(ptr @global)\ncall void @fail(ptr @global)": false,
	} {
		m := irtest.Parse(t, library+body+"\nret i32 %r\n}")
		findStackScans(newProgram(m))
		if got := m.NamedNodes(rootsMetadata) != nil; got != want {
			t.Errorf("a scan is found: %v, want %v, in\n%s", got, want, body)
		}
	}
}
