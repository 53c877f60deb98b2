package host

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func TestProtocolMatchesHeader(t *testing.T) {
	testenv.Long(t)
	var c channel
	var s shared
	source := "#include \"embed.h\"\n#define AT(type, field) offsetof(struct pnacl_##type, field)\n"
	for expression, value := range map[string]uintptr{
		"PNACL_CHANNELS": channelCount, "PNACL_PAGE_SIZE": pageSize, "PNACL_MEMORY_SIZE": memorySize,
		"PNACL_HOST_FUNCTIONS": hostFunctions, "PNACL_OPEN_OFFSET": openOffset, "PNACL_MAX_PARAMETERS": maxParameters, "PNACL_SERVER_STOP": serverStop,
		"PNACL_EXPORT_MALLOC": exportMalloc, "PNACL_EXPORT_FREE": exportFree, "PNACL_EXPORT_CLOSE": exportClose, "PNACL_FIRST_EXPORT": firstExport,
		"PNACL_I32": uintptr(I32), "PNACL_I64": uintptr(I64), "PNACL_F32": uintptr(F32), "PNACL_F64": uintptr(F64), "PNACL_VARIADIC_MARK": uintptr(VariadicMark),
		"PNACL_START": commandStart, "PNACL_ADD_CALLER": commandAddCaller, "PNACL_RUN_THREAD": commandRunThread, "PNACL_CALL": commandCall,
		"PNACL_RESUME": commandResume, "PNACL_RETURNED": eventReturned, "PNACL_UNWINDING": eventUnwinding, "PNACL_THREAD_ENDED": eventThreadEnded,
		"PNACL_FAILED": eventFailed, "PNACL_HOST_CALL": eventHostCall, "PNACL_READ": eventRead, "PNACL_WRITE": eventWrite, "PNACL_NEW_THREAD": eventNewThread,
		"PNACL_TRAPPED": failureTrapped, "PNACL_EXITED": failureExited, "PNACL_SIGNALLED": failureSignalled, "PNACL_REFUSED": failureRefused,
		"PNACL_STOPPED": failureStopped, "PNACL_PAGE_READ": pageRead, "PNACL_PAGE_WRITE": pageWrite, "PNACL_PAGE_UNSHARED": pageUnshared,
		"AT(frame, signature)": frameSignature, "AT(frame, slots)": frameSlots,
		"AT(channel, turn)": unsafe.Offsetof(c.turn), "AT(channel, command)": unsafe.Offsetof(c.command), "AT(channel, event)": unsafe.Offsetof(c.event),
		"AT(channel, address)": unsafe.Offsetof(c.address), "AT(channel, size)": unsafe.Offsetof(c.size), "AT(channel, value)": unsafe.Offsetof(c.value),
		"AT(channel, stack_pointer)": unsafe.Offsetof(c.stackPointer), "AT(channel, stack_limit)": unsafe.Offsetof(c.stackLimit),
		"AT(shared, status)": unsafe.Offsetof(s.status), "AT(shared, exports)": unsafe.Offsetof(s.exports), "AT(shared, stopped)": unsafe.Offsetof(s.stopped),
		"AT(shared, module_size)": unsafe.Offsetof(s.moduleSize), "AT(shared, settings_size)": unsafe.Offsetof(s.settingsSize),
		"AT(shared, cause)": unsafe.Offsetof(s.cause), "AT(shared, backtrace)": unsafe.Offsetof(s.backtrace),
		"AT(shared, channels)": unsafe.Offsetof(s.channels), "AT(shared, pages)": unsafe.Offsetof(s.pages),
		"sizeof(struct pnacl_channel)": unsafe.Sizeof(c), "sizeof(struct pnacl_shared)": unsafe.Sizeof(s),
	} {
		source += fmt.Sprintf("_Static_assert(%s == %d, \"\");\n", expression, value)
	}
	cmd := exec.Command(testenv.Tool(t, "clang"), "-fsyntax-only", "-I", filepath.Join(testenv.Root(t), "toolchain/runtime/embed"), "-xc", "-")
	cmd.Stdin = strings.NewReader(source)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
