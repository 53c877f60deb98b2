package ircheck

import (
	"strconv"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// lookup finds a target such as "arm" or "arm module".
func lookup(t *testing.T, name string) *isa.Target {
	t.Helper()
	arch, isModule := strings.CutSuffix(name, " module")
	target, err := isa.Lookup(arch)
	if err == nil && isModule {
		target, err = target.ForModule()
	}
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// parse writes out OURS, which every function must have, and the number of SERVICES. It takes away the attributes
// that LLVM's assembler gives to intrinsics.
func parse(t *testing.T, text string) *ir.Module {
	words := strings.NewReplacer("OURS", `null_pointer_is_valid section "pnacl_text"`, "SERVICES", strconv.Itoa(len(abi.Services)))
	m := irtest.Parse(t, words.Replace(text))
	for _, g := range m.Globals {
		if g.IsIntrinsic() && g.IsDeclaration() {
			g.Attrs = nil
		}
	}
	return m
}

// message puts a refusal on one line. It lists all the rules that an instruction breaks, so a case that expects one
// shows that no other rule refuses it.
func message(err error) string {
	if err == nil {
		return ""
	}
	return strings.NewReplacer("not confined: in f.pnacl, ", "", "\n", "; ").Replace(err.Error())
}

func TestRules(t *testing.T) {
	irtest.Variants(t, "testdata/*.txtar", func(t *testing.T, target, text string) string {
		return message(Check(parse(t, text), lookup(t, target)))
	})
}

// TestDamage covers the rules whose examples LLVM will not assemble.
func TestDamage(t *testing.T) {
	const text = `
@pnacl_thread = external thread_local(localexec) global [4 x i32]
define void @f.pnacl(ptr %unused, <2 x i32> %v) OURS {
  %word = load i32, ptr @pnacl_thread, align 4
  %mixed = shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> <i32 0, i32 3>
  ret void
}`
	body := func(m *ir.Module) []*ir.Value { return m.Find("f.pnacl").Blocks[0].Values }
	for want, damage := range map[string]func(*ir.Module){
		"": func(*ir.Module) {},
		"malformed IR in f.pnacl: a block has no terminator": func(m *ir.Module) { m.Find("f.pnacl").Blocks[0].Values = body(m)[:2] },
		"shufflevector: it may be undefined":                 func(m *ir.Module) { body(m)[1].Args[2] = ir.Const(ir.Vector(2, ir.I32), 4) },
		"not confined: in llvm.x.pnacl, the name could mean something to the runtime or the linker": func(m *ir.Module) {
			m.Find("f.pnacl").Name = "llvm.x.pnacl"
		},
	} {
		m := parse(t, text)
		damage(m)
		if got := message(Check(m, lookup(t, "x86-64"))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
