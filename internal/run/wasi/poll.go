package wasi

import (
	"context"
	"encoding/binary"
	"math"
	"time"

	"github.com/tetratelabs/wazero/api"
	"golang.org/x/sys/unix"
)

// WASI's clocks have Linux's numbers.
const (
	clockRealTime = unix.CLOCK_REALTIME
	clockProcess  = unix.CLOCK_PROCESS_CPUTIME_ID
	clockThread   = unix.CLOCK_THREAD_CPUTIME_ID
)

func readClock(clock int32) int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now)
	return now.Nano()
}

// now leaves the engine's compiler out of the process's CPU time.
func (p *process) now(clock uint32) int64 {
	switch clock {
	case clockRealTime:
		return time.Now().UnixNano()
	case clockProcess:
		return readClock(clockProcess) - p.cpuAtStart
	case clockThread:
		return readClock(clockThread)
	}
	return p.monotonicAtStart + int64(time.Since(p.started))
}

func (p *process) getTime(_ context.Context, m api.Module, args []uint64) errno {
	if clock := uint32(args[0]); clock > clockThread {
		return errInvalid
	} else if !m.Memory().WriteUint64Le(uint32(args[2]), uint64(p.now(clock))) {
		return errFault
	}
	return 0
}

type subscription struct {
	Tag                uint64
	Type               uint8
	_                  [7]byte
	Source, _          uint32 // a clock, or a descriptor
	Timeout, Precision uint64
	IsAbsolute, _      uint32
}

type event struct {
	Tag    uint64
	Error  uint16
	Type   uint8
	_      [5]byte
	Bytes  uint64
	HungUp uint64
}

const onClock, onRead = 0, 1

// poll waits for clocks and the standard streams. Other files are always ready.
func (p *process) poll(_ context.Context, m api.Module, args []uint64) errno {
	const maxSubscriptions = 4096
	count := uint32(args[2])
	if count == 0 || count > maxSubscriptions {
		return errInvalid
	}
	asked := make([]subscription, count)
	data, _ := m.Memory().Read(uint32(args[0]), uint32(binary.Size(asked)))
	if _, err := binary.Decode(data, binary.LittleEndian, asked); err != nil {
		return errFault
	}
	events := p.await(asked)
	data, _ = binary.Append(nil, binary.LittleEndian, events)
	if !m.Memory().Write(uint32(args[1]), data) || !m.Memory().WriteUint32Le(uint32(args[3]), uint32(len(events))) {
		return errFault
	}
	return 0
}

func (p *process) await(asked []subscription) (events []event) {
	start := time.Now()
	fds, waits := make([]unix.PollFd, len(asked)), make([]time.Duration, len(asked))
	soonest := time.Duration(math.MaxInt64)
	for i, s := range asked {
		fds[i].Fd = -1
		switch {
		case s.Type == onClock:
			if waits[i] = time.Duration(min(s.Timeout, math.MaxInt64)); s.IsAbsolute&1 != 0 {
				waits[i] -= time.Duration(p.now(s.Source))
			}
		case p.isStream(s.Source):
			fds[i], waits[i] = unix.PollFd{Fd: int32(s.Source), Events: unix.POLLOUT}, math.MaxInt64
			if s.Type == onRead {
				fds[i].Events = unix.POLLIN
			}
		}
		soonest = min(soonest, waits[i])
	}
	for len(events) == 0 {
		left := unix.NsecToTimespec(int64(min(max(soonest-time.Since(start), 0), time.Hour)))
		_, _ = unix.Ppoll(fds, &left, nil)
		for i, s := range asked {
			e := event{Tag: s.Tag, Type: s.Type}
			if fds[i].Revents&unix.POLLHUP != 0 {
				e.HungUp = 1
			}
			if fds[i].Revents&unix.POLLIN != 0 {
				bytes, _ := unix.IoctlGetUint32(int(fds[i].Fd), unix.TIOCINQ)
				e.Bytes = uint64(bytes)
			}
			if fds[i].Revents != 0 || time.Since(start) >= waits[i] {
				events = append(events, e)
			}
		}
	}
	return events
}
