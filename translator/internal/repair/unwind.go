package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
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

// saveLink inserts a push of the return address before a call of a trap. llc leaves it out, since that never returns.
func (e *edit) saveLink(push, link string) {
	if size := int(e.machine.StackAlign); e.isTrap() && e.has(validate.Call) && !e.state.HasSavedLink() {
		e.insert("%s%s%s", push, e.frameGrows(size), e.unwinding(".cfi_rel_offset "+link+", 0"))
		e.after = append(e.after, e.frameGrows(-size)+e.unwinding(".cfi_restore "+link))
	}
}
