package launch

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// countVariables say where a program writes its coverage or its profile. Each comes with those that refine it.
var countVariables = [][]string{{"LLVM_PROFILE_FILE"}, {"GCOV_PREFIX", "GCOV_PREFIX_STRIP"}}

// WithCountVariables also passes each of LLVM_PROFILE_FILE and GCOV_PREFIX that the user has pointed into a writable
// folder. What the program is has no part in that; it only decides whether one that is left out is worth a warning.
func (p *Program) WithCountVariables(g Grants, warnf func(string, ...any)) Grants {
	for _, names := range countVariables {
		name, place := names[0], os.Getenv(names[0])
		switch {
		case place == "" || slices.ContainsFunc(g.Env, func(e string) bool { return e == "*" || strings.HasPrefix(e+"=", name+"=") }):
		case slices.ContainsFunc(g.Dirs, func(grant string) bool { return showsAtItsOwnPath(grant, place) }):
			g.Env = slices.Concat(names, g.Env)
		case bytes.Contains(p.Nexe, []byte(name+"\x00")):
			warnf("pnacl: warning: %s is ignored, since %s is in no writable folder; add --dir", name, place)
		}
	}
	return g
}

func showsAtItsOwnPath(grant, place string) bool {
	host, guest := splitGrant(grant)
	dir, dirErr := filepath.Abs(host)
	place, placeErr := filepath.Abs(place)
	inside, err := filepath.Rel(dir, place)
	return guest == "" && dirErr == nil && placeErr == nil && err == nil && filepath.IsLocal(inside)
}
