package shadow

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

// A record is the magic number, its kind, two numbers, and the sites of the calls that lead to it.
const (
	magic      = 0x9d_77_6f_64_61_68_73_f5
	headerSize = 20
	mostCalls  = 64
	recordSize = headerSize + 4*mostCalls
)

type recordKind uint32

const (
	leaked        recordKind = iota // a site, and the number of calls
	located                         // a variable, and its address
	remains                         // the address of a word, and its shadow
	scanned                         // the end of one scan
	exited                          // whether a secret was marked, and whether a chosen function was called
	startedThread                   //
	outOfMemory                     //
)

// Place is a part of memory.
type Place struct {
	Variable *ir.Global // or nil
	IsStack  bool       // if neither, it is the heap or a mapping
}

// Remnant is bytes that are secret, and lie together.
type Remnant struct {
	Place
	Address, Size uint32
}

// Findings is what one run has recorded.
type Findings struct {
	Leaks                []leak.Leak // the first at each instruction
	Remnants             []Remnant   // of the first scan that found any
	HasExited            bool
	HasMarked, HasCalled bool // known only if it has exited
}

// splitRecords finds the records among the program's own output.
func splitRecords(data []byte, atEOF bool) (advance int, record []byte, err error) {
	start := bytes.Index(data, binary.LittleEndian.AppendUint64(nil, magic))
	switch {
	case start >= 0 && start+recordSize <= len(data):
		return start + recordSize, data[start : start+recordSize], nil
	case atEOF:
		return len(data), nil, nil
	case start < 0:
		return max(len(data)-7, 0), nil, nil
	}
	return start, nil, nil
}

// Read takes the standard output of a run.
func (p *Program) Read(output io.Reader) (found Findings, err error) {
	addresses, isSettled := map[*ir.Global]uint32{}, false
	records := bufio.NewScanner(output)
	for records.Split(splitRecords); records.Scan(); {
		word := func(i int) uint32 { return binary.LittleEndian.Uint32(records.Bytes()[8+4*i:]) }
		switch kind, first, second := recordKind(word(0)), word(1), word(2); {
		case kind == leaked && uint64(first) < uint64(len(p.sites)) && p.sites[first].hazard != nil:
			var calls []site
			for i := range int(min(second, mostCalls)) {
				calls = append(calls, p.sites[word(3+i)%uint32(len(p.sites))])
			}
			found.Leaks = append(found.Leaks, leakAt(p.sites[first], calls))
		case kind == located && uint64(first) < uint64(len(p.variables)):
			addresses[p.variables[first]] = second
		case kind == remains && !isSettled:
			found.addRemnant(p.placeOf(first, addresses), first, second)
		case kind == scanned:
			isSettled = len(found.Remnants) > 0
		case kind == exited:
			found.HasExited, found.HasMarked, found.HasCalled = true, first != 0, second != 0 || len(p.Chosen) == 0
		case kind == startedThread:
			return found, errors.New("the program starts a thread, and secrets are followed in only one; run the code with secrets in a program without threads")
		case kind == outOfMemory:
			return found, errors.New("the program needs more memory than is left beside the shadow of it: 256 MiB for data and heap, and 240 MiB for mappings")
		}
	}
	return found, records.Err()
}

func leakAt(sink site, calls []site) leak.Leak {
	var in *leak.Call
	var at *ir.Value
	for _, s := range append(calls, sink) {
		in, at = &leak.Call{Function: s.function, At: at, Caller: in}, s.at
	}
	return leak.Leak{Hazard: sink.hazard, At: sink.at, In: in}
}

func (p *Program) placeOf(address uint32, addresses map[*ir.Global]uint32) Place {
	for _, g := range p.variables {
		if start := addresses[g]; address+4 > start && uint64(address) < uint64(start)+g.Type.Size() {
			return Place{Variable: g}
		}
	}
	return Place{IsStack: address >= stackStart}
}

func (f *Findings) addRemnant(in Place, word, shadow uint32) {
	for i := range uint32(4) {
		last := len(f.Remnants) - 1
		switch {
		case byte(shadow>>(8*i)) == 0:
		case last >= 0 && f.Remnants[last].Place == in && f.Remnants[last].Address+f.Remnants[last].Size == word+i:
			f.Remnants[last].Size++
		default:
			f.Remnants = append(f.Remnants, Remnant{in, word + i, 1})
		}
	}
}
