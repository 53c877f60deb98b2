// Package gdbremote is a client for as much of gdb's remote protocol as it takes to watch a program under qemu-user.
package gdbremote

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// ErrOutOfStep says that an answer did not fit its question. qemu-user lets the other threads run while one is
// stopped, and has a single connection for all of them.
var ErrOutOfStep = errors.New("two threads stopped at once, which qemu-user's debugger interface cannot serve")

// ErrGone says that the emulator has ended.
var ErrGone = errors.New("qemu has closed the connection")

// ErrUnmapped says that there is no memory at an address.
var ErrUnmapped = errors.New("which is not mapped")

// MaxTransfer is the most bytes that one Read or Write may take.
const MaxTransfer = 1024

const (
	trapSignal = 5
	patience   = time.Minute // for an answer that needs no instruction of the program
)

// Client is the debugger of one program, which starts out stopped. It keeps its first error, and then does nothing.
type Client struct {
	conn        net.Conn
	in          *bufio.Reader
	target      *isa.Target
	breakpoints map[uint64]bool
	stopped     *Stop
	err         error
}

// New takes over a connection to the emulator of an ISA.
func New(conn net.Conn, target *isa.Target) *Client {
	return &Client{conn: conn, in: bufio.NewReader(conn), target: target, breakpoints: map[uint64]bool{}}
}

// Stop is a thread at a breakpoint.
type Stop struct {
	Thread string
	PC, SP uint64

	target *isa.Target
	packet []byte
}

// Registers counts the general registers. They are numbered as in DWARF.
func (s *Stop) Registers() int { return s.target.Registers.PC }

func (s *Stop) bytesOf(register int) []byte {
	size := s.target.Bits / 8
	return s.packet[s.target.Registers.PlaceInPacket(register)*size:][:size]
}

// Register is the value of one of the Registers.
func (s *Stop) Register(n int) uint64 {
	return binary.LittleEndian.Uint64(append(slices.Clone(s.bytesOf(n)), 0, 0, 0, 0))
}

// Err is the first error. After it, nothing that the client has said since the last stop can be trusted.
func (c *Client) Err() error { return c.err }

func (c *Client) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func checksum(body string) string {
	var sum byte
	for _, b := range []byte(body) {
		sum += b
	}
	return hex.EncodeToString([]byte{sum})
}

// exchange sends a packet, and returns the answer. The deadline may be zero.
func (c *Client) exchange(body string, deadline time.Time) string {
	if c.err != nil {
		return ""
	}
	_ = c.conn.SetDeadline(deadline) // the read below fails too if one of these does
	_, _ = fmt.Fprintf(c.conn, "$%s#%s", body, checksum(body))
	packet, _ := c.in.ReadString('#')
	sum, err := c.in.Peek(2)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.fail(ErrOutOfStep)
		return ""
	} else if err != nil {
		c.fail(ErrGone)
		return ""
	}
	answer := strings.TrimSuffix(strings.TrimLeft(packet, "+$"), "#")
	if string(sum) != checksum(answer) {
		c.fail(ErrOutOfStep)
	}
	_, _ = c.in.Discard(len(sum))
	_, _ = c.conn.Write([]byte("+")) // a program that has ended does not wait for it
	return answer
}

// ask is for the packets that do not let the program run. Another thread may stop it or end it all the same.
func (c *Client) ask(format string, args ...any) string {
	answer := c.exchange(fmt.Sprintf(format, args...), time.Now().Add(patience))
	if strings.HasPrefix(answer, "T") {
		c.fail(ErrOutOfStep)
	} else if strings.HasPrefix(answer, "W") || strings.HasPrefix(answer, "X") {
		c.fail(ErrGone)
	}
	return answer
}

func (c *Client) order(format string, args ...any) {
	if answer := c.ask(format, args...); answer != "OK" {
		c.fail(fmt.Errorf("qemu answered %q to %q", answer, fmt.Sprintf(format, args...)))
	}
}

// Break sets a breakpoint, which changes no byte of the program.
func (c *Client) Break(address uint64) {
	if !c.breakpoints[address] {
		c.breakpoints[address] = true
		c.order("Z0,%x,1", address)
	}
}

// Continue runs to the next breakpoint, and passes the program its signals. It returns nil at the program's end, or on an error.
func (c *Client) Continue() *Stop {
	command := "c"
	if c.stopped != nil { // a step passes over the breakpoint
		command = "s"
	}
	for from := c.stopped; ; from = nil {
		answer := c.exchange(command, time.Time{})
		if c.stopped = nil; c.err != nil || strings.HasPrefix(answer, "W") || strings.HasPrefix(answer, "X") {
			return nil
		}
		stop, signal := c.readStop(answer)
		switch {
		case stop == nil || from != nil && stop.Thread != from.Thread:
			c.fail(ErrOutOfStep)
			return nil
		case signal == trapSignal && c.breakpoints[stop.PC]:
			c.stopped = stop
			return stop
		case signal == trapSignal && from != nil:
			command = "c"
		default:
			command = fmt.Sprintf("C%02x", signal)
		}
	}
}

// readStop takes an answer such as "T05thread:01;".
func (c *Client) readStop(answer string) (stop *Stop, signal uint64) {
	head, thread, _ := strings.Cut(answer, "thread:")
	signal, err := strconv.ParseUint(strings.TrimPrefix(head, "T"), 16, 8)
	if err != nil {
		return nil, 0
	}
	stop = &Stop{target: c.target}
	stop.Thread, _, _ = strings.Cut(thread, ";")
	if stop.packet, err = hex.DecodeString(c.ask("g")); err != nil || len(stop.packet) < (c.target.Registers.PC+1)*c.target.Bits/8 {
		return nil, 0
	}
	stop.PC, stop.SP = stop.Register(c.target.Registers.PC), stop.Register(c.target.Registers.SP)
	return stop, signal
}

// Read fills into from the program's memory.
func (c *Client) Read(address uint64, into []byte) error {
	answer := c.ask("m%x,%x", address, len(into))
	if len(answer) == len("E14") && answer[0] == 'E' {
		return ErrUnmapped
	}
	data, err := hex.DecodeString(answer)
	if err != nil || len(data) != len(into) {
		c.fail(ErrOutOfStep)
	}
	copy(into, data)
	return c.err
}

// Write changes the program's memory.
func (c *Client) Write(address uint64, data []byte) { c.order("M%x,%x:%x", address, len(data), data) }

// SetRegister changes one of the Registers of the stopped thread.
func (c *Client) SetRegister(n int, value uint64) {
	copy(c.stopped.bytesOf(n), binary.LittleEndian.AppendUint64(nil, value))
	c.order("G%x", c.stopped.packet)
}
