package rv32

import (
	"context"
	"math/bits"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	defaultAction = 0
	ignoreAction  = 1

	// handlerReturn holds no code. A jump to it stands for rt_sigreturn.
	handlerReturn = 0xffff_f000
)

// signals has no mask, and every handler runs on the alternate stack: that is how the runtime uses them.
type signals struct {
	handlers    [32]uint32
	stack       struct{ base, size uint32 }
	pending     atomic.Uint32
	interrupted []interruption
	alarms      chan [2]time.Duration // the first delay, and the interval
}

// interruption is where a handler returns to.
type interruption struct {
	registers
	byFault bool
}

func (s *signals) post(signal syscall.Signal) { s.pending.Or(1 << signal) }

func (m *machine) deliverPending() {
	for set := m.pending.Swap(0); set != 0 && m.exit == nil; set &= set - 1 {
		signal := syscall.Signal(bits.TrailingZeros32(set))
		if !m.ignores(signal) {
			m.deliver(signal, false, 0)
		}
	}
}

func (s *signals) ignores(signal syscall.Signal) bool {
	return s.handlers[signal] == ignoreAction || s.handlers[signal] == defaultAction && signal == unix.SIGWINCH
}

// interrupts reports whether a pending signal ends a blocked call.
func (s *signals) interrupts() bool {
	for signal := range syscall.Signal(len(s.handlers)) {
		if s.ignores(signal) {
			s.pending.And(^(1 << signal))
		}
	}
	return s.pending.Load() != 0
}

func (m *machine) fault(signal syscall.Signal, address uint32) {
	if slices.ContainsFunc(m.interrupted, func(i interruption) bool { return i.byFault }) {
		m.handlers[signal] = defaultAction
	}
	m.deliver(signal, true, address)
}

// deliver calls the handler in standard mode, with the fields of siginfo and ucontext that the runtime reads.
func (m *machine) deliver(signal syscall.Signal, byFault bool, address uint32) {
	const infoSize, contextSize, contextPC = 128, 816, 160
	m.exit = &Exit{Signal: signal} // unless the handler starts
	if m.handlers[signal] <= ignoreAction {
		return
	}
	top := m.x[sp]
	if m.stack.size != 0 && top-m.stack.base >= m.stack.size {
		top = m.stack.base + m.stack.size
	}
	info := (top - infoSize - contextSize) &^ 15
	if !m.guarded(func() {
		m.memory.setWords(info, uint32(signal), 0, bit(byFault), address)
		m.memory.setWords(info+infoSize+contextPC, m.pc)
	}) {
		return
	}
	m.exit, m.interrupted = nil, append(m.interrupted, interruption{m.registers, byFault})
	m.pc, m.x[ra], m.x[sp], m.activation = m.handlers[signal], handlerReturn, info, inactive
	copy(m.x[a0:], []uint32{uint32(signal), info, info + infoSize})
}

func (m *machine) resume() {
	last := len(m.interrupted) - 1
	m.registers, m.interrupted = m.interrupted[last].registers, m.interrupted[:last]
}

// guarded reports whether work ran without touching a page that the program may not.
func (m *machine) guarded(work func()) (ok bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			m.memory.faultAddress(cause)
		}
	}()
	work()
	return true
}

// receive posts the signals from outside and from the timer, until stop is called. The caller is locked to its thread.
func (s *signals) receive(ctx context.Context, outside <-chan os.Signal) (stop func()) {
	s.alarms = make(chan [2]time.Duration)
	thread, done, cancelled := unix.Gettid(), make(chan struct{}), ctx.Done()
	go func() {
		var alarm, again <-chan time.Time
		var interval time.Duration
		for {
			select {
			case <-done:
				return
			case times := <-s.alarms:
				alarm, interval = after(times[0]), times[1]
			case <-alarm:
				s.post(unix.SIGALRM)
				alarm = after(interval)
			case signal := <-outside:
				s.post(signal.(syscall.Signal))
			case <-cancelled:
				s.post(unix.SIGKILL)
				cancelled = nil
			case <-again:
			}
			if again = nil; s.pending.Load() != 0 { // the thread may be just about to block, so once is not enough
				_ = unix.Tgkill(os.Getpid(), thread, wakingSignal())
				again = after(10 * time.Millisecond)
			}
		}
	}()
	return func() { done <- struct{}{} }
}

func after(delay time.Duration) <-chan time.Time {
	if delay <= 0 {
		return nil
	}
	return time.After(delay)
}

// hostAction is the start of the kernel's struct sigaction, on any host, and room for the rest.
type hostAction struct {
	handler, flags uintptr
	_              [4]uint64
}

func swapHostAction(signal syscall.Signal, action *hostAction) (old hostAction) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(&old)), 8, 0, 0)
	return old
}

// wakingSignal makes a blocked system call fail. Go's handler ignores it, but would have the call restarted.
var wakingSignal = sync.OnceValue(func() syscall.Signal {
	const signal, restart = 60, 0x1000_0000
	action := swapHostAction(signal, nil)
	action.flags &^= restart
	swapHostAction(signal, &action)
	return signal
})

// Imitate ends this process as the program ended.
func (e Exit) Imitate() {
	if e.Signal == 0 {
		os.Exit(e.Status)
	}
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	swapHostAction(e.Signal, &hostAction{handler: defaultAction})
	_ = unix.Kill(os.Getpid(), e.Signal)
	time.Sleep(time.Second) // another thread may take it
	os.Exit(128 + int(e.Signal))
}
