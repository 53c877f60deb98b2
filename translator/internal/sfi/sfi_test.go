package sfi

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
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
			native, _ := Apply(m, lower.LayOut(m), target, lower.Options{Threads: 3})
			*m = *native
			return nil
		})
	}
}
