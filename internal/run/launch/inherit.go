package launch

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// JoinDirs spells folders as PNACL_DIRS takes them.
func JoinDirs(dirs ...string) string {
	escaped := make([]string, len(dirs))
	for i, dir := range dirs {
		escaped[i] = escape(dir)
	}
	return strings.Join(escaped, ":")
}

// ExecAsNexe is Exec with the grants that the environment gives to a nexe that is started directly, and with dirs
// besides. Those are a build's own folders, so with any of them the program also gets the environment by default.
func (p *Program) ExecAsNexe(args, dirs []string) error {
	changed := map[string]string{"PNACL_ARGV0": p.Name}
	if len(dirs) > 0 {
		changed["PNACL_DIRS"] = strings.TrimPrefix(os.Getenv("PNACL_DIRS")+":"+JoinDirs(dirs...), ":")
		changed["PNACL_ENV"] = cmp.Or(os.Getenv("PNACL_ENV"), "*")
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return changed[name] != ""
	})
	for name, value := range changed {
		env = append(env, name+"="+value)
	}
	return p.execWith(args, env)
}
