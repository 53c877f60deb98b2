package wasi

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/tetratelabs/wazero/api"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/lines"
)

// causes are the words of toolchain/runtime/core/causes.c.
var causes = [...]string{
	abi.TrapExplicit:         "explicit trap",
	abi.TrapUnreachable:      "unreachable code was reached",
	abi.TrapDivideByZero:     "integer division by zero",
	abi.TrapStackOverflow:    "stack overflow",
	abi.TrapMemory:           "invalid memory access",
	abi.TrapMisalignedAtomic: "misaligned atomic access",
	abi.TrapNotAFunction:     "call through a pointer that is not a function",
	abi.TrapSignature:        "call with a signature that does not match the function's",
	abi.TrapLongjmp:          "longjmp to a setjmp that is not live",
}

// firstSignal and above are the reasons for death by a signal.
const firstSignal, lastSignal = 128 + 1, 128 + 64

func printable(text string) string { return lines.Printable(strings.Join(strings.Fields(text), " ")) }

func causeOf(reason uint64, engines string) string {
	switch engines = strings.TrimPrefix(engines, "wasm error: "); {
	case reason > 0 && reason < uint64(len(causes)):
		return causes[reason]
	case engines == "out of bounds memory access":
		return causes[abi.TrapMemory]
	case engines == "unaligned atomic":
		return causes[abi.TrapMisalignedAtomic]
	case engines == "unreachable":
		return causes[abi.TrapUnreachable]
	}
	return printable(engines)
}

// describeTrap words the engine's error as a nexe would.
func describeTrap(ctx context.Context, instance api.Module, err error) (Exit, string) {
	var reason uint64
	get := instance.ExportedFunction(trapReasonExport)
	if get != nil {
		if results, _ := get.Call(ctx); len(results) == 1 {
			reason = uint64(uint32(results[0]))
		}
	}
	engines, trace, _ := strings.Cut(err.Error(), "\nwasm stack trace:\n")
	frames := readFrames(trace)
	if get != nil { // the runtime's functions may have no names
		frames = slices.DeleteFunc(frames, func(f frame) bool { return strings.HasPrefix(f.function, "$") })
	}
	exit, message := Exit{Status: statusTrap}, "pnacl: trap: "+causeOf(reason, engines)
	if signal := syscall.Signal(reason - 128); reason >= firstSignal && reason <= lastSignal && isFatal(signal) {
		if exit, message = (Exit{Signal: signal}), "pnacl: aborted"; signal != syscall.SIGABRT {
			return exit, ""
		}
	} else if len(frames) > 0 {
		message += ", in function " + frames[0].function
	}
	for i, f := range frames {
		message += fmt.Sprintf("\n    #%d %s%s", i, f.function, f.place)
	}
	if strings.HasSuffix(trace, "omitted frames") {
		message += "\n    ..."
	}
	return exit, message + "\n"
}

func isFatal(signal syscall.Signal) bool {
	return (signal < syscall.SIGCHLD || signal > syscall.SIGURG) && signal != syscall.SIGWINCH
}

type frame struct{ function, place string }

// readFrames takes lines such as "\t.main(i32) i32", each of which may be followed by some like "\t\t0x1f: a.c:3:9".
// It keeps the program's own functions: those between the runtime's innermost and its entry.
func readFrames(trace string) (frames []frame) {
	isShown := false
	for line := range strings.Lines(trace) {
		if _, place, ok := strings.Cut(line, ": "); ok && strings.HasPrefix(line, "\t\t") {
			if isShown { // the last is the place in the function itself, and not in one that was inlined
				frames[len(frames)-1].place = " at " + printable(strings.TrimSuffix(strings.TrimSpace(place), " (inlined)"))
			}
			continue
		}
		_, name, _ := strings.Cut(line, ".")
		end := strings.LastIndex(name, "(")
		if end < 0 {
			break
		}
		switch name, isShown = name[:end], false; {
		case strings.HasPrefix(name, "pnacl_enter_"):
			return frames
		case name == "pnacl_trap" || strings.HasPrefix(name, "pnacl_service_"):
			frames = nil
		case !strings.HasPrefix(name, "pnacl.") && !strings.HasPrefix(name, "__pnacl_"):
			frames, isShown = append(frames, frame{function: printable(name)}), true
		}
	}
	return frames
}
