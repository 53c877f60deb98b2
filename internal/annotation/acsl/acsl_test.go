package acsl

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func scope() Scope {
	byteType := &Type{Kind: Unsigned, Name: "unsigned char", Size: 1}
	return Scope{Variables: map[string]*Type{
		"i": intType, "u": unsignedType, "l": longType, "w": unsignedLongType, "c": byteType, "d": doubleType,
		"s": {Kind: Signed, Name: "short", Size: 2}, "a": {Kind: Array, Size: 4, Elem: byteType}, OpResult: intType,
		"p": pointerTo(&Type{Kind: Record, Size: 4, Members: []*Member{{Name: "low", Bits: 3, Offset: 9, Type: intType}}}),
	}}
}

const declarations = "int i = -7; unsigned u = 4000000000; long long l = -5000000000; unsigned long long w = 3; unsigned char c = 200; short s = -3; double d = 2.5;"

func state() *State {
	bits := func(n int64) Place { return Place{Bits: uint64(n)} }
	return &State{
		Variables: map[string]Place{
			"i": bits(-7), "u": bits(4000000000), "l": bits(-5000000000), "w": bits(3), "c": bits(200), "s": bits(-3),
			"d": bits(0x4004 << 48), "a": {true, 16}, "p": bits(16), OpResult: bits(1),
		},
		Read: func(address uint32, into []byte) error {
			if address < 16 || int(address)+len(into) > 20 {
				return errors.New("which is not mapped")
			}
			copy(into, []byte{1, 14, 3, 5}[address-16:])
			return nil
		},
	}
}

func compile(text string) (*Contract, *Error) {
	c, err := Parse(ctoken.Scan(text))
	if err == nil {
		err = c.Check(scope())
	}
	return c, err
}

// verdict is "" if the text holds.
func verdict(text string) string {
	c, err := compile(text)
	if err != nil {
		return "error: " + err.Message
	}
	switch v := Evaluate(c.Tests(keywords...), state()); {
	case v == nil:
		return ""
	case v.Fault != nil:
		return v.Fault.Error()
	default:
		return "false: " + strings.Join(v.Values, ", ")
	}
}

