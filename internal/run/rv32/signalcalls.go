package rv32

// The system calls for signals and timers.

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func (m *machine) isSignal(number uint32) bool { return number > 0 && number < uint32(len(m.actions)) }

func (m *machine) wide(address, index uint32) uint64 {
	return uint64(m.memory.word(address, index)) | uint64(m.memory.word(address, index+1))<<32
}

func (m *machine) sigaction(a arguments) (uint32, error) {
	signal := syscall.Signal(a[0])
	if !m.isSignal(a[0]) || signal == unix.SIGKILL && a[1] != 0 {
		return 0, unix.EINVAL
	}
	if a[2] != 0 {
		m.memory.setWords(a[2], m.actions[signal].handler)
	}
	if a[1] != 0 {
		m.actions[signal] = action{m.memory.word(a[1], 0), m.wide(a[1], 2) &^ only(unix.SIGKILL)}
		if m.ignores(signal) {
			m.take(only(signal))
		}
	}
	return 0, nil
}

// sigprocmask only sets the mask, as the runtime does.
func (m *machine) sigprocmask(a arguments) (uint32, error) {
	m.blocked.Store(m.wide(a[1], 0) &^ only(unix.SIGKILL))
	return 0, nil
}

func (m *machine) sigpending(a arguments) (uint32, error) {
	pending := m.pending.Load() & m.blocked.Load()
	m.memory.setWords(a[0], uint32(pending), uint32(pending>>32))
	return 0, nil
}

func (m *machine) sigtimedwait(a arguments) (uint32, error) {
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		if signal := m.take(m.wide(a[0], 0)); signal != 0 {
			return uint32(signal), nil
		}
		if m.interrupts() {
			return 0, unix.EINTR
		}
		if a[2] != 0 && time.Since(start) >= m.timespec(a[2], 0) {
			return 0, unix.EAGAIN
		}
	}
}

func (m *machine) sigaltstack(a arguments) (uint32, error) {
	m.stack.base, m.stack.size = m.memory.word(a[0], 0), m.memory.word(a[0], 2)
	return 0, nil
}

// kill reaches only the program itself.
func (m *machine) kill(a arguments) (uint32, error) {
	if int(a[0]) != os.Getpid() || !m.isSignal(a[1]) {
		return 0, unix.EPERM
	}
	m.post(syscall.Signal(a[1]))
	return 0, nil
}

// A timer posts a signal after a delay, and then at an interval.
type timer struct {
	signal   syscall.Signal
	first    time.Time // zero while it is off
	interval time.Duration
	stop     chan struct{}
}

func (t *timer) set(delay, interval time.Duration, s *signals) {
	if t.stop != nil {
		t.stop <- struct{}{}
	}
	if *t = (timer{signal: t.signal}); delay == 0 {
		return
	}
	t.first, t.interval, t.stop = time.Now().Add(delay), interval, make(chan struct{})
	go func(t timer) {
		for next := time.After(delay); ; {
			select {
			case <-t.stop:
				return
			case <-next:
				if s.post(t.signal); interval != 0 {
					next = time.After(t.left())
				}
			}
		}
	}(*t)
}

func (t *timer) left() time.Duration {
	left := time.Until(t.first)
	if left > 0 || t.interval == 0 {
		return max(left, 0)
	}
	return t.interval + left%t.interval
}

// Only the timer of real time is simulated.
func (m *machine) getitimer(a arguments) (uint32, error) {
	if a[0] != unix.ITIMER_REAL {
		return 0, unix.EINVAL
	}
	interval, left := m.alarm.interval.Microseconds(), m.alarm.left().Microseconds()
	m.memory.setWords(a[1], uint32(interval/1e6), uint32(interval%1e6), uint32(left/1e6), uint32(left%1e6))
	return 0, nil
}

func (m *machine) setitimer(a arguments) (uint32, error) {
	timeval := func(n uint32) time.Duration {
		return time.Duration(m.memory.word(a[1], 2*n))*time.Second + time.Duration(m.memory.word(a[1], 2*n+1))*time.Microsecond
	}
	if _, err := m.getitimer(arguments{a[0], a[2]}); err != nil {
		return 0, err
	}
	m.alarm.signal = unix.SIGALRM
	m.alarm.set(timeval(1), timeval(0), &m.signals)
	return 0, nil
}

// timerCreate has one timer to give, which the runtime takes for the time limit.
func (m *machine) timerCreate(a arguments) (uint32, error) {
	signal := m.memory.word(a[1], 1)
	if !m.isSignal(signal) {
		return 0, unix.EINVAL
	}
	m.timer.signal = syscall.Signal(signal)
	m.memory.setWords(a[2], 0)
	return 0, nil
}

func (m *machine) timerSettime(a arguments) (uint32, error) {
	m.timer.set(m.timespec(a[2], 1), m.timespec(a[2], 0), &m.signals)
	return 0, nil
}

// timespec reads the nth of an array of times.
func (m *machine) timespec(address, n uint32) time.Duration {
	return time.Duration(min(m.wide(address, 4*n), 1<<32))*time.Second + time.Duration(m.wide(address, 4*n+2))
}
