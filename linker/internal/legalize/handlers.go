package legalize

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// findHandlers spares a program its safepoints if it plainly installs no handler, as when it only ignores SIGPIPE.
// It must see the calls before the optimizer inlines them. It leaves its answer in the linkage of libc's helper.
func findHandlers(p *program) {
	if p.symbols[safepointHelper] == nil || slices.ContainsFunc(p.Globals, mayInstallHandler) {
		return
	}
	for _, name := range safepointHelpers {
		if g := p.symbols[name]; g != nil && !g.IsDeclaration() {
			g.Linkage = ir.Internal
		}
	}
}

// installers are the functions of libc that make a thread interruptible, each with the index of the argument that says so.
var installers = map[string]int{"__sigaction": 1, "signal": 1, "sigset": 1, "pthread_setcanceltype": 0}

func mayInstallHandler(g *ir.Global) bool {
	if _, isInstaller := installers[g.Name]; isInstaller {
		return false
	}
	found, seen := false, map[*ir.Value]bool{}
	escape := func(v *ir.Value) {
		if v.Op == ir.OpGlobal {
			_, isInstaller := installers[v.Global.Name]
			found = found || isInstaller
		}
	}
	if g.Init != nil {
		g.Init.Leaves(seen, escape)
	}
	var uses [][]*ir.Value
	for v := range g.Instructions() {
		operands := v.Args
		if index, isInstaller := installers[v.CalleeName()]; isInstaller && index < len(v.CallArgs()) {
			if uses == nil {
				uses = g.Uses()
			}
			found, operands = found || !installsNothing(v.CalleeName(), v.CallArgs()[index], uses), operands[1:]
		}
		for _, a := range operands {
			a.Leaves(seen, escape)
		}
	}
	return found
}

func installsNothing(installer string, argument *ir.Value, uses [][]*ir.Value) bool {
	switch {
	case argument.IsZero():
		return true
	case installer == "__sigaction":
		return isPlainConstant(argument) || argument.Op == ir.OpAlloca && holdsNoFunction(argument, uses)
	default:
		return argument.Type == ir.Ptr && isPlainData(argument)
	}
}

// isPlainData reports whether v is a constant without an address in it, as SIG_IGN is.
func isPlainData(v *ir.Value) bool {
	plain := v.IsConstant()
	v.Leaves(map[*ir.Value]bool{}, func(leaf *ir.Value) { plain = plain && leaf.Op != ir.OpGlobal })
	return plain
}

func isPlainConstant(address *ir.Value) bool {
	return address.Op == ir.OpGlobal && address.Global.Constant && address.Global.Init != nil && isPlainData(address.Global.Init)
}

// holdsNoFunction reports whether all that is written through an address is plain data. What sigaction itself
// writes there is a handler only if some other call installed one.
func holdsNoFunction(address *ir.Value, uses [][]*ir.Value) bool {
	return !slices.ContainsFunc(uses[address.ID], func(user *ir.Value) bool {
		switch name := user.CalleeName(); {
		case user.Op == ir.OpGEP, name == "memset": // each gives an address in the same object
			return !holdsNoFunction(user, uses)
		case user.Op == ir.OpStore:
			return !isPlainData(user.Args[0])
		case strings.HasPrefix(name, "llvm.memcpy."):
			return user.Args[1] == address && !isPlainConstant(user.Args[2])
		default:
			return user.Op != ir.OpLoad && !strings.HasPrefix(name, "llvm.memset.") && !strings.HasPrefix(name, "llvm.lifetime.") &&
				!slices.Contains([]string{"__sigaction", "sigemptyset", "sigfillset", "sigaddset", "sigdelset"}, name)
		}
	})
}
