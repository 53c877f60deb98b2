package toolchain

import (
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// fortifyHook ends each header that has checks. It lies outside the header's own guard.
const fortifyHook = `
#if defined(_FORTIFY_SOURCE) && !defined(__FORTIFY_%[1]s)
#if _FORTIFY_SOURCE + 0 > 0
#define __FORTIFY_%[1]s
#ifdef __cplusplus
extern "C" {
#endif
#include <bits/fortify/checks.h>
#include <bits/fortify/%[2]s>
#ifdef __cplusplus
}
#endif
#endif
#endif
`

// fortifiedFunction matches the definition of a check, and captures its name.
var fortifiedFunction = lazy.MustCompile(`(?ms)^__FORTIFY [^(]*?(\w+)\(.*?^}\n`)

// addFortify gives the installed headers the checks of _FORTIFY_SOURCE. Neither libc nor libc++
// is built with those, so changing them rebuilds no object.
func addFortify(installed tree) error {
	checks := tree{}
	if err := checks.add("include", portFS, "libc/fortify"); err != nil {
		return err
	}
	for header, text := range checks {
		name := strings.TrimPrefix(header, "include/")
		installed["include/bits/fortify/"+name] = fortifiedFunction.ReplaceAll(text, []byte("${0}__FORTIFY_PLAIN_LAST($1)\n"))
		if plain, ok := installed[header]; ok {
			guard := strings.NewReplacer("/", "_", ".", "_").Replace(strings.ToUpper(name))
			installed[header] = fmt.Appendf(plain, fortifyHook, guard, name)
		}
	}
	return nil
}
