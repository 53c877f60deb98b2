package differential

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// helperResults is what testdata/helpers.c must compute.
func helperResults(a, b uint64) []uint64 {
	sa, sb := int64(a), int64(b)
	double, single := math.Float64frombits(a), float64(math.Float32frombits(uint32(a)))
	return []uint64{
		a / b, a % b, uint64(sa / sb), uint64(sa % sb), a << (b % 64), a >> (b % 64), uint64(sa >> (b % 64)),
		math.Float64bits(float64(a)), math.Float64bits(float64(sa)),
		uint64(math.Float32bits(float32(a))), uint64(math.Float32bits(float32(sa))),
		saturateUnsigned(double), saturateSigned(double), saturateUnsigned(single), saturateSigned(single),
	}
}

func saturateUnsigned(x float64) uint64 {
	if math.IsNaN(x) {
		return 0
	}
	n, _ := big.NewFloat(x).Uint64()
	return n
}

func saturateSigned(x float64) uint64 {
	if math.IsNaN(x) {
		return 0
	}
	n, _ := big.NewFloat(x).Int64()
	return uint64(n)
}

// awkwardOperands has runs of ones and zeros, which find ties in rounding and carries in division.
func awkwardOperands(count int) (pairs [][2]uint64) {
	random := rand.New(rand.NewPCG(1, 2))
	operand := func() (x uint64) {
		for range random.IntN(5) {
			x ^= math.MaxUint64 >> random.IntN(64)
		}
		if random.IntN(3) == 0 {
			x ^= random.Uint64() >> random.IntN(64)
		}
		if random.IntN(4) == 0 { // a double near the range of the integers
			x = x&^(0x7ff<<52) | (1020+random.Uint64N(70))<<52
		}
		return x
	}
	for len(pairs) < count {
		if a, b := operand(), operand(); b != 0 && (a != 1<<63 || b != math.MaxUint64) {
			pairs = append(pairs, [2]uint64{a, b})
		}
	}
	return pairs
}

func TestHelpersAreExact(t *testing.T) {
	testenv.Long(t)
	pairs := awkwardOperands(30000)
	input, _ := binary.Append(nil, binary.LittleEndian, pairs)
	driver, pexe := testenv.Driver(t), filepath.Join(t.TempDir(), "helpers.pexe")
	output(t, ".", driver, "cc", "-Oz", "-Wall", "-Wextra", "-Werror", "testdata/helpers.c", "-o", pexe) // for size, llc calls the shifts too
	for _, target := range slices.Concat(isa.All, isa.OnRequest) {
		if target.Bits != 32 {
			continue
		}
		t.Run(target.Name, func(t *testing.T) {
			run := exec.Command(driver, "run", "--arch", target.Name, pexe)
			run.Stdin = bytes.NewReader(input)
			results, err := run.Output()
			if err != nil {
				t.Fatal(err)
			}
			for _, pair := range pairs {
				want := helperResults(pair[0], pair[1])
				got := make([]uint64, len(want))
				used, err := binary.Decode(results, binary.LittleEndian, got)
				if err != nil || !slices.Equal(got, want) {
					t.Fatalf("operands %#x: %v\n got %#x\nwant %#x", pair, err, got, want)
				}
				results = results[used:]
			}
		})
	}
}
