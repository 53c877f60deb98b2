package toolchain

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

func runtimeOf(t *testing.T, target *isa.Target) (*Toolchain, string) {
	t.Helper()
	tc, err := Find(Options{})
	if err != nil {
		t.Fatal(err)
	}
	object, err := tc.Runtime(t.Context(), target.Name)
	if err != nil {
		t.Fatal(err)
	}
	return tc, object
}

// signatures spells each match of a C name and parameter list as the name and an LLVM type.
func signatures(source []byte, pattern string) (all []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
		var types []string
		for parameter := range strings.SplitSeq(string(match[2]), ",") {
			switch {
			case strings.Contains(parameter, "*") || strings.Contains(parameter, "address "):
				types = append(types, "ptr")
			case strings.Contains(parameter, "long long") || strings.Contains(parameter, "int64_t"):
				types = append(types, "i64")
			case parameter != "void":
				types = append(types, "i32")
			}
		}
		all = append(all, fmt.Sprintf("__pnacl_%s i32 (%s)", match[1], strings.Join(types, ", ")))
	}
	return all
}

func TestServicesAgreeInGoHeaderAndRuntime(t *testing.T) {
	var want []string
	for _, service := range abi.Services {
		want = append(want, fmt.Sprint(service.Name, " ", service.Type))
	}
	var sources []byte
	files, _ := filepath.Glob("runtime/[cp]*/*.c") // core and process
	for _, file := range append(files, "runtime/services.h") {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, data...)
	}
	if diff := cmp.Diff(want, signatures(sources, `(?m)^  X\((\w+), \((.*)\)\)`)); diff != "" {
		t.Errorf("services.h differs from abi.Services:\n%s", diff)
	}
	defined := signatures(sources, `(?m)^static int service_(\w+)\(([^)]*)\)`)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(defined))); diff != "" {
		t.Errorf("the runtime's definitions differ from abi.Services:\n%s", diff)
	}
}

func TestRuntimeIsTheSameInAnyCache(t *testing.T) {
	testenv.Long(t)
	var objects [2][]byte
	for i := range objects {
		t.Setenv("PNACL_CACHE", t.TempDir())
		_, path := runtimeOf(t, isa.All[0])
		var err error
		if objects[i], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(objects[0], objects[1]) {
		t.Error("two builds of the runtime differ")
	}
}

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

func TestRuntimeHelpersAreExact(t *testing.T) {
	testenv.Long(t)
	pairs := awkwardOperands(50000)
	input, _ := binary.Append(nil, binary.LittleEndian, pairs)
	for _, target := range slices.Concat(isa.All, isa.OnRequest) {
		if target.Bits != 32 {
			continue
		}
		t.Run(target.Name, func(t *testing.T) {
			tc, runtime := runtimeOf(t, target)
			dir := t.TempDir()
			object, program := filepath.Join(dir, "helpers.o"), filepath.Join(dir, "helpers")
			for _, command := range []llvm.Command{
				{Tool: "clang", Args: append(target.ClangFlags(), "-Oz", "-ffreestanding", "-nostdlibinc", "-c", "testdata/helpers.c", "-o", object)},
				{Tool: "ld.lld", Args: slices.Concat(target.LinkFlags, []string{"-static", object, runtime, "-o", program})},
			} {
				if err := llvm.At(tc.LLVM).Run(t.Context(), command); err != nil {
					t.Fatal(err)
				}
			}
			run := exec.Command(testenv.Tool(t, target.Qemu), program)
			run.Stdin = bytes.NewReader(input)
			output, err := run.Output()
			if err != nil {
				t.Fatal(err)
			}
			for _, pair := range pairs {
				want := helperResults(pair[0], pair[1])
				got := make([]uint64, len(want))
				used, err := binary.Decode(output, binary.LittleEndian, got)
				if err != nil || !slices.Equal(got, want) {
					t.Fatalf("operands %#x: %v\n got %#x\nwant %#x", pair, err, got, want)
				}
				output = output[used:]
			}
		})
	}
}
