package marks

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func TestGoldens(t *testing.T) {
	for name, step := range map[string]func(*ir.Module){
		"prepare": Prepare, "before-opt": func(m *ir.Module) { BeforeOpt(m, true) }, "after-opt": AfterOpt,
	} {
		t.Run(name, func(t *testing.T) {
			irtest.Golden(t, filepath.Join("testdata", name), func(m *ir.Module) error {
				step(m)
				return nil
			})
		})
	}
}

// A program that only declassifies, or only includes a header that describes a struct, has no secret.
func TestPresent(t *testing.T) {
	for kind, want := range map[abi.Mark]bool{
		abi.MarkPointee: true, abi.MarkObject: true, abi.MarkField.Sized(4): true, abi.MarkPointee | abi.MarkScoped: true,
		abi.MarkPublic: false, abi.MarkCondition: false, abi.MarkRead: false, abi.MarkBeside: false, abi.MarkPart.Sized(4): false,
	} {
		m := irtest.Parse(t, fmt.Sprintf("declare ptr @pnacl.secret.p0(ptr, i32)\ndefine void @f(ptr %%p) {\ncall ptr @pnacl.secret.p0(ptr %%p, i32 %d)\nret void\n}", kind))
		if Present(m) != want {
			t.Errorf("with the mark %d, Present is %v", kind, !want)
		}
	}
}
