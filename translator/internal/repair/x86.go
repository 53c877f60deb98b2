package repair

import (
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// What the two x86 dialects share.

var (
	x86Quads = strings.Fields("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15")
	x86Longs = strings.Fields("eax ecx edx ebx esp ebp esi edi r8d r9d r10d r11d r12d r13d r14d r15d")
	x86Words = strings.Fields("ax cx dx bx sp bp si di r8w r9w r10w r11w r12w r13w r14w r15w")
	x86Bytes = strings.Fields("al cl dl bl spl bpl sil dil r8b r9b r10b r11b r12b r13b r14b r15b")

	x86Numbers = func() map[string]validate.Reg {
		numbers := map[string]validate.Reg{}
		for _, names := range [][]string{x86Quads, x86Longs, x86Words, x86Bytes, {"ah", "ch", "dh", "bh"}} {
			for i, name := range names {
				numbers[name] = validate.Reg(i)
			}
		}
		return numbers
	}()
)

func x86RegistersIn(text string) (registers uint32) {
	for _, part := range strings.Split(text, "%")[1:] {
		if end := strings.IndexAny(part, ",) {"); end >= 0 {
			part = part[:end]
		}
		if r, ok := x86Numbers[part]; ok {
			registers |= 1 << r
		}
	}
	return registers
}

// x86MemoryOperand returns where the memory operand stands in an instruction's text. It is the one that is neither a register
// nor an immediate. Decorations such as {1to4} are not part of it.
func x86MemoryOperand(text string) (start, end int, ok bool) {
	for start = strings.LastIndexByte(text, '\t') + 1; start > 0 && start < len(text); start = end + len(", ") {
		end = len(text)
		if next := strings.Index(text[start:], ", "); next >= 0 {
			end = start + next
		}
		if text[start] == '*' {
			start++
		}
		if c := text[start]; c != '%' && c != '$' && c != '{' {
			if decoration := strings.IndexAny(text[start:end], " {"); decoration >= 0 {
				end = start + decoration
			}
			return start, end, true
		}
	}
	return 0, 0, false
}

// x86Resolve turns an access of ThreadSymbol into one through a segment. Any other symbol is whole as it stands.
func x86Resolve(e *edit, threadSegment string) origin {
	if start, end, ok := x86MemoryOperand(e.text); ok && e.symbol == ThreadSymbol && e.firstAccess() >= 0 {
		_, offset := symbolIn(strings.TrimSuffix(e.text[start:end], "(%rip)"))
		e.text = fmt.Sprintf("%s%%%s:%d%s", e.text[:start], threadSegment, offset, e.text[end:])
	}
	return origin{kind: atSymbol, symbol: e.symbol, offset: e.offset}
}

// x86FlagsAreDead reports whether the flags are sure to be written before they are read, from this instruction on.
func x86FlagsAreDead(e *edit) bool {
	const farthest = 64
	for n, steps := e.number, 0; n < len(e.instructions) && steps < farthest; n, steps = n+1, steps+1 {
		in := &e.instructions[n]
		mnemonic, _, _ := strings.Cut(strings.TrimLeft(strings.TrimPrefix(in.source, "lock"), "\t"), "\t")
		switch stem := mnemonic[:len(mnemonic)-1]; {
		case strings.HasPrefix(mnemonic, "jmp"):
			next, ok := e.places[in.symbol]
			if !ok { // no flags pass to another function, or through a table
				return true
			}
			n = next - 1
		case mnemonic[0] == 'j', strings.HasPrefix(mnemonic, "set"), strings.HasPrefix(mnemonic, "cmov"),
			strings.HasPrefix(mnemonic, "adc"), stem == "adox", stem == "sbb", stem == "rcl", stem == "rcr":
			return false
		case stem == "add", stem == "sub", stem == "cmp", stem == "test", stem == "and", stem == "or", stem == "xor", stem == "neg",
			stem == "call", stem == "ret", mnemonic == "ud2", strings.Contains(mnemonic, "comis"):
			return true
		}
	}
	return false
}

// x86Mask needs the low byte of r, if the flags are live and the mask fits that.
func x86Mask(e *edit, r validate.Reg, mask int64) int64 {
	switch {
	case x86FlagsAreDead(e):
		e.insert("andl $%d, %%%s", mask, x86Longs[r])
		return mask
	case mask <= 0xff && (e.machine.WordSize == 8 || r < 4):
		e.insert("movzbl %%%s, %%%s", x86Bytes[r], x86Longs[r])
		return 0xff
	}
	e.insert("movzwl %%%s, %%%s", x86Words[r], x86Longs[r])
	return 0xffff
}
