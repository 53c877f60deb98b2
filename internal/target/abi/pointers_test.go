package abi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// The frozen pexe is testdata/version2.ll, assembled. Its text is valid in version 1 too, but means something else.
func TestFunctionPointers(t *testing.T) {
	pexe, err := abi.ReadPexe(readFile(t, "testdata/version2.pexe"))
	if err != nil || abi.VersionOf(pexe) != 2 {
		t.Fatalf("it is no pexe of version 2: %v", err)
	}
	for version, want := range map[int]map[string]uint64{
		1: {"wide": 16, "aligned": 17, "beside": 18, "plain": 19},
		2: {"plain": 16, "aligned": 24, "beside": 32, "wide": 1 << 30},
	} {
		got := map[string]uint64{}
		groups, _ := abi.NumberFunctions(pexe, version)
		for _, g := range groups {
			for i, f := range g.Functions {
				got[f.Name] = g.At(uint64(i))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("version %d (-want +got):\n%s", version, diff)
		}
	}
}

func TestTooManyAlignedPointers(t *testing.T) {
	testenv.Long(t)
	var text, stores strings.Builder
	for i := range (abi.MaxFunctionPointer-abi.MemorySize)/abi.MaxAlign + 1 {
		fmt.Fprintf(&text, "define internal void @f%d() align 65536 { ret void }\n", i)
		fmt.Fprintf(&stores, "store ptr @f%d, ptr null\n", i)
	}
	fmt.Fprintf(&text, "define void @_start() {\n%sret void\n}\n!pnacl.abi = !{!0}\n!0 = !{i32 2}\n", &stores)
	_, err := abi.ReadPexe(irtest.Assemble(t, text.String()))
	wantRefusal(t, err, "spread their pointers")
}

func TestLaterServicesAreNotInVersion1(t *testing.T) {
	last := abi.Services[len(abi.Services)-1]
	pexe := func(version int, text string) error {
		_, err := abi.ReadPexe(irtest.Assemble(t, fmt.Sprintf("%s\ndefine void @_start() { ret void }\n!pnacl.abi = !{!0}\n!0 = !{i32 %d}\n", text, version)))
		return err
	}
	own := fmt.Sprintf("define internal void @%s() { ret void }", last.Name)
	if err := pexe(1, own); err != nil {
		t.Error(err)
	}
	wantRefusal(t, pexe(2, own), "cannot be defined")
	wantRefusal(t, pexe(1, fmt.Sprintf("declare i32 @%s()", last.Name)), "only services")
}
