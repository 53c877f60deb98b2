package differential

import (
	"bytes"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

// TestEdges runs each operation of the ABI on edge values, and compares every bit with the model's.
// The pexe is written directly, so no optimizer stands between the table and the translator.
func TestEdges(t *testing.T) {
	table := operations()
	pexe := filepath.Join(t.TempDir(), "edges.pexe")
	writeFile(t, pexe, irtest.Assemble(t, edgeProgram(table)))
	want, results := make([][]byte, len(table)), 0
	for i, o := range table {
		want[i], results = o.expected(), results+o.rows()
	}
	t.Logf("%d operations, %d results", len(table), results)
	for _, level := range []string{"-O0", "-O2"} {
		everywhere(t, pexe, level, func(t *testing.T, got []byte) {
			if size := len(bytes.Join(want, nil)); len(got) != size {
				t.Fatalf("the program wrote %d bytes, want %d", len(got), size)
			}
			for i, o := range table {
				o.compare(t, got[:len(want[i])], want[i])
				got = got[len(want[i]):]
			}
		})
	}
}

// lanes is a value: the bits of each lane as an unsigned number. A scalar has one.
type lanes []*big.Int

// An operation is one function of the test program.
type operation struct {
	code     string // computes %r from the operands, which are written $a, $b and $c
	result   *ir.Type
	operands []*ir.Type
	inputs   [][]*big.Int // tuples of one number for each operand; a vector takes the next few
	literals int          // how many of the last operands are in the code, as constants
	model    func(operands []lanes) lanes
}

func laneCount(t *ir.Type) int { return max(int(t.Len), 1) }

// inMemory is t with lanes of whole bytes.
func inMemory(t *ir.Type) *ir.Type {
	if t.Scalar().Kind == ir.FloatKind {
		return t
	}
	return t.WithScalar(ir.Int(int(8 * t.Scalar().StoreSize())))
}

func encode(t *ir.Type, value lanes) (data []byte) {
	for _, lane := range value {
		bytes := lane.FillBytes(make([]byte, t.Scalar().StoreSize()))
		slices.Reverse(bytes)
		data = append(data, bytes...)
	}
	return data
}

func (o operation) rows() int {
	n := laneCount(o.operands[len(o.operands)-1])
	return (len(o.inputs) + n - 1) / n
}

func (o operation) row(i int) []lanes {
	values := make([]lanes, len(o.operands))
	for k, t := range o.operands {
		for lane := range laneCount(t) {
			values[k] = append(values[k], o.inputs[(i*laneCount(t)+lane)%len(o.inputs)][k])
		}
	}
	return values
}

func (o operation) expected() (data []byte) {
	for i := range o.rows() {
		data = append(data, encode(o.result, o.model(o.row(i)))...)
	}
	return data
}

// compare reports the first wrong result.
func (o operation) compare(t *testing.T, got, want []byte) {
	size := len(want) / o.rows()
	for i := range o.rows() {
		if got, want := got[i*size:][:size], want[i*size:][:size]; !bytes.Equal(got, want) {
			t.Errorf("%s (%d constant)\non %#x gives the bytes % x, want % x", o.code, o.literals, o.row(i), got, want)
			return
		}
	}
}

// edgeProgram writes every result of every operation to the standard output.
func edgeProgram(table []operation) string {
	w := &programWriter{columns: map[string]string{}}
	var calls strings.Builder
	for i, o := range table {
		w.function(i, o)
		fmt.Fprintf(&calls, "  call void @run(ptr @operation%d, i32 %d, i32 %d)\n", i, o.rows(), inMemory(o.result).StoreSize())
	}
	return w.data.String() + w.code.String() + `
@results = internal global [1048576 x i8] zeroinitializer
declare i32 @__pnacl_write(i32, ptr, i32)
declare i32 @__pnacl_exit(i32)
define internal void @run(ptr %operation, i32 %rows, i32 %size) {
entry:
  br label %loop
loop:
  %row = phi i32 [ 0, %entry ], [ %next, %loop ]
  %offset = mul i32 %row, %size
  %out = getelementptr i8, ptr @results, i32 %offset
  call void %operation(i32 %row, ptr %out)
  %next = add i32 %row, 1
  %more = icmp ult i32 %next, %rows
  br i1 %more, label %loop, label %done
done:
  %total = mul i32 %rows, %size
  %written = call i32 @__pnacl_write(i32 1, ptr @results, i32 %total)
  ret void
}
define void @__pnacl_thread_main(ptr) { ret void }
define void @_start() {
` + calls.String() + `  %gone = call i32 @__pnacl_exit(i32 0)
  unreachable
}
!pnacl.abi = !{!0}
!0 = !{i32 1}
`
}

type programWriter struct {
	data, code strings.Builder
	columns    map[string]string // the name of the array that holds these bytes
}

func (w *programWriter) function(index int, o operation) {
	fmt.Fprintf(&w.code, "define internal void @operation%d(i32 %%row, ptr %%out) {\n", index)
	code := o.code
	for k, t := range o.operands {
		name := string(rune('a' + k))
		operand, stored := "%"+name, inMemory(t)
		if k >= len(o.operands)-o.literals {
			code = strings.ReplaceAll(code, "$"+name, literal(t, o.inputs[0][k]))
			continue
		}
		fmt.Fprintf(&w.code, "  %s.at = getelementptr [%d x i8], ptr %s, i32 %%row\n", operand, stored.StoreSize(), w.column(o, k))
		fmt.Fprintf(&w.code, "  %[1]s = load %[2]s, ptr %[1]s.at, align 1\n", operand, stored)
		if stored != t {
			fmt.Fprintf(&w.code, "  %[1]s.cut = trunc %[2]s %[1]s to %[3]s\n", operand, stored, t)
			operand += ".cut"
		}
		code = strings.ReplaceAll(code, "$"+name, operand)
	}
	result, stored := "%r", inMemory(o.result)
	if stored != o.result {
		code, result = code+fmt.Sprintf("\n  %%r.whole = zext %s %%r to %s", o.result, stored), "%r.whole"
	}
	fmt.Fprintf(&w.code, "  %s\n  store %s %s, ptr %%out, align 1\n  ret void\n}\n", code, stored, result)
}

func (w *programWriter) column(o operation, operand int) string {
	var data []byte
	for i := range o.rows() {
		data = append(data, encode(o.operands[operand], o.row(i)[operand])...)
	}
	if w.columns[string(data)] == "" {
		name := fmt.Sprint("@column", len(w.columns))
		w.columns[string(data)] = name
		escaped := strings.ReplaceAll(fmt.Sprintf(" % x", data), " ", `\`)
		fmt.Fprintf(&w.data, "%s = internal constant [%d x i8] c\"%s\"\n", name, len(data), escaped)
	}
	return w.columns[string(data)]
}

// literal spells the constant that has these bits in each lane.
func literal(t *ir.Type, bits *big.Int) string {
	switch t.Kind {
	case ir.VectorKind:
		return fmt.Sprintf("splat (%s %s)", t.Elem, literal(t.Elem, bits))
	case ir.FloatKind:
		return fmt.Sprintf("bitcast (i%d %s to %s)", t.Bits, bits, t)
	}
	return bits.String()
}
