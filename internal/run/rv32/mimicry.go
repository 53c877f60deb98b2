package rv32

// A qualifier replaces bits 1:0 of an instruction.
const (
	ghost      = 0b00 // on a branch: constant-time, which changes nothing here
	mimic      = 0b01 // on a branch or a jump: activating
	persistent = 0b10
	standard   = 0b11 // on a jump: persistent

	qualifierBits = 0b11
)

// The processor's modes.
const (
	standardMode = iota
	mimicryMode
)

// qualify says in which modes the instruction writes rd. That is all that mimicry suppresses.
func (in *instruction) qualify(word uint32, rd uint8) {
	qualifier := word & qualifierBits
	in.activating = qualifier == mimic && (in.op.isJump() || in.op.isBranch())
	switch {
	case qualifier == persistent, qualifier == standard && in.op.isJump():
		in.rd = [2]uint8{rd, rd}
	case qualifier == standard, in.activating:
		in.rd = [2]uint8{standardMode: rd, mimicryMode: discard}
	case qualifier == ghost:
		in.rd = [2]uint8{standardMode: discard, mimicryMode: rd}
	default:
		in.rd = [2]uint8{discard, discard}
	}
}

// Unqualify returns the plain RV32IM instruction, and what its qualifier puts before the mnemonic, as in "a.".
// A word that is no instruction comes back as it is.
func Unqualify(word uint32) (plain uint32, prefix string) {
	in := decode(word, 0)
	switch qualifier := word & qualifierBits; {
	case word == 0 || in.op == illegal: // zeros are padding
		return word, ""
	case in.activating:
		prefix = "a."
	case qualifier == ghost && in.op.isBranch():
		prefix = "ct."
	default:
		prefix = [...]string{ghost: "g.", mimic: "m.", persistent: "p.", standard: ""}[qualifier]
	}
	return word | standard, prefix
}

// activation is the state in AMi's three CSRs. The processor is in mimicry mode while counter is not zero.
type activation struct {
	counter, entry, exit uint32
}

const noAddress = 0x7fffffff

var inactive = activation{0, noAddress, noAddress}

// reach counts the entries and exits that recursion passes, and gives the mode of the instruction at pc.
func (a *activation) reach(pc uint32) (mode uint8) {
	switch {
	case pc == a.exit && a.counter == 1:
		*a = inactive
		return standardMode
	case pc == a.exit:
		a.counter--
	case pc == a.entry:
		a.counter++
	}
	return mimicryMode
}

// begin enters mimicry mode until exit. A nested activation is ignored.
func (a *activation) begin(entry, exit uint32) {
	if a.counter == 0 {
		*a = activation{1, entry, exit}
	}
}

// csr returns the register with this number, or nil.
func (a *activation) csr(number uint16) *uint32 {
	switch number {
	case 0x7ff:
		return &a.counter
	case 0x7df:
		return &a.entry
	case 0x7ef:
		return &a.exit
	}
	return nil
}
