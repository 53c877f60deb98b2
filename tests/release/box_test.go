package release

import (
	"os"
	"strings"
	"testing"
)

// The limit is one that the Go passes reach before any program of LLVM's starts.
func TestTheTranslatorHasLimits(t *testing.T) {
	u := newUser(t).with("PNACL_LLVM_MEMORY_MB=120")
	u.write("large.pexe", "")
	u.check(os.Truncate(u.path("large.pexe"), 128<<20))
	u.pnacl("translate", "large.pexe").fails("large.pexe: cannot translate it for ", "needs more than 120 MB of memory; set PNACL_LLVM_MEMORY_MB")
}

// llvm-dis has no jail of its own, so a script in its place has just the rights of the Go passes.
func TestTheTranslatorIsJailed(t *testing.T) {
	u := newUser(t).withLLC("").with("SECRET=shown")
	setting := func(name string) (value string) {
		for _, variable := range u.env {
			if rest, ok := strings.CutPrefix(variable, name+"="); ok {
				value = rest
			}
		}
		return value
	}
	u.check(os.WriteFile(setting("PNACL_LLVM")+"/llvm-dis", []byte(`#!/bin/sh
for place in "$TMPDIR" "$PNACL_CACHE/v1/shard" "$PNACL_CACHE/v1/runtime" "$PNACL_CACHE/v1" "$PNACL_CACHE" .; do
  (: >"$place/planted") 2>/dev/null && printf 'wrote, ' || printf 'refused, '
done
cat release.key 2>/dev/null || echo "no key, no secret$SECRET."
`), 0o777))
	u.pnacl("translate", "--print-after=sandbox", "probe.pexe").says("\nwrote, wrote, refused, refused, refused, refused, no key, no secret.\n")
}
