package secrets

import (
	"crypto/aes"
	"encoding/hex"
	"math/big"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// A leakyLibrary is one from Debian, with a caller in testdata/real that marks the key.
type leakyLibrary struct {
	name, archive, caller string
	arguments             string // flags, and patterns of sources; @ is the library's folder
	answer                func(input []byte) []byte
	isQuick               bool
}

func encrypted(input []byte) []byte {
	cipher, _ := aes.NewCipher(input[:16])
	block := make([]byte, 16)
	cipher.Encrypt(block, input[16:32])
	return block
}

func number(littleEndian []byte) *big.Int {
	bytes := slices.Clone(littleEndian)
	slices.Reverse(bytes)
	return new(big.Int).SetBytes(bytes)
}

func digits(n *big.Int, size int) []byte {
	bytes := n.FillBytes(make([]byte, size))
	slices.Reverse(bytes)
	return bytes
}

func belowPower(exponent uint, by int64) *big.Int {
	return new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), exponent), big.NewInt(by))
}

func powerOfTwo(exponentSize int, modulus *big.Int, size int) func([]byte) []byte {
	return func(input []byte) []byte {
		return digits(new(big.Int).Exp(big.NewInt(2), number(input[:exponentSize]), modulus), size)
	}
}

func divided(size int, by *big.Int) func([]byte) []byte {
	return func(input []byte) []byte {
		quotient, rest := new(big.Int).QuoRem(number(input[:size]), by, new(big.Int))
		return append(digits(quotient, size/2+4), digits(rest, size/2)...)
	}
}

const (
	mbedAES = "-I@/include @/library/aes.c @/library/platform_util.c"
	tfm     = `-DTFM_NO_ASM -DTFM_TIMING_RESISTANT -DFP_MAX_SIZE=512 -I@/src/headers @/src/addsub/*.c @/src/bit/*.c @/src/divide/*.c @/src/exptmod/*.c
		@/src/misc/fp_set.c @/src/mont/*.c @/src/mul/*.c @/src/numtheory/fp_invmod.c @/src/sqr/fp_sqr.c @/src/sqr/fp_sqr_comba_[gs]*.c`
)

var leakyLibraries = []leakyLibrary{
	{"bearssl-big", "bearssl", "bearssl.c", "-DAES=big -I@/inc -I@/src @/src/symcipher/aes_common.c @/src/symcipher/aes_big_*enc.c", encrypted, true},
	{"bearssl-small", "bearssl", "bearssl.c", "-DAES=small -I@/inc -I@/src @/src/symcipher/aes_common.c @/src/symcipher/aes_small_*enc.c", encrypted, false},
	{"mbedtls-rom", "mbedtls", "mbedtls.c", "-DMBEDTLS_AES_ROM_TABLES " + mbedAES, encrypted, false},
	{"mbedtls-ram", "mbedtls", "mbedtls.c", mbedAES, encrypted, false},
	{"cmph-power", "cmph", "cmph.c", "-I@/src", powerOfTwo(8, belowPower(32, 5), 8), false},
	{"mini-gmp-division", "nettle", "minigmp.c", "-I@", divided(64, belowPower(255, 19)), false},
	{"tomsfastmath-division", "tomsfastmath", "tfm.c", "-DDIVIDE " + tfm, divided(32, belowPower(127, 1)), false},
	{"tomsfastmath-power", "tomsfastmath", "tfm.c", tfm, powerOfTwo(4, belowPower(127, 1), 16), false},
}

func (l leakyLibrary) flags(t *testing.T) []string {
	dir, flags := testenv.Source(t, l.archive), []string{"-O2", "-w"}
	for word := range strings.FieldsSeq(l.arguments) {
		words := []string{strings.ReplaceAll(word, "@", dir)}
		if word[0] == '@' {
			words, _ = filepath.Glob(words[0])
		}
		flags = append(flags, words...)
	}
	return flags
}

// Go's own AES and big numbers give the answers.
func TestRepairedLibraries(t *testing.T) {
	testenv.Long(t)
	published, _ := hex.DecodeString("000102030405060708090a0b0c0d0e0f00112233445566778899aabbccddeeff") // FIPS 197, C.1
	rare := new(big.Int).Lsh(belowPower(255, 19), 256)                                                   // for a division, which must correct its guesses just below this
	inputs := [][]byte{append(published, make([]byte, 32)...), digits(rare.Sub(rare, big.NewInt(1)), 64)}
	for n := range share(1, *keys) {
		inputs = append(inputs, input(n))
	}
	tracer := testenv.NewTracer(t)
	for _, l := range leakyLibraries {
		if !l.isQuick && !*everything {
			continue
		}
		t.Run(l.name, func(t *testing.T) {
			caller, flags := filepath.Join("testdata", "real", l.caller), l.flags(t)
			if *everything { // or one trace would mean nothing
				leaky := translate(t, pexe(t, caller, append(slices.Clip(flags), "-DUNPROTECTED")...), "x86-64")
				first, _ := tracer.Run(t, "qemu-x86_64", inputs[1], leaky)
				if !slices.ContainsFunc(inputs[2:], func(input []byte) bool {
					trace, _ := tracer.Run(t, "qemu-x86_64", input, leaky)
					return trace != first
				}) {
					t.Error("it has one trace even without protection")
				}
			}
			repaired := pexe(t, caller, append(flags, "-fsecret=linearize")...)
			for _, target := range targets(t) {
				nexe := translate(t, repaired, target.Name)
				var first testenv.Trace
				for n, input := range inputs {
					trace, got := tracer.RunOn(t, target, input, nexe)
					if n == 0 {
						first = trace
					}
					if want := l.answer(input); got != string(want) || trace != first {
						t.Fatalf("%s, input %d: got %x with the trace %+v, want %x with %+v", target.Name, n, got, trace, want, first)
					}
				}
				t.Logf("%s: %d instructions", target.Name, first.Instructions)
			}
		})
	}
}
