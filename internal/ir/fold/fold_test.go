package fold_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/fold"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

// randomOperation is a function that returns one operation on constants, which are often at the edge of their range.
func randomOperation(random *rand.Rand, name int) string {
	pick := func(words string) string {
		list := strings.Fields(words)
		return list[random.IntN(len(list))]
	}
	bits := []int{1, 5, 8, 16, 32, 33, 63}[random.IntN(7)]
	if random.IntN(4) == 0 {
		bits = 64
	}
	number := func() int64 {
		lowest := int64(-1) << (bits - 1)
		n := []int64{0, 1, -1, lowest, ^lowest, int64(bits), int64(bits - 1), random.Int64(), random.Int64N(9)}[random.IntN(9)]
		return ir.Const(ir.Int(bits), n).Signed()
	}
	result, operation := bits, fmt.Sprintf("%s i%d %d, %d", pick("add sub mul udiv sdiv urem srem shl lshr ashr and or xor"), bits, number(), number())
	switch kind := random.IntN(8); {
	case kind < 2:
		result, operation = 1, fmt.Sprintf("icmp %s i%d %d, %d", pick("eq ne ugt uge ult ule sgt sge slt sle"), bits, number(), number())
	case kind == 2 && bits < 64:
		result, operation = 64, fmt.Sprintf("%s i%d %d to i64", pick("zext sext"), bits, number())
	case kind == 3 && bits > 3:
		result, operation = 3, fmt.Sprintf("trunc i%d %d to i3", bits, number())
	}
	return fmt.Sprintf("define i%d @f%d() {\n  %%r = %s\n  ret i%[1]d %%r\n}\n", result, name, operation)
}

func TestAgreesWithLLVM(t *testing.T) {
	const cases = 4000
	random, sources := rand.New(rand.NewPCG(1, 2)), make([]string, cases)
	for i := range sources {
		sources[i] = randomOperation(random, i)
	}
	text := strings.Join(sources, "")
	ours := irtest.Parse(t, text).Functions()
	llvms := irtest.Parse(t, string(irtest.Filter(t, []byte(text), "opt", "-S", "-passes=instsimplify"))).Functions()
	folded := 0
	for i, f := range ours {
		fold.Function(f)
		got, want := f.Blocks[0].Terminator().Args[0], llvms[i].Blocks[0].Terminator().Args[0]
		if got.Op != ir.OpConst {
			continue
		}
		if folded++; want.Op != ir.OpConst || got.Int != want.Int {
			t.Errorf("%sgives %d, and in LLVM %v %d", sources[i], got.Int, want.Op, want.Int)
		}
	}
	if folded < cases*3/4 {
		t.Errorf("only %d of %d operations were folded", folded, cases)
	}
}