func TestMeanings(t *testing.T) {
	for text, want := range map[string]string{
		`\assert -8 < i < 0 < w <= 3`:                                      "",
		`\assert 3 > 2 > 1`:                                                "",
		`\assert i < s < i`:                                                "false: i = -7, s = -3",
		`\assert i > 0 ==> 1 / 0`:                                          "",
		`\assert 0 ==> 0 ==> 0`:                                            "",
		`\assert i < 0 <==> s < 0`:                                         "",
		`\assert i / (w - 3)`:                                              "it divides by zero",
		`\assert p->low == -1 && sizeof a == 4`:                            "",
		`\assert a[4]`:                                                     "a[4] is at 0x14, which is not mapped",
		`\assert \forall k; 0 <= k < 4: a[k] % 2`:                          "false: k = 1, a[k] = 14",
		`\assert \forall k; 4 <= k < 4: \false`:                            "",
		`\assert \exists k; 0 <= k < 4: a[k] == c`:                         "false: c = 200",
		`\assert \forall j, k; 0 <= j < k < 4: a[j] != a[k]`:               "",
		`\ensures \result == 1 && i < 0; \ensures \result == 0 && i >= 0;`: "",
		`\ensures \result == 1 && i > 0; \ensures \result == 0 && i <= 0;`: `false: \result = 1, i = -7`,
		`\ensures \result == 2 && i < 0; \ensures \result == 0 && i >= 0;`: `false: \result = 1`,
	} {
		if got := verdict(text); got != want {
			t.Errorf("%s gives %q, not %q", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	const deep = 5000
	for _, body := range []string{
		strings.Repeat("(", deep) + "i" + strings.Repeat(")", deep), strings.Repeat("!", deep) + "i", "i" + strings.Repeat(" + i", deep),
		strings.Repeat("i ==> ", deep) + "i", strings.Repeat("a[", deep) + "0" + strings.Repeat("]", deep), strings.Repeat("(", 1<<20),
	} {
		if got := verdict(`\assert ` + body); !strings.Contains(got, fmt.Sprint(MaxDepth)) && !strings.Contains(got, fmt.Sprint(MaxTokens)) {
			t.Errorf("%.20s... gives %q, which names no limit", body, got)
		}
	}
	c, _ := compile(`\assert \forall k; 0 <= k < w << 40: k >= 0`)
	tired := &evaluator{state: state(), steps: MaxSteps - 1000}
	if tired.value(c.Clauses[0].Test); tired.err == nil {
		t.Error("a quantifier goes on past the limit of steps")
	}
	if got := verdict(`\assert ` + strings.Repeat("(", 100) + "i" + strings.Repeat(")", 100)); got != "" {
		t.Errorf("100 parentheses give %q", got)
	}
}

// randomExpression leaves it to precedence to join its operators, but for the comparisons, which chain only here.
func randomExpression(r *rand.Rand, depth int) string {
	pick := func(words string) string { return strings.Fields(words)[r.IntN(len(strings.Fields(words)))] }
	if depth == 0 {
		return pick("i u l w c s 1 7u 0x80000000 3ll 'a' 017")
	}
	operand := func() string { return randomExpression(r, r.IntN(depth)) }
	switch r.IntN(7) {
	case 0:
		return pick("- ~ !") + "(" + operand() + ")"
	case 1:
		return fmt.Sprintf("((%s) %s (%s))", operand(), pick("< <= > >= == !="), pick("i u l w c d"))
	case 2:
		return fmt.Sprintf("((%s) %s %s)", operand(), pick("/ % << >>"), pick("1 5 17u 9ll"))
	case 3:
		return fmt.Sprintf("(%s ? %s : %s)", operand(), operand(), operand())
	}
	return operand() + " " + pick("+ - * & | ^ + - * && ||") + " " + operand()
}

func TestArithmeticIsThatOfClang(t *testing.T) {
	r, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	var expressions []string
	source := "int printf(const char *, ...); int main(void) {" + declarations
	for range 2000 {
		expressions = append(expressions, randomExpression(r, 5))
		source += fmt.Sprintf("printf(\"(%%s) == %%lluull && sizeof(+(%%s)) == %%d\\n\", %q, (unsigned long long)(%[1]s), %[1]q, (int)sizeof(+(%[1]s)));\n", expressions[len(expressions)-1])
	}
	if err := os.WriteFile(filepath.Join(dir, "judge.c"), []byte(source+"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	judge := exec.Command("sh", "-c", `"$0" -w -fwrapv judge.c && ./a.out`, testenv.Tool(t, "clang"))
	judge.Dir = dir
	out, err := judge.CombinedOutput()
	if err != nil || strings.Count(string(out), "\n") != len(expressions) {
		t.Fatalf("%v\n%.2000s", err, out)
	}
	for claim := range strings.Lines(string(out)) {
		if got := verdict(`\assert ` + claim); got != "" {
			t.Errorf("%s: %s", strings.TrimSpace(claim), got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`\ensures \result == 1 && \forall k; 0 <= k < 4: a[k] == \old(p->low); \invariant \secret()`,
		`\requires (*p).low ? -d / 1e3f : sizeof(i) << '\n' <==> \exists j, k; 0 <= j < k <= 3 && &a[j] - a != \count();`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := compile(text)
		if err != nil {
			if err.At < 0 || err.At > len(text) {
				t.Fatalf("the error %q is at %d, outside the text", err.Message, err.At)
			}
			return
		}
		for _, clause := range c.Tests(keywords...) {
			spelled := clause.Keyword + " " + clause.Test.String()
			if again, err := compile(spelled); err == nil && again.Clauses[0].Test.String() != clause.Test.String() || err != nil && len(text) < MaxDepth/2 {
				t.Fatalf("%s does not parse to the same: %v", spelled, err)
			}
			(&evaluator{state: state(), steps: MaxSteps - 1000}).value(clause.Test)
		}
	})
}
