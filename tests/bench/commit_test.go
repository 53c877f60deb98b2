package bench

import (
	"flag"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var commit = flag.String("commit", "HEAD", "the commit with whose translator BenchmarkCommit compares")

// BenchmarkCommit shows what a change of the translator costs. Both sides get the same pexes.
func BenchmarkCommit(b *testing.B) {
	hash := strings.TrimSpace(run(b, testenv.Root(b), "git", "rev-parse", "--short", *commit).output)
	other := filepath.Join(kept(b, "commit", []string{hash}, func(dir string) {
		run(b, dir, "sh", "-c", `git -C "$0" archive "$1" | tar -x && go build -o pnacl ./cmd/pnacl`, testenv.Root(b), hash)
	}), "pnacl")
	t := newTable("On x86-64, over commit "+hash, "run time", "translation, elapsed", "translation, CPU")
	each(b, func(p *program) {
		pexe, scale := p.pexe(), strconv.Itoa(p.scale)
		ours, theirs := newTranslator(p.b), translateCommand{p.b, other, p.b.TempDir()}
		made := race(p.b, ours.cold("-O2", pexe), theirs.cold("-O2", pexe))
		ran := race(p.b, command(p.b, ours.dir, "./out.nexe", scale), command(p.b, theirs.dir, "./out.nexe", scale))
		t.add(p.name, ratio(ran[0].wall, ran[1].wall), ratio(made[0].wall, made[1].wall), ratio(made[0].cpu, made[1].cpu))
	})
	t.withMean().print(b)
}
