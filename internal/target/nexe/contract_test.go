package nexe_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// contract maps expressions of C to the values that Go has for them.
func contract(target *isa.Target) map[string]int64 {
	values := map[string]int64{
		"PAGE": abi.PageSize, "MEMORY_SIZE": abi.MemorySize, "DATA_START": abi.DataStart, "STACK_SIZE": abi.StackSize,

		"TRAP_EXPLICIT":          int64(abi.TrapExplicit),
		"TRAP_UNREACHABLE":       int64(abi.TrapUnreachable),
		"TRAP_DIVIDE_BY_ZERO":    int64(abi.TrapDivideByZero),
		"TRAP_STACK_OVERFLOW":    int64(abi.TrapStackOverflow),
		"TRAP_MEMORY":            int64(abi.TrapMemory),
		"TRAP_MISALIGNED_ATOMIC": int64(abi.TrapMisalignedAtomic),
		"TRAP_NOT_A_FUNCTION":    int64(abi.TrapNotAFunction),
		"TRAP_SIGNATURE":         int64(abi.TrapSignature),
		"TRAP_LONGJMP":           int64(abi.TrapLongjmp),

		"offsetof(struct registers, stack_pointer)":  int64(nexe.StackPointer),
		"offsetof(struct registers, stack_limit)":    int64(nexe.StackLimit),
		"offsetof(struct registers, thread_pointer)": int64(nexe.ThreadPointer),
		"offsetof(struct registers, unwinding)":      int64(nexe.Unwinding),
		"sizeof(struct registers)":                   nexe.ThreadWordsSize,

		"__builtin_ctz(PAGE)":                     nexe.PageBits,
		"sizeof((struct pnacl_shared *)0)->pages": nexe.PageCount,
		"PNACL_PAGE_READ":                         nexe.PageRead,
		"PNACL_PAGE_WRITE":                        nexe.PageWrite,
		"PNACL_PAGE_SIZE":                         abi.PageSize,
		"PNACL_MEMORY_SIZE":                       abi.MemorySize,
		"PNACL_MODULE_VERSION":                    nexe.ModuleVersion,
		"offsetof(struct function, name)":         int64(target.Bits / 8),
		"sizeof(struct function)":                 int64(target.Bits / 4),
	}
	names := [nexe.DescriptorFields]string{
		nexe.FieldVersion: "version", nexe.FieldFunctionCount: "function_count", nexe.FieldDataSize: "data_size",
		nexe.FieldReadOnlyEnd: "readonly_end", nexe.FieldDataEnd: "data_end", nexe.FieldExports: "exports",
		nexe.FieldStart: "start", nexe.FieldThreadMain: "thread_main", nexe.FieldCall: "call",
		nexe.FieldData: "data", nexe.FieldFunctions: "functions",
	}
	var offset int64
	for field, name := range names {
		size := int64(4)
		if nexe.DescriptorField(field).IsPointer() {
			size = int64(target.Bits / 8)
		}
		values["offsetof(struct program, "+name+")"], values["sizeof((struct program *)0)->"+name] = offset, size
		offset += size
	}
	values["sizeof(struct program)"] = offset
	return values
}

// judge has clang assert each value against the runtime's headers, and returns its complaints.
func judge(t *testing.T, target *isa.Target, values map[string]int64) string {
	var source strings.Builder
	source.WriteString("#include \"embed/embed.h\"\n#include \"core/runtime.h\"\n")
	for expression, value := range values {
		fmt.Fprintf(&source, "_Static_assert(%s == %d, \"Go disagrees\");\n", expression, value)
	}
	clang := exec.CommandContext(t.Context(), testenv.Tool(t, "clang"), append(target.ClangFlags(),
		"-fsyntax-only", "-ffreestanding", "-w", "-I", filepath.Join(testenv.Root(t), "toolchain/runtime"), "-x", "c", "-")...)
	clang.Stdin = strings.NewReader(source.String())
	if output, err := clang.CombinedOutput(); err != nil {
		return fmt.Sprintf("%v\n%s", err, output)
	}
	return ""
}

func TestContractMatchesTheRuntime(t *testing.T) {
	for _, target := range slices.Concat(isa.All, isa.OnRequest) {
		if complaints := judge(t, target, contract(target)); complaints != "" {
			t.Errorf("on %s: %s", target.Name, complaints)
		}
	}
}

func TestClangNoticesAWrongValue(t *testing.T) {
	complaints := judge(t, isa.All[0], map[string]int64{"offsetof(struct registers, unwinding)": int64(nexe.StackLimit)})
	if !strings.Contains(complaints, "Go disagrees") {
		t.Errorf("clang said %q", complaints)
	}
}
