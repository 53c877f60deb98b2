package linker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// explain answers -Map and --why-live. Both describe the program before it is optimized.
func (l *link) explain(context.Context) error {
	if l.Map != nil {
		if err := l.writeMap(); err != nil {
			return fmt.Errorf("writing the link map: %w", err)
		}
	}
	if l.Log == nil {
		return nil
	}
	for _, pattern := range l.WhyLive {
		if _, err := io.WriteString(l.Log, l.whyLive(pattern)); err != nil {
			return err
		}
	}
	return nil
}

func (l *link) writeMap() error {
	w := bufio.NewWriter(l.Map) // it keeps the first error for Flush
	printf := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }
	printf("Archive members, and the reference that took each\n\n")
	for _, o := range l.objects {
		if r := o.fetchedFor; r != nil {
			by := "the link itself"
			if r.by != nil {
				by = r.by.name
			}
			printf("%s\n    %s, for %s\n", o.name, readable(r.symbol.name), by)
		}
	}
	printf("\nDefinitions, before optimization. A function's size is in instructions, a variable's in bytes.\n")
	for _, o := range l.objects {
		printf("\n%s\n", o.name)
		for _, g := range o.module.Globals {
			switch {
			case g.IsDeclaration() || g.Linkage == ir.Appending || g.Linkage == ir.Private:
			case !l.symbols.prevails(g):
				printf("    %-8s %8s  %s\n", "replaced", "", readable(g.Name))
			case !l.live.has(g):
				printf("    %-8s %8s  %s\n", "unused", "", readable(g.Name))
			case g.Kind == ir.Alias:
				printf("    %-8s %8s  %s\n", "alias", "", readable(g.Name))
			case g.Kind == ir.Variable:
				printf("    %-8s %8d  %s\n", "variable", g.Type.Size(), readable(g.Name))
			default:
				printf("    %-8s %8d  %s\n", "function", countInstructions(g), readable(g.Name))
			}
		}
	}
	return w.Flush()
}

func countInstructions(f *ir.Global) (n int) {
	for v := range f.Instructions() {
		if !v.Op.IsDebug() {
			n++
		}
	}
	return n
}

// whyLive gives, for each live global that matches, a chain of references that leads to it from a root.
func (l *link) whyLive(pattern string) string {
	var text strings.Builder
	for _, p := range l.live.globals {
		g := p.global
		if !matches(pattern, symbolName(g.Name)) && !matches(pattern, readable(g.Name)) && pattern != baseName(g.Name) {
			continue
		}
		fmt.Fprintf(&text, "live symbol: %s (%s)\n", readable(g.Name), g.Origin)
		for ; l.live.why[g].user != nil; g = l.live.why[g].user {
			user := l.live.why[g].user
			fmt.Fprintf(&text, "  referenced by %s (%s)\n", readable(user.Name), user.Origin)
		}
		fmt.Fprintf(&text, "  which is %s\n", l.live.why[g].root)
	}
	if text.Len() == 0 {
		return fmt.Sprintf("no live symbol matches %s\n", pattern)
	}
	return text.String()
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // what is no pattern, as operator[], can still be equal
	return matched || pattern == name
}
