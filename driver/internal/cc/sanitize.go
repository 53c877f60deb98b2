package cc

// -fsanitize=. For our target, clang's driver knows only the checks of undefined behaviour. The other sanitizers are
// taken out of what it sees, and their flags go straight to its front end.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// ownSanitizers are those that clang's driver would refuse.
var ownSanitizers = []string{"address", "leak", "fuzzer", "fuzzer-no-link"}

// runtimeForms choose between forms of the runtime, of which there is one.
var runtimeForms = strings.Fields(`-static-libsan -shared-libsan -static-libasan -shared-libasan -static-libubsan
	-fsanitize-link-c++-runtime -fno-sanitize-link-c++-runtime`)

// refusedSanitizers gives the reason for refusing each sanitizer that a native clang has.
var refusedSanitizers = []excuse{
	{"thread memory type numerical dataflow", "its shadow memory does not fit in the machine's 1 GiB; run it on a native build"},
	{"hwaddress memtag memtag-stack memtag-heap memtag-globals kernel-address kernel-hwaddress kernel-memory", "use -fsanitize=address"},
	{"kcfi function cfi cfi-icall cfi-mfcall", "indirect calls are checked by their signatures in the ABI, and never by their types in C"},
	{"vptr cfi-vcall cfi-nvcall cfi-derived-cast cfi-unrelated-cast cfi-cast-strict", "dynamic types are not checked; run it on a native build"},
	{"safe-stack shadow-call-stack", "return addresses are always out of the program's reach; leave it out"},
	{"pointer-compare pointer-subtract realtime scudo", "the sanitizers' runtime lacks it; run it on a native build"},
}

// sanitizers is what the flags have said so far.
type sanitizers struct {
	on             []string // names and groups, as written
	ofAddress      []string // the flags that tune the address sanitizer
	withoutRuntime bool
}

func (z *sanitizers) has(name string) bool { return slices.Contains(z.on, name) }

// take reads a flag, and returns what clang's driver is to see in its place.
func (z *sanitizers) take(flag string) (forClang []string, taken bool) {
	switch {
	case cli.HasAnyPrefix(flag, "-fsanitize-address-", "-fno-sanitize-address-") && !strings.Contains(flag, "field-padding"):
		z.ofAddress = append(z.ofAddress, flag)
		return nil, true
	case flag == "-fsanitize-link-runtime", flag == "-fno-sanitize-link-runtime":
		z.withoutRuntime = flag == "-fno-sanitize-link-runtime"
		return nil, true
	case slices.Contains(runtimeForms, flag):
		return nil, true
	}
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
	if slices.Contains(compile, "-fsanitize-minimal-runtime") && len(z.on) > 0 {
		return nil, errors.New("-fsanitize-minimal-runtime: there is only the full runtime; leave the flag out, or use -fsanitize-trap")
	}
	if z.has("address") {
		flags = z.addressFlags(compile)
	}
	if z.has("leak") {
		flags = append(flags, "-Xclang", "-fsanitize=leak")
	}
	return flags, nil
}

// runtimes lists the libraries that the sanitizers need.
func (z *sanitizers) runtimes() (libraries []runtimeLibrary) {
	if len(z.on) == 0 || z.withoutRuntime {
		return nil
	}
	libraries = []runtimeLibrary{{name: toolchain.SanitizerCommon, system: true}}
	if z.has("address") || z.has("leak") {
		// libc calls into these files by weak references, and the link's passes look for the last three.
		undefined := strings.Fields(`malloc __sanitizer_start __sanitizer_thread_ends __sanitizer_exit
			__lsan_check __sanitizer_call_path __sanitizer_trace_of_path`)
		libraries = append(libraries, runtimeLibrary{name: toolchain.SanitizerMemory, system: true, undefined: undefined})
	}
	if z.has("address") {
		undefined := []string{"__asan_init", "__asan_handle_no_return"}
		libraries = append(libraries, runtimeLibrary{name: toolchain.SanitizerInterceptors, system: true, undefined: undefined})
	}
	return libraries
}
