package validate

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The decoders are compared with llvm-objdump on random encodings. The registers get random values. The decoder's
// operations are carried out on them, and so is objdump's text, by a function that knows nothing of the decoder. Both must
// write the same registers, touch the same bytes and go to the same place, which they do only if every operand agrees.

var (
	encodings = flag.Int("encodings", 20_000, "how many accepted encodings of each ISA to compare with llvm-objdump")
	seed      = flag.Uint64("seed", 1, "of the random tests")
)

// A disassembler is an ISA's part of the comparison.
type disassembler struct {
	isa      string
	flags    []string // for llvm-objdump, such as --mattr
	prefixes []string // what objdump prints on a line of its own, though it belongs to the next

	// shape may change 16 random bytes, so that rare instructions come up too.
	shape func(r *rand.Rand, code []byte)
	// read tells e what an instruction does. Its text has single spaces, and no <symbol>. It may panic on what it does not know.
	read func(e *effects, text string)
}

// effects are what one instruction does. A call's return address is not among them.
type effects struct {
	// before has the registers' values, also for Zero, SandboxBase and ThreadPointer. The image lies at 0.
	before   [ThreadPointer + 1]uint64
	pc, next uint64
	code     []byte

	conditional bool // the decoder must use Maybe
	halts       bool
	vague       bool // the decoder need not know the addresses, so the core would refuse the access

	wordMask        uint64
	written         uint32
	after           [T0]partial
	touched, stored []span
	jumps, calls    []uint64
}

// A partial is a number of which only some bits are known.
type partial struct{ bits, known uint64 }

func whole(n uint64) partial { return partial{n, ^uint64(0)} }

type span struct {
	at, size uint64
	value    partial
}

// write says that a register changes. What the decoder says of its value is not checked.
func (e *effects) write(r Reg) { e.setBits(r, 0, 0) }

// set gives a register's new value. Whatever the decoder says of it must agree.
func (e *effects) set(r Reg, value uint64) { e.setBits(r, value, ^uint64(0)) }

// setBits is set for the bits of a mask.
func (e *effects) setBits(r Reg, value, mask uint64) {
	if r < T0 {
		e.written, e.after[r] = e.written|1<<r, partial{value, mask}
	}
}

// load returns what memory holds, without a sign. Neighboring accesses count as one, and a store counts as a load too.
func (e *effects) load(at uint64, size int) uint64 {
	at &= e.wordMask
	e.touched = append(e.touched, span{at: at, size: uint64(size)})
	return (at + 1) * 0x9e3779b97f4a7c15 >> (64 - 8*min(size, 8))
}

func (e *effects) store(at uint64, size int) { e.storeBits(partial{}, at, size) }

// storeValue is store for a general register, which the decoder may name.
func (e *effects) storeValue(value, at uint64, size int) { e.storeBits(whole(value), at, size) }

func (e *effects) storeBits(value partial, at uint64, size int) {
	e.load(at, size)
	e.stored = append(e.stored, span{at & e.wordMask, uint64(size), value})
}

func (e *effects) jump(to uint64) { e.jumps = append(e.jumps, to&e.wordMask) }
func (e *effects) call(to uint64) { e.calls = append(e.calls, to&e.wordMask) }

// extendSign extends the low bits of n.
func extendSign(n uint64, bits int) uint64 { return uint64(int64(n<<(64-bits)) >> (64 - bits)) }

// parseNumber reads a decimal or hexadecimal number, after any # or $.
func parseNumber(text string) uint64 {
	digits, negative := strings.CutPrefix(strings.TrimLeft(text, "#$"), "-")
	n, err := strconv.ParseUint(digits, 0, 64)
	if err != nil {
		panic(err)
	}
	if negative {
		return -n
	}
	return n
}

