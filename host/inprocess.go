//go:build amd64 || arm64 || riscv64

package host

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/target/embedded"
)

// runtimeTable is struct pnacl_runtime.
type runtimeTable struct{ load, unload, create, enter, stop, destroy, _, enterTentatively, proceed uintptr }

// openRuntime maps the runtime, which then handles the signals of faults before Go does.
var openRuntime = sync.OnceValues(func() (*runtimeTable, error) {
	entry, err := embedded.Map()
	if err != nil {
		return nil, fmt.Errorf("pnacl: cannot map the runtime: %w", err)
	}
	auxiliary, err := unix.Auxv()
	if err != nil {
		return nil, fmt.Errorf("pnacl: cannot read the auxiliary vector: %w", err)
	}
	// Except on x86-64, Go loses track of a goroutine if a signal finds it in a call of the vDSO that Go did not make.
	const vdso = 33
	auxiliary = slices.DeleteFunc(slices.Clone(auxiliary), func(entry [2]uintptr) bool { return entry[0] == vdso && runtime.GOARCH != "amd64" })
	auxiliary = append(auxiliary, [2]uintptr{})
	findThreadID()
	return (*runtimeTable)(control(entry+openOffset, uintptr(unsafe.Pointer(&auxiliary[0])), 0, 0, 0)), nil
})

// callC calls a C function of the runtime, on 512 bytes of the goroutine's stack.
//
//go:noescape
func callC(function, a, b, c uintptr) uintptr

// callControl is the same with 4 KiB, for the calls that do not run the library.
func callControl(function, a, b, c, d uintptr) unsafe.Pointer

//go:uintptrescapes
func control(function, a, b, c, d uintptr) unsafe.Pointer { return callControl(function, a, b, c, d) }

func errorOf(message unsafe.Pointer) error {
	if message == nil {
		return nil
	}
	return errors.New("pnacl: " + unix.BytePtrToString((*byte)(message)))
}

func loadImage(module []byte) (loaded uintptr, err error) {
	table, err := openRuntime()
	if err != nil {
		return 0, err
	}
	err = errorOf(control(table.load, uintptr(unsafe.Pointer(&module[0])), uintptr(len(module)), uintptr(unsafe.Pointer(&loaded)), 0))
	return loaded, err
}

func unloadImage(loaded uintptr) {
	table, _ := openRuntime()
	control(table.unload, loaded, 0, 0, 0)
}

// inProcess is the backend of an instance in the host's own process.
type inProcess struct {
	table    *runtimeTable
	instance uintptr
	shared   *shared
}

func createInProcess(in *Instance, settings []byte) error {
	table, _ := openRuntime()
	var placement struct {
		instance uintptr
		shared   *shared
		memory   *byte
	}
	err := errorOf(control(table.create, in.module.image, uintptr(unsafe.Pointer(&settings[0])), uintptr(len(settings)), uintptr(unsafe.Pointer(&placement))))
	if err == nil {
		in.backend, in.shared, in.memory = &inProcess{table: table, instance: placement.instance, shared: placement.shared}, placement.shared, unsafe.Slice(placement.memory, memorySize)
	}
	return err
}

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// preempts says that the scheduler sends SIGURG to a goroutine that runs for too long, or holds up the collector.
var preempts = !strings.Contains(os.Getenv("GODEBUG"), "asyncpreemptoff=")

// To Go's scheduler a long call is a system call, as C is under cgo, so that the collector does not wait for it.
// A short one is over before the scheduler needs to know. Being nosplit keeps the goroutine on its thread.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (p *inProcess) enter(channel uint32) {
	function := p.table.enter
	if command := p.shared.channels[channel].command; command >= commandCall && preempts {
		if callC(p.table.enterTentatively, p.instance, uintptr(channel), threadID()) == 0 {
			return
		}
		function = p.table.proceed
	}
	entersyscall()
	callC(function, p.instance, uintptr(channel), threadID())
	exitsyscall()
}

func (p *inProcess) stop() {
	for wait := 10 * time.Microsecond; control(p.table.stop, p.instance, 0, 0, 0) != nil; wait = min(2*wait, 10*time.Millisecond) {
		time.Sleep(wait)
	}
}

func (p *inProcess) destroy() { control(p.table.destroy, p.instance, 0, 0, 0) }

func (*inProcess) window(uint32, uint32) ([]byte, error) { return nil, errors.ErrUnsupported }
func (*inProcess) unmap([]byte)                          {}

// To stop a call, the runtime must know its thread, and asking the kernel would triple the cost of a call. Go keeps the
// number in the record of the thread, at a place that changes between releases.
var threadIDOffset uintptr

// thisThread is the record of the thread that runs the goroutine.
func thisThread() unsafe.Pointer

//go:nocheckptr
func findThreadID() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const searched = 256
	for offset := uintptr(8); offset < searched && threadIDOffset == 0; offset += 8 {
		if *(*uint64)(unsafe.Add(thisThread(), offset)) == uint64(syscall.Gettid()) {
			threadIDOffset = offset
		}
	}
}

//go:nosplit
//go:norace
//go:nocheckptr
func threadID() uintptr {
	if threadIDOffset == 0 {
		return 0
	}
	return *(*uintptr)(unsafe.Add(thisThread(), threadIDOffset))
}
