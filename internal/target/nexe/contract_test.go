package nexe_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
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

		"STACK_TOP_SIZE":       nexe.StackTopSize,
		"LARGEST_NATIVE_STACK": nexe.MainStackSize,
		"IMAGE_VERSION":        validate.Version, "LARGEST_IMAGE": validate.LargestImage, "FIXED_ADDRESS": validate.FixedAddress,
		"LARGEST_LIBRARY_FRAME": validate.LargestLibraryFrame, "ENTRY_ARGUMENTS": validate.EntryArguments, "SERVICE_SLOTS": validate.ServiceSlots,
		"(int)PAGE": validate.PageSize, "(int)MEMORY_SIZE": validate.MemorySize, "(int)STACK_SIZE": validate.StackSize,
		"sizeof(*(struct pnacl_shared *)0).pages": validate.PageTableSize,

		"offsetof(struct function, name)": 4, "sizeof(struct function)": 8,
		"offsetof(struct thread_block, registers)": validate.TransferSize,
		"sizeof(struct thread_block)":              validate.TransferSize + validate.ThreadBlockSize,
	}
	for name, pointer := range map[string]nexe.BlockPointer{"services": nexe.BlockServices, "pages": nexe.BlockPages, "trap": nexe.BlockTrap, "base": nexe.BlockBase} {
		values["offsetof(struct thread_block, "+name+")"] = validate.TransferSize + pointer.Offset(target.Bits)
	}
	header := reflect.TypeFor[validate.Header]()
	for i := range header.NumField() {
		field := header.Field(i)
		name := strings.NewReplacer("ReadOnly", "Readonly", "CPU", "Cpu").Replace(field.Name)
		name = strings.ToLower(regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "${1}_$2"))
		values["offsetof(struct program, "+name+")"] = int64(field.Offset)
	}
	values["sizeof(struct program)"] = int64(header.Size())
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

func TestGuardsCoverWhatTheValidatorAllows(t *testing.T) {
	for _, target := range isa.All {
		if reach := validate.ISAs[target.Name].Reach; reach.High >= int64(target.Reserve) || reach.Low < -int64(target.Module.ReserveBelow) {
			t.Errorf("on %s, code may reach %#x, and the runtime reserves from -%#x to %#x", target.Name, reach, target.Module.ReserveBelow, target.Reserve)
		}
	}
}

func TestClangNoticesAWrongValue(t *testing.T) {
	complaints := judge(t, isa.All[0], map[string]int64{"offsetof(struct registers, unwinding)": int64(nexe.StackLimit)})
	if !strings.Contains(complaints, "Go disagrees") {
		t.Errorf("clang said %q", complaints)
	}
}
