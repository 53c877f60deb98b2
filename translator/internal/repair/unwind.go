package repair

import (
	"fmt"
	"slices"
	"strings"
)

// unwinding returns a new line with a directive for the function's unwind table, or nothing if it has none.
func (e *edit) unwinding(directive string) string {
	for _, l := range slices.Backward(e.lines[:e.instructions[0].line]) {
		if l.text == "\t.cfi_startproc" {
			return "\n" + directive
		} else if strings.HasPrefix(l.text, "\t.type") {
			break
		}
	}
	return ""
}

func (e *edit) frameGrows(bytes int) string {
	return e.unwinding(fmt.Sprint(".cfi_adjust_cfa_offset ", bytes))
}
