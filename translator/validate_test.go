package translator_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/translator"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAwkwardCodeValidatesAndRuns(t *testing.T) {
	text := readText(t, "testdata/awkward.ll")
	for _, arch := range testenv.Arches(t) {
		for _, level := range []int{0, 2} {
			t.Run(fmt.Sprint(arch, "-O", level), func(t *testing.T) {
				target, _ := isa.Lookup(arch)
				path := filepath.Join(t.TempDir(), "nexe")
				if err := os.WriteFile(path, translateText(t, text, arch, level), 0o755); err != nil {
					t.Fatal(err)
				}
				run := exec.Command(testenv.Tool(t, target.Qemu), path)
				if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != 100 {
					t.Errorf("case %d fails: %s", run.ProcessState.ExitCode(), out)
				}
			})
		}
	}
}

// Every operation of the ABI, and a library. TestPlantedFaults runs this with a faulty translator.
func TestSamplesValidate(t *testing.T) {
	for _, path := range []string{"testdata/awkward.ll", "testdata/library.ll", "internal/sfi/testdata/everything.ll", "../internal/target/abi/testdata/everything.ll"} {
		for _, arch := range testenv.Arches(t) {
			translateText(t, readText(t, path), arch, 2)
		}
	}
}

// These are not run, since qemu lacks AVX-512.
func TestVariantsValidate(t *testing.T) {
	for _, variant := range isa.Variants {
		for _, path := range []string{"testdata/awkward.ll", "../internal/target/abi/testdata/everything.ll"} {
			translateText(t, readText(t, path), variant.Label(), 2)
		}
	}
}

const withDebugNames = `
define void @_start() !dbg !4 {
  #dbg_value(i32 1, !6, !DIExpression(), !7)
  %n = call i32 @__pnacl_exit(i32 0), !dbg !7
  ret void, !dbg !7
}
declare i32 @__pnacl_exit(i32)
!pnacl.abi = !{!0}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!3, !8}
!0 = !{i32 2}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "NAME", directory: "NAME")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!8 = !{i32 7, !"Dwarf Version", i32 5}
!4 = distinct !DISubprogram(name: "NAME", file: !2, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !1)
!5 = !DISubroutineType(types: !{})
!6 = !DILocalVariable(name: "NAME", scope: !4, file: !2, line: 1, type: !DIBasicType(name: "NAME", size: 32, encoding: DW_ATE_signed))
!7 = !DILocation(line: 1, scope: !4)
`

// Each translation has a scratch folder of its own, which the assembler would name in the line table.
func TestDebugInformationHasTheSameBytes(t *testing.T) {
	pexe := irtest.Assemble(t, strings.Replace(withDebugNames, `directory: "NAME"`, `directory: ""`, 1))
	var files [2][]byte
	for i := range files {
		var err error
		if files[i], err = translator.Translate(t.Context(), pexe, translator.Config{NoCache: true}); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0], files[1]) {
		t.Error("two translations differ")
	}
}

// llc copies names into the comments of its assembly.
func TestDebugNamesStayText(t *testing.T) {
	for _, name := range []string{`a\0A.error \22injected\22\0A`, `a\0D.error \22injected\22\0D`, `é; .error \22injected\22 # encoding: [0x0f,0x05] /*`} {
		for _, arch := range testenv.Arches(t) {
			_, err := translator.Translate(t.Context(), irtest.Assemble(t, strings.ReplaceAll(withDebugNames, "NAME", name)), translator.Config{Arch: arch, OptLevel: 2})
			if err != nil {
				t.Errorf("%s with the name %s: %v", arch, name, err)
			}
		}
	}
}

// So plain a program needs no repair but on x86-64. TestPlantedFaults runs this too.
func TestOneAccessValidates(t *testing.T) {
	for _, arch := range testenv.Arches(t) {
		translateText(t, `
define void @_start() {
  %read = call ptr @__pnacl_thread_pointer()
  %p = getelementptr i8, ptr %read, i32 100000
  store volatile i32 1, ptr %p
  call void @__pnacl_set_unwinding(i32 0)
  ret void
}
declare ptr @__pnacl_thread_pointer()
declare void @__pnacl_set_unwinding(i32)
!pnacl.abi = !{!0}
!0 = !{i32 2}`, arch, 2)
	}
}

var faults = flag.String("faults", "no prefix", "the planted fault to try, or all")

