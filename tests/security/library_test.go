package security

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// inLibraries gives the outcomes that differ for a library. The cases with none try a setting that only a nexe has,
// or end the main thread, which is the host's.
var inLibraries = map[string]string{
	"bad_memory_limit": "", "bad_time_limit": "", "chosen_name": "", "rewrite_the_own_executable": "", "thread_without_a_stack": "",
	"death_by_signal": "status 134",
}

// runAsLibrary runs each case under a Go host for each ISA: in the host's process where it can, and otherwise in a server.
func runAsLibrary(t *testing.T, pexe string, cases []testCase) {
	for _, arch := range testenv.HostArches(t) {
		t.Run(arch, func(t *testing.T) {
			target, err := isa.Lookup(arch)
			must(t, err)
			start, module := testenv.LibraryHost(t, target), filepath.Join(t.TempDir(), "module")
			pnacl(t, "translate", "--arch", arch, "-o", module, pexe)
			kinds := []string{"inside"}
			if target.RunsHere() && target.Bits == 64 {
				kinds = append(kinds, "separate")
			}
			for _, kind := range kinds {
				root := makeWorld(t)
				for _, c := range cases {
					if outcome, differs := inLibraries[c.name]; differs {
						c.outcome = outcome
					}
					if c.outcome != "" {
						t.Run(kind+"/"+c.name, func(t *testing.T) { runCase(t, slices.Concat(start, []string{kind, module}), root, c) })
					}
				}
			}
		})
	}
}

func runCase(t *testing.T, words []string, root string, c testCase) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], c.name, root, "CANARY")...)
	cmd.Dir = filepath.Join(root, "granted")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PNACL_DIRS=.", "PNACL_READONLY_DIRS=../readonly", "SECRET=" + secret, fmt.Sprintf("CASE=CANARY %08x", c.index)}
	for _, setting := range c.settings {
		cmd.Env = append(cmd.Env, strings.ReplaceAll(setting, "$ROOT", root))
	}
	before := describeOutside(t, root)
	r := runCommand(t, cmd, root)
	r.check(t, c)
	if diff := cmp.Diff(before, describeOutside(t, root)); diff != "" {
		t.Errorf("the library changed files outside its folder:\n%s", diff)
	}
}

func TestCAsLibrary(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	runAsLibrary(t, compile(t, slices.Concat(testenv.AsLibrary, cSources)...), casesIn(t, cSources...))
}

// The handmade pexe runs its case as it starts, and a library has no arguments, so it reads a variable.
func TestHandmadeAsLibrary(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	text, cases := handmade(t)
	for i := range cases {
		cases[i].settings = append(cases[i].settings, "PNACL_ENV=CASE")
	}
	runAsLibrary(t, assembleAs(t, 2, strings.ReplaceAll(text, "__pnacl_arguments", "__pnacl_environment")+`
@__pnacl_exports = constant <{ [20 x i8] }> zeroinitializer, align 4
define void @__pnacl_call(ptr %frame) {
  ret void
}
!pnacl.interface = !{!999}
!999 = !{!"{\22version\22:1}"}
`), cases)
}
