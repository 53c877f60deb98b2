package cc

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// checkForbiddenCalls honours the attributes error and warning. Only clang's code generator reports a call that has
// outlived optimization, so it is run for its messages, on the few objects that name such a function.
func (c *compiler) checkForbiddenCalls(ctx context.Context, src source, object []byte) error {
	if !bitcode.MayHoldAsm(object) { // clang marks these calls as it does asm
		return nil
	}
	m, err := bitcode.ReadLazy(object)
	if err != nil || !slices.ContainsFunc(m.Globals, isForbidden) {
		return nil // the link judges the object
	}
	var messages bytes.Buffer
	flags := []string{"-S", "-o", "-", "-fno-color-diagnostics", "-fno-caret-diagnostics", "-fno-crash-diagnostics", "-ferror-limit=0"}
	// It generates WebAssembly, so any other complaint means nothing here.
	if err := c.runClang(ctx, src, io.Discard, &messages, append(flags, c.dependencyFlags(src)...)); ctx.Err() != nil {
		return err
	}
	report := regexp.MustCompile(`(?m)^.*?(warning|error): call to .* declared with '(warning|error)' attribute: .*`)
	for _, match := range report.FindAllStringSubmatch(messages.String(), -1) {
		if c.Logf("%s", match[0]); match[1] == "error" {
			err = cli.ExitStatus(1)
		}
	}
	return err
}

func isForbidden(g *ir.Global) bool {
	return slices.ContainsFunc(g.Attrs.OfFunc(), func(a ir.Attr) bool { return a.Key == "dontcall-error" || a.Key == "dontcall-warn" })
}
