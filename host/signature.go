package host

import "math/bits"

// A Signature is a function's type as the portable machine sees it: three bits for the result, then three for each parameter.
type Signature uint64

// A Kind is the type of one value of a [Signature]. Pointers, and integers of at most 32 bits, are I32.
type Kind uint8

// The kinds. A variadic function's last two parameters are VariadicMark, and I32 for its [Variadic] arguments.
const (
	None Kind = iota
	I32
	I64
	F32
	F64
	VariadicMark
)

// SignatureOf makes a signature. It has at most 20 parameters.
func SignatureOf(result Kind, parameters ...Kind) Signature {
	s := Signature(result)
	for i, p := range parameters {
		s |= Signature(p) << (3 * (i + 1))
	}
	return s
}

func (s Signature) parameters() int { return (bits.Len64(uint64(s>>3)) + 2) / 3 }

// serves applies the ABI's rule for indirect calls: a call may pass more arguments, and ignore the result.
func (s Signature) serves(call Signature) bool {
	own := Signature(1)<<(3*s.parameters()) - 1
	return call>>3&own == s>>3 && (call&7 == 0 || call&7 == s&7)
}
