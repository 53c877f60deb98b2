// Package trace is what an observer of a run sees: the address of each instruction, and of each access to memory.
// The simulator and a plugin for qemu-user both report it.
package trace

import (
	"bufio"
	"fmt"
	"io"
)

// Kind says what happened at an address. The plugin has the same numbers.
type Kind uint8

// An access follows the instruction that made it.
const (
	Instruction Kind = iota
	Load
	Store
	Thread // the program has started one, and only the first is followed
)

func (k Kind) String() string { return [...]string{"instruction", "load", "store", "thread"}[k] }

// Event is an address and its Kind.
type Event uint64

// At returns the event of this kind at an address.
func (k Kind) At(address uint64) Event { return Event(address<<2 | uint64(k)) }

// Kind says what happened.
func (e Event) Kind() Kind { return Kind(e & 3) }

// Address says where.
func (e Event) Address() uint64 { return uint64(e >> 2) }

// An Observer gets all events, some at a time, and may not keep the slice. Its error ends the run.
type Observer func([]Event) error

// Summary is the count and the hash of the instruction addresses and of the data addresses of one run.
type Summary struct {
	Instructions, Code, Accesses, Data uint64
}

// Observe adds events in the way of the plugin.
func (s *Summary) Observe(events []Event) error {
	const prime = 1099511628211
	sum := *s
	for _, e := range events {
		if e.Kind() == Instruction {
			sum.Instructions, sum.Code = sum.Instructions+1, (sum.Code^e.Address())*prime
		} else {
			sum.Accesses, sum.Data = sum.Accesses+1, (sum.Data^e.Address())*prime
		}
	}
	*s = sum
	return nil
}

// Printer writes a line for each event.
func Printer(w io.Writer) Observer {
	out := bufio.NewWriterSize(w, 1<<16)
	return func(events []Event) error {
		for _, e := range events {
			if e.Kind() == Instruction {
				_, _ = fmt.Fprintf(out, "%08x\n", e.Address())
			} else {
				_, _ = fmt.Fprintf(out, "  %v %08x\n", e.Kind(), e.Address())
			}
		}
		return out.Flush()
	}
}
