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

// A signalSet has bit n-1 for signal n, as in Linux.
type signalSet = uint64

func only(signal syscall.Signal) signalSet { return 1 << (signal - 1) }

// signals runs every handler on the alternate stack: that is how the runtime uses them.
type signals struct {
	actions     [65]action
	stack       struct{ base, size uint32 }
	blocked     atomic.Uint64
	pending     atomic.Uint64
	interrupted []interruption
	arrivals    chan struct{} // tells receive that a signal was posted
	alarm       timer         // setitimer's
	timer       timer         // timer_create's
}

type action struct {
	handler uint32
	blocked signalSet
}

// interruption is where a handler returns to.
type interruption struct {
	registers
	blocked signalSet
	savedPC uint32 // the address of the program counter in the handler's context
	byFault bool
}

func (s *signals) post(signal syscall.Signal) {
	s.pending.Or(only(signal))
	select {
	case s.arrivals <- struct{}{}:
	default:
	}
}

// take removes the lowest of these signals that is pending, and returns it or 0.
func (s *signals) take(set signalSet) syscall.Signal {
	if set &= s.pending.Load(); set == 0 {
		return 0
	}
	s.pending.And(^(set & -set))
	return syscall.Signal(bits.TrailingZeros64(set) + 1)
}

func (m *machine) deliverPending() {
	for m.exit == nil {
		signal := m.take(^m.blocked.Load())
		if signal == 0 {
			return
		}
		if !m.ignores(signal) {
			m.deliver(signal, false, 0)
		}
	}
}

// A simulated process does not stop, so the signals of job control are ignored too.
func (s *signals) ignores(signal syscall.Signal) bool {
	harmless := signal >= unix.SIGCHLD && signal <= unix.SIGURG || signal == unix.SIGWINCH
	return s.actions[signal].handler == ignoreAction || s.actions[signal].handler == defaultAction && harmless
}

// interrupts reports whether a pending signal ends a blocked call.
func (s *signals) interrupts() bool {
	for signal := syscall.Signal(1); int(signal) < len(s.actions); signal++ {
		if s.ignores(signal) {
			s.take(only(signal) &^ s.blocked.Load())
		}
	}
	return s.pending.Load()&^s.blocked.Load() != 0
}

func (m *machine) fault(signal syscall.Signal, address uint32) {
	if slices.ContainsFunc(m.interrupted, func(i interruption) bool { return i.byFault }) {
		m.actions[signal].handler = defaultAction
	}
	m.deliver(signal, true, address)
}

// deliver calls the handler in standard mode, with the fields of siginfo and ucontext that the runtime reads.
func (m *machine) deliver(signal syscall.Signal, byFault bool, address uint32) {
	const infoSize, contextSize, contextPC = 128, 816, 160
	m.exit = &Exit{Signal: signal} // unless the handler starts
	if m.actions[signal].handler <= ignoreAction {
		return
	}
	top := m.x[sp]
	if m.confined || m.stack.size != 0 && top-m.stack.base >= m.stack.size {
		top = m.stack.base + m.stack.size
	}
	info := (top - infoSize - contextSize) &^ 15
	if !m.guarded(func() {
		m.memory.setWords(info, uint32(signal), 0, bit(byFault), address)
		m.memory.setWords(info+infoSize+contextPC, append([]uint32{m.pc}, m.x[1:32]...)...)
	}) {
		return
	}
	m.exit, m.interrupted = nil, append(m.interrupted, interruption{m.registers, m.blocked.Load(), info + infoSize + contextPC, byFault})
	m.blocked.Or(m.actions[signal].blocked)
	m.pc, m.x[ra], m.x[sp], m.activation = m.actions[signal].handler, handlerReturn, info, inactive
	m.confined = false
	copy(m.x[a0:], []uint32{uint32(signal), info, info + infoSize})
}

func (m *machine) resume() {
	last := m.interrupted[len(m.interrupted)-1]
	m.registers, m.interrupted = last.registers, m.interrupted[:len(m.interrupted)-1]
	m.blocked.Store(last.blocked)
	m.pc = m.memory.word(last.savedPC, 0)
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

// receive posts the signals from outside, and wakes the program for those and the timers', until stop is called.
// The caller is locked to its thread.
func (s *signals) receive(ctx context.Context, outside <-chan os.Signal) (stop func()) {
	s.arrivals = make(chan struct{}, 1)
	thread, done, cancelled := unix.Gettid(), make(chan struct{}), ctx.Done()
	go func() {
		var again <-chan time.Time
		for {
			select {
			case <-done:
				return
			case signal := <-outside:
				s.post(signal.(syscall.Signal))
			case <-cancelled:
				s.post(unix.SIGKILL)
				cancelled = nil
			case <-s.arrivals:
			case <-again:
			}
			if again = nil; s.pending.Load()&^s.blocked.Load() != 0 { // the thread may be just about to block, so once is not enough
				_ = unix.Tgkill(os.Getpid(), thread, wakingSignal())
				again = time.After(10 * time.Millisecond)
			}
		}
	}()
	return func() {
		s.alarm.set(0, 0, nil)
		s.timer.set(0, 0, nil)
		done <- struct{}{}
	}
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