// Each fault takes one step of confinement out of the translator, and the validator must then refuse its output.
func TestPlantedFaults(t *testing.T) {
	testenv.Long(t)
	type change struct{ file, right, wrong string }
	// A fault in the IR is mended by the repair, so it counts only together with this one, and on a program that needs none.
	noRepair := change{"repair/edit.go", "err == nil && at >= 0 && !e.isAllowed()", "err == nil && at >= 0 && false"}
	noRepairOfLibraries := change{noRepair.file, noRepair.right, noRepair.right + " && !e.machine.Hosted"}
	tried := 0
	for _, fault := range []struct {
		name, arch, rule string
		changes          []change
	}{
		{"none, without the repair", "x86-32,arm,aarch64,riscv64", "", []change{noRepair}},
		{"no prefix", "x86-64", "memory", []change{noRepair}},
		{"no segment", "x86-64", "memory", []change{{"repair/x86_64.go", `append(text, "%gs:"...)`, `append(text, ""...)`}}},
		{"no mask", "x86-32", "memory", []change{noRepair, {"sfi/address.go", "return b.BinaryConst(ir.OpAnd, pointer, abi.MemorySize-1)", "return pointer"}}},
		{"a wider mask", "arm", "memory", []change{noRepair, {"sfi/address.go", "pointer, abi.MemorySize-1)", "pointer, 2*abi.MemorySize-1)"}}},
		{"the wrong extension", "aarch64", "memory", []change{noRepair, {"sfi/address.go", "signed := m.target.Confinement == isa.SignExtend", "signed := true"}}},
		{"the other wrong extension", "riscv64", "memory", []change{noRepair, {"sfi/address.go", "signed := m.target.Confinement == isa.SignExtend", "signed := false"}}},
		{"no base", "aarch64", "memory", []change{noRepairOfLibraries}},
		{"no base on riscv64", "riscv64", "memory", []change{noRepairOfLibraries}},
		{"a free index of a jump table", "x86-64", "memory", []change{{"repair/edit.go", "mask = e.dialect.mask(e, index, mask)", ""}}},
		{"a short jump table", "x86-64", "indirect-jump", []change{{"repair/repair.go", "d.entries != nil && d.reach > d.size", "false"}}},
		{"a free index of a function", "x86-64", "memory", []change{{"repair/x86_64.go", `"andl $%d, %%r10d`, `"testl $%d, %%r10d`}}},
		{"a short table of functions", "x86-64", "indirect-jump", []change{{"repair/stubs.go", "range t.entries()", "range t.entries() - 1"}}},
		{"a free index of a service", "x86-64", "memory", []change{{"repair/x86_64.go", "8*slot", "8*(slot+validate.ServiceSlots)"}}},
		{"a word past the thread's own", "arm", "read-only", []change{noRepair, {"lower/frame.go", "WriteThread(&f.Builder, w, v)", "WriteThread(&f.Builder, w+4, v)"}}},
		{"no room for a service's arguments", "arm", "frame", []change{{"sfi/runtime.go", "wordsOfAnyService = 8", "wordsOfAnyService = 0"}}},
		{"a free base register", "aarch64", "reserved-register", []change{{"../../internal/target/isa/module.go", "range t.Module.reserved", "range t.Module.reserved[:0]"}}},
		{"too small a limit on frames", "riscv64", "stack-pointer", []change{{"elf/frames.go", "return limit, nil", "return 16, nil"}}},
	} {
		if *faults != "all" && *faults != fault.name {
			continue
		}
		tried++
		t.Run(fault.name, func(t *testing.T) {
			dir, replace := t.TempDir(), map[string]string{}
			for i, c := range fault.changes {
				file := filepath.Join("internal", c.file)
				source := readText(t, file)
				if strings.Count(source, c.right) != 1 {
					t.Fatalf("%s does not hold %q once", file, c.right)
				}
				replace[file] = filepath.Join(dir, fmt.Sprint(i, ".go"))
				if err := os.WriteFile(replace[file], []byte(strings.Replace(source, c.right, c.wrong, 1)), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			overlay, _ := json.Marshal(map[string]any{"Replace": replace})
			if err := os.WriteFile(filepath.Join(dir, "overlay"), overlay, 0o644); err != nil {
				t.Fatal(err)
			}
			samples := "SamplesValidate|SpecifiedForm"
			if fault.changes[0] == noRepair {
				samples = "OneAccess"
			}
			test := exec.Command("go", "test", "-vet=off", "-count=1", "-overlay", filepath.Join(dir, "overlay"), "-run", samples, ".")
			test.Env = append(os.Environ(), "PNACL_TEST_ARCH="+fault.arch)
			out, err := test.CombinedOutput()
			if fault.rule == "" && err != nil {
				t.Errorf("%v:\n%s", err, out)
			} else if fault.rule != "" && !bytes.Contains(out, []byte("(rule "+fault.rule+")")) {
				t.Errorf("want a refusal by the rule %s, got:\n%s", fault.rule, out)
			}
		})
	}
	if tried == 0 {
		t.Errorf("no fault is named %q", *faults)
	}
}
