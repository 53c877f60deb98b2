package cc

// -fsanitize=. For our target, clang's driver knows only the checks of undefined behaviour. The other sanitizers are
// taken out of what it sees, and their flags go straight to its front end.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

// ownSanitizers are those that clang's driver would refuse.
var ownSanitizers = []string{"address", "leak", "fuzzer", "fuzzer-no-link"}

// refusedSanitizers gives the reason for refusing each sanitizer that a native clang has.
var refusedSanitizers = []excuse{
	{"address leak", "there is no sanitizer library"},
	{"thread memory type numerical dataflow", "its shadow memory does not fit in the machine's 1 GiB; run it on a native build"},
	{"hwaddress memtag memtag-stack memtag-heap memtag-globals kernel-address kernel-hwaddress kernel-memory", "use -fsanitize=address"},
	{"kcfi function cfi cfi-icall cfi-mfcall", "indirect calls are checked by their signatures in the ABI, and never by their types in C"},
	{"vptr cfi-vcall cfi-nvcall cfi-derived-cast cfi-unrelated-cast cfi-cast-strict", "dynamic types are not checked; run it on a native build"},
	{"safe-stack shadow-call-stack", "return addresses are always out of the program's reach; leave it out"},
	{"pointer-compare pointer-subtract realtime scudo", "the sanitizers' runtime lacks it; run it on a native build"},
}

// sanitizers is what the flags have said so far.
type sanitizers struct {
	on []string // names and groups, as written
}

func (z *sanitizers) has(name string) bool { return slices.Contains(z.on, name) }

// take reads a flag, and returns what clang's driver is to see in its place.
func (z *sanitizers) take(flag string) (forClang []string, taken bool) {
	name, list, _ := strings.Cut(flag, "=")
	if name != "-fsanitize" && name != "-fno-sanitize" || list == "" {
		return nil, false
	}
	names := strings.Split(list, ",")
	if name == "-fsanitize" {
		z.on = append(z.on, names...)
	} else {
		z.on = slices.DeleteFunc(z.on, func(on string) bool { return slices.Contains(names, on) || slices.Contains(names, "all") })
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains(ownSanitizers, name) || findExcuse(refusedSanitizers, name) != ""
	})
	if len(names) == 0 {
		return nil, true
	}
	return []string{name + "=" + strings.Join(names, ",")}, true
}

// flags returns what clang needs besides compile, the flags that it has already.
func (z *sanitizers) flags(compile []string) (flags []string, err error) {
	for _, name := range z.on {
		if why := findExcuse(refusedSanitizers, name); why != "" {
			return nil, fmt.Errorf("-fsanitize=%s: %s", name, why)
		}
	}
	traps := func(flag string) bool {
		return cli.HasAnyPrefix(flag, "-fsanitize-trap", "-fsanitize-undefined-trap-on-error")
	}
	if slices.ContainsFunc(z.on, func(name string) bool { return !strings.HasPrefix(name, "fuzzer") }) && !slices.ContainsFunc(compile, traps) {
		return nil, fmt.Errorf("-fsanitize=%s: there is no sanitizer library; -fsanitize=undefined works with -fsanitize-trap", z.on[0])
	}
	return flags, nil
}

// runtimes lists the libraries that the sanitizers need.
func (z *sanitizers) runtimes() (libraries []runtimeLibrary) {
	return libraries
}
