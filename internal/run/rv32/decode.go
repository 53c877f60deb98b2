package rv32

// op is what an instruction does, whatever its qualifier.
type op uint8

const (
	illegal  op = iota
	constant    // lui and auipc
	jal
	jalr
	beq
	bne
	blt
	bge
	bltu
	bgeu
	lb
	lh
	lw
	lbu
	lhu
	sb
	sh
	sw
	add
	sub
	sll
	slt
	sltu
	xor
	srl
	sra
	or
	and
	mul
	mulh
	mulhsu
	mulhu
	div
	divu
	rem
	remu
	fence
	ecall
	ebreak
	csrrw
	csrrs
	csrrc
)

func (o op) isJump() bool   { return o == jal || o == jalr }
func (o op) isBranch() bool { return o >= beq && o <= bgeu }

// discard is a register that nothing reads. It takes the writes to x0, and those that are mimicked.
const discard = 32

// instruction is ready to execute. An operation's second operand is x[rs2] + imm, of which one is zero.
type instruction struct {
	op         op
	activating bool
	rs1, rs2   uint8
	rd         [2]uint8 // by mode
	csr        uint16
	imm        uint32 // where it was relative to the pc, that is added
}

// The operations of each major opcode, by funct3.
var (
	branches   = [8]op{0: beq, 1: bne, 4: blt, 5: bge, 6: bltu, 7: bgeu}
	loads      = [8]op{0: lb, 1: lh, 2: lw, 4: lbu, 5: lhu}
	stores     = [8]op{sb, sh, sw}
	csrOps     = [4]op{1: csrrw, 2: csrrs, 3: csrrc}
	arithmetic = map[uint32][8]op{ // by funct7
		0x00: {add, sll, slt, sltu, xor, srl, or, and},
		0x01: {mul, mulh, mulhsu, mulhu, div, divu, rem, remu},
		0x20: {0: sub, 5: sra},
	}
)

func decode(word, pc uint32) instruction {
	field := func(high, low int) uint32 { return word >> low & (1<<(high-low+1) - 1) }
	sign := uint32(int32(word) >> 31)
	rd, rs2, funct3, funct7 := uint8(field(11, 7)), uint8(field(24, 20)), field(14, 12), field(31, 25)
	in := instruction{rs1: uint8(field(19, 15)), imm: sign<<12 | field(31, 20)}
	switch field(6, 0) | standard {
	case 0x37:
		in.op, in.imm = constant, field(31, 12)<<12
	case 0x17:
		in.op, in.imm = constant, pc+field(31, 12)<<12
	case 0x6f:
		in.op, in.rs1, in.imm = jal, 0, pc+(sign<<20|field(19, 12)<<12|field(20, 20)<<11|field(30, 21)<<1)
	case 0x67:
		in.op = [8]op{jalr}[funct3]
	case 0x63:
		in.op, in.rs2, in.imm = branches[funct3], rs2, pc+(sign<<12|field(7, 7)<<11|field(30, 25)<<5|field(11, 8)<<1)
	case 0x03:
		in.op = loads[funct3]
	case 0x23:
		in.op, in.rs2, in.imm = stores[funct3], rs2, sign<<12|funct7<<5|field(11, 7)
	case 0x13:
		if in.op = arithmetic[0][funct3]; in.op == srl && funct7 == 0x20 {
			in.op = sra
		} else if (in.op == sll || in.op == srl) && funct7 != 0 {
			in.op = illegal
		}
	case 0x33:
		in.op, in.rs2, in.imm = arithmetic[funct7][funct3], rs2, 0
	case 0x0f:
		in.op = [8]op{fence}[funct3]
	case 0x73:
		in.op, in.csr, in.imm = csrOps[funct3&3], uint16(field(31, 20)), 0
		switch {
		case field(31, 7) == 0:
			in.op = ecall
		case field(31, 7) == 1<<13:
			in.op = ebreak
		case funct3 > 4:
			in.rs1, in.imm = 0, uint32(in.rs1)
		}
	}
	if rd == 0 || in.op >= sb && in.op <= sw || in.op == fence {
		rd = discard
	}
	in.qualify(word, rd)
	return in
}