// carryOut is the meaning of the decoder's operations.
func (e *effects) carryOut(ops []Op) {
	var values [ThreadPointer + 1]partial
	for r, n := range e.before {
		values[r] = whole(n)
	}
	values[T0], values[T1], values[Unknown] = partial{}, partial{}, partial{}
	add := func(a, b partial) partial {
		switch {
		case b == whole(0):
			return a
		case a == whole(0):
			return b
		case a.known&b.known&e.wordMask == e.wordMask:
			return whole(a.bits + b.bits)
		}
		return partial{}
	}
	for _, op := range ops {
		a, b := values[op.A], values[op.B]
		x := add(partial{b.bits << op.Shift, ^(^b.known << op.Shift)}, whole(uint64(op.Imm)))
		result, size := add(a, x), int(op.Size)
		e.vague = e.vague || op.Kind >= Load && op.Kind <= Call && result.known&e.wordMask != e.wordMask
		switch op.Kind {
		case And:
			result = partial{a.bits & x.bits, a.known&x.known | a.known&^a.bits | x.known&^x.bits}
		case Or:
			result = partial{a.bits | x.bits, a.known&x.known | a.known&a.bits | x.known&x.bits}
		case ShiftRight:
			result = partial{a.bits & e.wordMask >> op.Shift, ^(^a.known & e.wordMask >> op.Shift)}
		case SignExtend:
			result = partial{extendSign(a.bits, 32), extendSign(a.known, 32)}
		case Load:
			result = whole(e.load(result.bits, size))
		case LoadSigned:
			result = whole(extendSign(e.load(result.bits, size), 8*min(size, 8)))
		case Store:
			e.storeBits(values[op.Dst], result.bits, size)
		case Jump:
			e.jump(result.bits)
		case Call:
			e.call(result.bits)
		case Halt:
			e.halts = true
		case Maybe:
			e.conditional = true
		}
		if op.Kind < Store && op.Dst < Unknown {
			values[op.Dst] = result
			e.setBits(op.Dst, result.bits, result.known)
		}
	}
}

// merged is the bytes of some accesses, as the starts and ends of their runs.
func merged(spans []span) (bounds []uint64) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.at, b.at) })
	for _, s := range spans {
		if last := len(bounds) - 1; last > 0 && s.at <= bounds[last] {
			bounds[last] = max(bounds[last], s.at+s.size)
		} else {
			bounds = append(bounds, s.at, s.at+s.size)
		}
	}
	return bounds
}

// difference says how the decoder's effects differ from objdump's, if they do.
func (e *effects) difference(want *effects) string {
	differ := func(what string, got, want any) string { return fmt.Sprintf("%s: %#x, want %#x", what, got, want) }
	clash := func(a, b partial) bool { return (a.bits^b.bits)&a.known&b.known&e.wordMask != 0 }
	switch {
	case e.conditional != want.conditional || e.halts != want.halts:
		return fmt.Sprintf("conditional %t and halts %t, want %t and %t", e.conditional, e.halts, want.conditional, want.halts)
	case e.written != want.written:
		return differ("the set of written registers", e.written, want.written)
	case len(e.jumps) != len(want.jumps) || len(e.calls) != len(want.calls):
		return differ("jumps and calls", [][]uint64{e.jumps, e.calls}, [][]uint64{want.jumps, want.calls})
	case e.vague && want.vague:
		return ""
	case e.vague:
		return "an address is unknown"
	case !slices.Equal(e.jumps, want.jumps) || !slices.Equal(e.calls, want.calls):
		return differ("the target", slices.Concat(e.jumps, e.calls), slices.Concat(want.jumps, want.calls))
	case !slices.Equal(merged(e.touched), merged(want.touched)):
		return differ("the accessed bytes", merged(e.touched), merged(want.touched))
	case !slices.Equal(merged(e.stored), merged(want.stored)):
		return differ("the stored bytes", merged(e.stored), merged(want.stored))
	}
	for r := range e.after {
		if clash(e.after[r], want.after[r]) {
			return differ(fmt.Sprint("the value of register ", r), e.after[r].bits, want.after[r].bits)
		}
	}
	for _, a := range e.stored {
		for _, b := range want.stored {
			if a.at == b.at && a.size == b.size && clash(a.value, b.value) {
				return differ("the stored value", a.value.bits, b.value.bits)
			}
		}
	}
	return ""
}

var objectFormats = map[string]string{
	"x86-32": "elf32-i386", "x86-64": "elf64-x86-64", "arm": "elf32-littlearm",
	"aarch64": "elf64-littleaarch64", "riscv64": "elf64-littleriscv",
}

