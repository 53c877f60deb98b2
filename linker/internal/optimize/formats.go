package optimize

// A format is followed back from printf or scanf through parameters and choices. If every way ends at a constant
// string, libc needs only the conversions that these hold.

import (
	"bytes"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// formatLetters has the characters that need each bit of __format_parts, in order.
var formatLetters = []string{"aAeEfFgG", "s", "CS", "m", "n", "$", "o", "pxX"}

// modifiers may come before the letter of a conversion. For printf, m is the letter itself.
const modifiers = "-+ #'0123456789.*$hjlLmtz"

const allParts = -1

func (f *facts) formatParts(call *ir.Value) int64 {
	format := call.Args[1]
	parts, known := f.formats[format]
	if !known {
		parts = f.traceFormat(origin{format, call.Block.Func})
		f.formats[format] = parts
	}
	return parts
}

// An origin is a value that may become the format, and the function that it is in.
type origin struct {
	value    *ir.Value
	function *ir.Global
}

func (f *facts) traceFormat(format origin) (parts int64) {
	seen := map[*ir.Value]bool{}
	for work := []origin{format}; len(work) > 0 && parts != allParts; {
		v, function := work[len(work)-1].value, work[len(work)-1].function
		if work = work[:len(work)-1]; seen[v] {
			continue
		}
		seen[v] = true
		switch {
		case v.Op == ir.OpPhi:
			for _, a := range v.Args {
				work = append(work, origin{a, function})
			}
		case v.Op == ir.OpSelect:
			work = append(work, origin{v.Args[1], function}, origin{v.Args[2], function})
		case v.Op == ir.OpParam && function.Linkage.IsLocal() && len(f.uses[function]) == 0:
			for _, call := range f.calls[function] {
				work = append(work, origin{call.CallArgs()[v.Int], call.Block.Func})
			}
		default:
			parts |= partsOfConstant(v)
		}
	}
	return parts
}

func partsOfConstant(v *ir.Value) int64 {
	g := v.Global
	if v.Op != ir.OpGlobal || !g.Constant || g.ExternallyInitialized || g.Init == nil {
		return allParts
	}
	if g.Init.IsZero() && g.Type.Size() > 0 {
		return 0
	}
	if g.Init.Op != ir.OpData {
		return allParts
	}
	text, _, ends := bytes.Cut(g.Init.Extra.Data, []byte{0})
	if !ends {
		return allParts
	}
	return partsOf(string(text))
}

// partsOf may find more parts in a format than it needs, but never fewer.
func partsOf(format string) (parts int64) {
	for _, rest := range strings.Split(strings.ReplaceAll(format, "%%", "%;"), "%")[1:] {
		end := len(rest) - len(strings.TrimLeft(rest, modifiers))
		conversion := rest[:min(end+1, len(rest))]
		if strings.HasSuffix(conversion, "lc") || strings.HasSuffix(conversion, "ls") {
			conversion += "S"
		}
		for bit, letters := range formatLetters {
			if strings.ContainsAny(conversion, letters) {
				parts |= 1 << bit
			}
		}
	}
	return parts
}
