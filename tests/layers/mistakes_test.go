package layers

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// TestMistakesAreFound adds one wrong file at a time to the real tree.
func TestMistakesAreFound(t *testing.T) {
	checkout := readTree(t, os.DirFS(testenv.Root(t)))
	importing := func(name string) string { return `import "` + module + name + `";` }
	for _, c := range []struct{ folder, source, want string }{
		{"internal/ir", importing("linker"), "internal/ir imports linker, which its layer does not use"},
		{"internal/ir", importing("internal/ir/fold"), "internal/ir imports internal/ir/fold, which its layer does not use"},
		{"linker", importing("translator"), "linker imports translator, which its layer does not use"},
		{"driver", importing("internal/base/testenv"), "driver imports internal/base/testenv, which its layer does not use"},
		{"internal/novel", "", "internal/novel is in no layer"},
		{"internal/ir", `import "testing"`, "internal/ir imports testing, which is only for"},
		{"internal/run/bundle", `import "debug/elf"`, "internal/run/bundle imports debug/elf, which is only for"},
		{"internal/target/nexe", importing("internal/ir"), "internal/target/nexe imports internal/ir, but a host needs nothing of the compiler"},
		{"internal/annotation", importing("translator"), "internal/annotation imports translator, but the C front end knows no back end"},
		{"linker", importing("internal/ir") + "func Read(*ir.Module) {}", "linker.Read mentions internal/ir.Module"},
		{"linker", importing("internal/ir") + "type Output struct{ Modules []*ir.Module }", "linker.Output mentions internal/ir.Module"},
		{"linker", importing("internal/ir") + "var Word = ir.I32", "linker.Word mentions internal/ir.I32"},
		{"linker", importing("internal/ir") + "type inner struct{ ir.Module }; func New() *inner", "linker.inner mentions internal/ir.Module"},
		{"linker", importing("internal/ir") + "func (Input) Type() *ir.Type", "linker.Input.Type mentions internal/ir.Type"},
	} {
		changed := maps.Clone(checkout)
		added := readTree(t, fstest.MapFS{"p/wrong.go": {Data: []byte("package p;" + c.source)}})
		changed[c.folder] = slices.Concat(changed[c.folder], added["p"])
		if faults := strings.Join(rules.check(changed), "\n"); !strings.Contains(faults, c.want) {
			t.Errorf("with %q in %s, the faults are %q; want %q", c.source, c.folder, faults, c.want)
		}
	}
}
