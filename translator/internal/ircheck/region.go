package ircheck

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// The instructions of a region of Architectural Mimicry. None can jump: an activating branch always falls through.
var (
	regionOperands   = regexp.MustCompile(`^=&r(?:,=&r)*(?:,\d)*(?:,r)*(,~\{memory\})?$`)
	activatingBranch = instruction(`\.insn b 0x61, [014567], SOURCE, SOURCE, NUMBER`)
	arithmetic       = instruction(`(?:add|sub|mul|and|or|xor|sll|srl|sra) OPERAND, SOURCE, SOURCE`)
	withImmediate    = instruction(`(?:add|and|or|xor|sll|srl|sra)i OPERAND, SOURCE, -?NUMBER`)
	persistentAnd    = instruction(`\.insn r 0x32, 7, 0, OPERAND, SOURCE, OPERAND`)
	ghostLoadOrStore = instruction(`\.insn (?:i 0x0|s 0x22), ([012]), OPERAND, NUMBER\(OPERAND\)`)
)

// instruction makes a pattern whose groups are numbers.
func instruction(form string) func(line string) []int {
	const number = `(0|[1-9]\d{0,3})`
	pattern := regexp.MustCompile("^" + strings.NewReplacer("SOURCE", `(?:zero|\$\d\d?)`, "OPERAND", `\$`+number, "NUMBER", number).Replace(form) + "$")
	return func(line string) (numbers []int) {
		if match := pattern.FindStringSubmatch(line); match != nil {
			for _, group := range match[1:] {
				n, _ := strconv.Atoi(group)
				numbers = append(numbers, n)
			}
		}
		return numbers
	}
}

// checkRegion shows that mimicry ends with the statement, that it writes only the registers that it declares, and that
// its accesses are confined in either mode. A standard instruction may be mimicked, so it can confine nothing.
func (f *function) checkRegion(call *ir.Value) error {
	asm := call.Args[0].Extra.Asm
	form := regionOperands.FindStringSubmatch(asm.Constraints)
	if form == nil || asm.Intel || asm.CanThrow || asm.AlignStack {
		return errors.New("the region's operands are not allowed")
	}
	mayAccess, outputs := form[1] != "" && asm.SideEffect, strings.Count(asm.Constraints, "=")
	bounds := slices.Repeat([]interval{anything}, outputs+len(call.CallArgs()))
	for i, constraint := range strings.Split(asm.Constraints, ",") {
		if constraint == "r" && i < len(bounds) { // no output shares its register
			bounds[i] = f.ranges.of(call.CallArgs()[i-outputs])
		}
	}
	bound := func(operand int) interval {
		if operand >= len(bounds) {
			return anything
		}
		return bounds[operand]
	}

	lines := strings.Split(asm.Text, "\n")
	for i, line := range lines {
		written, result := 0, anything
		if n := activatingBranch(line); n != nil {
			if n[0] != 4*(len(lines)-i) {
				return errors.New("mimicry does not end where its region does")
			}
			continue
		} else if n := persistentAnd(line); n != nil {
			if written = n[0]; bound(n[1]).known() && bound(n[1]).low >= 0 {
				result = interval{0, bound(n[1]).high}
			}
		} else if n := ghostLoadOrStore(line); n != nil {
			size, offset, base := int64(1)<<n[0], int64(n[2]), bound(n[3])
			if !mayAccess || offset >= 1<<11 || !base.known() || base.low < 0 || base.high+offset+size > int64(f.target.Reserve) {
				return errors.New("an address in the region may lie outside the sandbox")
			}
			written = n[1]
		} else if n := slices.Concat(arithmetic(line), withImmediate(line)); n != nil {
			written = n[0]
		} else {
			return fmt.Errorf("%q is not allowed in a region", line)
		}
		if written >= outputs {
			return errors.New("the region changes a register that is not its output")
		}
		bounds[written] = result
	}
	return nil
}