// compareWithObjdump reports the first difference for each mnemonic. With -v it lists the mnemonics that it saw.
func compareWithObjdump(t *testing.T, peer disassembler) {
	const batch, mostErrors = 200_000, 40
	r, decoder, dir := rand.New(rand.NewPCG(*seed, 0)), &Decoder{ISA: ISAs[peer.isa]}, t.TempDir()
	seen, failed := map[string]bool{}, map[string]bool{}
	for done := 0; done < *encodings && !t.Failed(); done += batch {
		code, ends := peer.accepted(t, r, min(batch, *encodings-done))
		lines, start := peer.disassemble(t, dir, code), 0
		for _, end := range ends {
			for len(lines) > 1 && lines[0].at < start {
				lines = lines[1:]
			}
			if lines[0].at == start { // or else objdump is out of step, after a length that has been reported
				text := lines[0].text
				mnemonic, _, _ := strings.Cut(text, " ")
				if !seen[mnemonic] {
					seen[strings.Clone(mnemonic)] = true
				}
				fault := fmt.Sprintf("objdump reads %d bytes", lines[1].at-start)
				if lines[1].at == end {
					fault = peer.compare(r, decoder, code[start:end], start, text)
				}
				if fault != "" && !failed[mnemonic] && len(failed) < mostErrors {
					failed[mnemonic] = true
					t.Errorf("% x, %s: %s", code[start:end], text, fault)
				}
			}
			start = end
		}
	}
	t.Logf("%d mnemonics: %s", len(seen), slices.Sorted(maps.Keys(seen)))
}

// accepted returns so many random instructions that the decoder accepts, and where each ends.
func (peer *disassembler) accepted(t *testing.T, r *rand.Rand, count int) (code []byte, ends []int) {
	decoder, random := &Decoder{ISA: ISAs[peer.isa]}, make([]byte, 16)
	for tries := 0; len(ends) < count; tries++ {
		if tries > 1000*count {
			t.Fatal("the decoder accepts next to nothing")
		}
		low, high := r.Uint64(), r.Uint64()
		for i := range 8 {
			random[i], random[8+i] = byte(low>>(8*i)), byte(high>>(8*i))
		}
		if peer.shape != nil {
			peer.shape(r, random)
		}
		decoder.Ops = decoder.Ops[:0]
		if length := decoder.Decode(random, 0); length != 0 {
			if decoder.Decode(random[:length-1], 0) != 0 {
				t.Fatalf("% x is accepted without its last byte", random[:length])
			}
			code = append(code, random[:length]...)
			ends = append(ends, len(code))
		}
	}
	return code, ends
}

type line struct {
	at   int
	text string
}

// disassemble returns objdump's instructions, and then an empty one at the end.
func (peer *disassembler) disassemble(t *testing.T, dir string, code []byte) (lines []line) {
	writeFile(t, dir, "code", code)
	runTool(t, dir, "llvm-objcopy", "-I", "binary", "-O", objectFormats[peer.isa], "--strip-all", "--rename-section=.data=.text,code", "code", "code.o")
	out := runTool(t, dir, "llvm-objdump", append([]string{"-d", "-z", "--no-show-raw-insn", "--triple=" + triples[peer.isa], "code.o"}, peer.flags...)...)
	joins := false
	for text := range strings.Lines(string(out)) {
		place, text, _ := strings.Cut(text, ":")
		at, err := strconv.ParseUint(strings.TrimSpace(place), 16, 31)
		if err != nil {
			continue
		}
		text, _, _ = strings.Cut(text, " <.text")
		words := strings.Fields(text)
		if text = strings.Join(words, " "); joins {
			lines[len(lines)-1].text += " " + text
		} else {
			lines = append(lines, line{int(at), text})
		}
		joins = len(words) > 0 && slices.Contains(peer.prefixes, words[len(words)-1])
	}
	return append(lines, line{at: len(code)})
}

func (peer *disassembler) compare(r *rand.Rand, d *Decoder, code []byte, at int, text string) (fault string) {
	if strings.Contains(text, "<unknown>") {
		return "objdump does not know it"
	}
	got := effects{pc: uint64(at), next: uint64(at + len(code)), code: code, wordMask: ^uint64(0) >> (64 - 8*d.ISA.WordSize)}
	for i := range got.before {
		got.before[i] = r.Uint64() & got.wordMask
	}
	got.before[Zero], got.before[ImageBase] = 0, 0
	want := got
	if d.Ops = d.Ops[:0]; d.Decode(code, int64(at)) != len(code) {
		return "its length depends on what follows it"
	}
	got.carryOut(d.Ops)
	defer func() {
		if cause := recover(); cause != nil {
			fault = fmt.Sprint("the text cannot be read: ", cause)
		}
	}()
	peer.read(&want, text)
	return got.difference(&want)
}
