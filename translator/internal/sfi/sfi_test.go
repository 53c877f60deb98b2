package sfi

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/translator/internal/ircheck"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

func everything(t *testing.T) (*ir.Module, *lower.Layout) {
	t.Helper()
	text, err := os.ReadFile("testdata/everything.ll")
	if err != nil {
		t.Fatal(err)
	}
	pexe, err := abi.ReadPexe(irtest.Assemble(t, string(text)))
	if err != nil {
		t.Fatal(err)
	}
	return pexe, lower.LayOut(pexe)
}

func forModule(t *testing.T, arch string) *isa.Target {
	t.Helper()
	target, err := isa.Lookup(arch)
	if err == nil {
		target, err = target.ForModule()
	}
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestLayoutFollowsTheABI(t *testing.T) {
	pexe, layout := everything(t)
	for name, want := range map[string]uint32{"table": 0x10000, "counter": 0x20000, "zeros": 0x20010, "add": 16, "negate": 17} {
		if got := layout.Address(pexe.Find(name)); got != want {
			t.Errorf("%s is at %#x, want %#x", name, got, want)
		}
	}
	want := make([]byte, 0x10002)
	copy(want, []byte{16, 0, 0, 0, 17, 0, 0, 0, 1, 0, 2, 0})
	copy(want[0x10000:], []byte{1, 2})
	if !bytes.Equal(layout.Image(), want) || layout.ReadOnlyEnd != 0x20000 || layout.DataEnd != 0x40000 {
		t.Errorf("the image or its bounds (%#x, %#x) are wrong", layout.ReadOnlyEnd, layout.DataEnd)
	}
}

func TestEverythingIsConfined(t *testing.T) {
	pexe, layout := everything(t)
	for _, target := range isa.All {
		for _, form := range []*isa.Target{target, forModule(t, target.Name)} {
			if err := ircheck.Check(Apply(pexe, layout, form), form); err != nil {
				t.Errorf("%s, as a module %t: %v", form.Name, form.IsModule, err)
			}
		}
	}
}

func TestGoldens(t *testing.T) {
	for _, name := range []string{"x86-64", "arm", "aarch64-module"} {
		arch, isModule := strings.CutSuffix(name, "-module")
		target, err := isa.Lookup(arch)
		if err != nil {
			t.Fatal(err)
		}
		if isModule {
			target = forModule(t, arch)
		}
		irtest.Golden(t, filepath.Join("testdata", name), func(m *ir.Module) error {
			*m = *Apply(m, lower.LayOut(m), target)
			m.Find("pnacl.data").Init, m.Find("pnacl.names").Init = nil, nil // too long to read
			return nil
		})
	}
}

// Each fault is compiled into this package or into lower, and the checker must then refuse the pass's output.
func TestCheckerCatchesPlantedFaults(t *testing.T) {
	testenv.Long(t)
	for _, fault := range []struct{ name, file, right, wrong, refusal string }{
		{"no mask", "address.go", "return b.BinaryConst(ir.OpAnd, pointer, abi.MemorySize-1)", "return pointer", "outside the sandbox"},
		{"offset past the guard", "../lower/address.go", "offset >= reach.Lowest && offset+a.extent <= reach.Highest", "offset >= reach.Lowest", "outside the sandbox"},
		{"offset below zero", "address.go", "reach.Lowest = 0", "reach.Lowest++", "outside the sandbox"},
		{"any scale", "../lower/address.go", "a.scale <= f.machine.Reach().MaxScale", "f.machine.Reach().MaxScale > 0", "outside the sandbox"},
		{"small index too large", "../lower/address.go", "largest(v.Args[0], depth-1) >> (v.Args[1].Int % 32)", "0", "outside the sandbox"},
		{"believed alignment", "../lower/access.go", "v.PointerIndex(), f.alignment(v)", "v.PointerIndex(), v.Align()", "alignment"},
		{"wrong extension", "address.go", "signed := m.target.Confinement == isa.SignExtend", "signed := m.target.Confinement == isa.Mask", "outside the sandbox"},
		{"table one too long", "../lower/indirect.go", "b.Compare(ir.UGE, index,", "b.Compare(ir.UGT, index,", "index is not checked"},
		{"unbounded shift", "../lower/arithmetic.go", "ir.OpAnd, n, int64(limit-1)", "ir.OpAnd, n, int64(limit)", "may be undefined"},
		{"division by -1", "../lower/arithmetic.go", "if !signed {", "if true {", "may be undefined"},
		{"bare unreachable", "../lower/function.go", `f.machine.Trap(&f.Builder, ir.Const32(int64(abi.TrapUnreachable)))`, "f.Unreachable()", "may be undefined"},
		{"promise kept", "../lower/function.go", "v.Flags&ir.Volatile\n", "v.Flags|ir.NSW\n", "makes a promise"},
		{"value not extended", "function.go", "if t != ir.I32 {", "if t != ir.I64 {", "not extended"},
		{"no base", "address.go", "case !m.hasBase():", "case true:", "outside the sandbox"},
		{"block of a smaller stack", "runtime.go", "nexe.NativeStackSize-1", "nexe.NativeStackSize/2-1", "used as data"},
		{"name of the runtime", "function.go", "return name + nexe.Suffix", "return name", "could mean something"},
	} {
		t.Run(fault.name, func(t *testing.T) {
			source, err := os.ReadFile(fault.file)
			if err != nil || bytes.Count(source, []byte(fault.right)) != 1 {
				t.Fatalf("%s does not hold %q once (%v)", fault.file, fault.right, err)
			}
			faulty, overlay := filepath.Join(t.TempDir(), "faulty.go"), filepath.Join(t.TempDir(), "overlay.json")
			replace, _ := json.Marshal(map[string]any{"Replace": map[string]string{fault.file: faulty}})
			for path, data := range map[string][]byte{faulty: bytes.Replace(source, []byte(fault.right), []byte(fault.wrong), 1), overlay: replace} {
				if err := os.WriteFile(path, data, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			out, _ := exec.Command("go", "test", "-vet=off", "-count=1", "-overlay", overlay, "-run", "TestEverythingIsConfined", ".").CombinedOutput()
			if !strings.Contains(string(out), "not confined") || !strings.Contains(string(out), fault.refusal) {
				t.Errorf("want a refusal with %q, got:\n%s", fault.refusal, out)
			}
		})
	}
}
