package ircheck

import (
	"regexp"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

var (
	siteText        = regexp.MustCompile(`^"pnacl\.site \$\{:uid\} [vmp] \d+ \d+( =\d+| \$0| \$0 \$1)":(\nnop)?$`)
	siteConstraints = []string{"", "r", "r,r", "~{memory}", "r,~{memory}"}
)

// servesAnnotations accepts a barrier, which is no instruction, and the label of a site, which is at most a nop.
func servesAnnotations(call *ir.Value) bool {
	asm, t := *call.Args[0].Extra.Asm, call.Elem
	if slices.ContainsFunc(t.Fields, func(t *ir.Type) bool { return t != ir.I32 && t != ir.I64 }) {
		return false
	}
	if asm == (ir.Asm{Constraints: "=r,0", SideEffect: true}) {
		return t == ir.Func(t.Elem, t.Elem)
	}
	return asm == ir.Asm{Text: asm.Text, Constraints: asm.Constraints, SideEffect: true} &&
		t.Elem == ir.Void && siteText.MatchString(asm.Text) && slices.Contains(siteConstraints, asm.Constraints)
}
