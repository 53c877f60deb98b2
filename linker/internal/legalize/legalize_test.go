package legalize

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func passIndex(name string) int {
	return slices.IndexFunc(passes, func(p pass.Pass[*program]) bool { return p.Name == name })
}

func TestOrdering(t *testing.T) {
	for _, rule := range ordering {
		if first, then := passIndex(rule.first), passIndex(rule.then); first < 0 || first >= then {
			t.Errorf("%s must run before %s: %s", rule.first, rule.then, rule.because)
		}
	}
}

// TestPasses runs each pass alone on testdata/PASS. The input of each case must also come through the whole pipeline.
func TestPasses(t *testing.T) {
	for _, one := range slices.Concat(passes, preparation[:1], preparation[len(preparation)-2:]) {
		pipeline := []pass.Pass[*program]{one}
		if one.Name == "unwinding" {
			pipeline = []pass.Pass[*program]{passes[passIndex("setjmp")], one}
		}
		if one.Name == "unwound-canaries" {
			pipeline = []pass.Pass[*program]{passes[passIndex("canaries")], passes[passIndex("unwinding")], one}
		}
		t.Run(one.Name, func(t *testing.T) {
			irtest.Golden(t, filepath.Join("testdata", one.Name), func(m *ir.Module) error {
				before, err := bitcode.Write(m)
				if err != nil {
					return err
				}
				if err := run(t.Context(), m, pipeline); err != nil {
					return err
				}
				return lowerWhole(pass.Verifying(t.Context()), before)
			})
		})
	}
}

// lowerWhole makes a pexe that holds every function of an object.
func lowerWhole(ctx context.Context, object []byte) error {
	m, err := bitcode.Read(object)
	if err != nil {
		return err
	}
	if functions := m.Functions(); m.Find(abi.EntryStart) == nil {
		b := &ir.Builder{Block: m.Add(ir.NewGlobal(ir.Function, abi.EntryStart, ir.Func(ir.Void))).Define()}
		for _, f := range functions {
			b.Store(f.Ref(), ir.Zero(ir.Ptr), 4)
		}
		b.Return(nil)
	}
	if err := run(ctx, m, slices.Concat(preparation, passes)); err != nil {
		return fmt.Errorf("whole pipeline: %w", err)
	}
	if abi.IsLibrary(m) { // the linker adds this; the cases have just the five exports that every library has
		m.SetNamed(abi.InterfaceMetadata, ir.Tuple(ir.Text(`{"version":1}`)))
	}
	pexe, err := bitcode.Write(m)
	if err != nil {
		return err
	}
	_, err = abi.ReadPexe(pexe)
	return err
}

func TestHelpers(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"setjmp alone needs nothing", "declare i32 @setjmp(ptr)", nil},
		{"setjmp and longjmp", "declare i32 @setjmp(ptr)\ndeclare void @__pnacl_jump()", []string{siteHelper, valueHelper, markHelper, activationHelper}},
		{"throw", "declare void @__pnacl_throw(ptr)", []string{selectHelper, uncaughtHelper}},
		{"maths may be narrowed", "declare <2 x double> @llvm.floor.v2f64(<2 x double>)", []string{"floor", "floorf"}},
		{"remainder", "define float @f(float %x) {\n%r = frem float %x, %x\nret float %r\n}", []string{"fmod", "fmodf"}},
		{"wide", "define i128 @f(i128 %x) {\n%r = sdiv i128 %x, 3\nret i128 %r\n}", wideHelpers},
	} {
		want := slices.Sorted(slices.Values(append([]string{"memcpy", "memmove", "memset"}, c.want...)))
		if diff := cmp.Diff(want, Helpers(irtest.Parse(t, c.text))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestProvides(t *testing.T) {
	for name, want := range map[string]bool{
		"sigsetjmp": true, "__pnacl_write": true, "__pnacl_tls": true, "__stop_tests": true, "pnacl.feature.simd": true,
		"longjmp": false, "memcpy": false, "__pnacl_fork": false,
	} {
		if Provides(name) != want {
			t.Errorf("Provides(%q) = %v", name, !want)
		}
	}
}
