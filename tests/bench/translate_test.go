package bench

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator"
)

func BenchmarkTranslate(b *testing.B) {
	p, pnacl := named(b, "sqlite"), newTranslator(b)
	pexe := p.pexe()
	afterEdit := func(from, to string) contender { return pnacl.warm("-O2", p.edit("sqlite3.c", from, to).pexe()) }
	const shorter, longer = `"ambiguous column name"`, `"the name of this column is ambiguous"`
	edited := p.edit("sqlite3.c", shorter, longer)
	m := race(b,
		wholeModule(b, pexe),
		pnacl.cold("-O0", pexe),
		pnacl.cold("-O2", pexe),
		afterEdit("p->nSet>=BITVEC_MXHASH", "p->nSet+(i&7)>=BITVEC_MXHASH"),
		afterEdit("h *= 0x9e3779b1;", "h = h * 0x9e3779b1 + (h >> 7);"),
		afterEdit(shorter, longer),
		pnacl.cold("-O2", p.pexe("-g", p.inPlace())),
		pnacl.warm("-O2", edited.pexe("-g", edited.inPlace())))
	t := newTable("Translating SQLite for x86-64", "elapsed", "CPU")
	for _, row := range []struct {
		name         string
		ours, theirs sample
	}{
		{"-O2, over opt -O2 and llc -O2 on the whole module", m[2], m[0]},
		{"-O0, over -O2", m[1], m[2]},
		{"after an edit of one function, over cold", m[3], m[2]},
		{"the same, of a function that is inlined in many", m[4], m[2]},
		{"the same, of a string's length, which moves data", m[5], m[2]},
		{"the same, with -g", m[7], m[6]},
	} {
		t.add(row.name, ratio(row.ours.wall, row.theirs.wall), ratio(row.ours.cpu, row.theirs.cpu))
	}
	t.print(b)
}

func BenchmarkValidate(b *testing.B) {
	p := named(b, "sqlite")
	pexe := p.pexe()
	m := race(b, validation(b, p.nexe(pexe, "x86-64")), newTranslator(b).cold("-O2", pexe))
	t := newTable("Validating SQLite for x86-64, in per cent of", "elapsed", "CPU")
	t.add("translating it at -O2", 100*ratio(m[0].wall, m[1].wall), 100*ratio(m[0].cpu, m[1].cpu))
	t.print(b)
}

// validation is given one core, so its elapsed time is also its CPU time.
func validation(b testing.TB, path string) contender {
	file, err := nexe.Open(read(b, path))
	check(b, err)
	return func() sample {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		start := time.Now()
		_, err := file.ValidImage()
		check(b, err)
		took := time.Since(start)
		return sample{wall: took, cpu: took}
	}
}

// edit returns the program with one place in one of its sources changed.
func (p *program) edit(name, from, to string) *program {
	edited := *p
	edited.arguments = slices.Clone(p.arguments)
	path := &edited.arguments[slices.IndexFunc(p.arguments, func(a string) bool { return filepath.Base(a) == name })]
	*path = filepath.Join(kept(p.b, "edited", []string{*path, from, to}, func(dir string) {
		text := read(p.b, *path)
		if n := bytes.Count(text, []byte(from)); n != 1 {
			p.b.Fatalf("%s holds %q %d times", name, from, n)
		}
		write(p.b, filepath.Join(dir, name), bytes.Replace(text, []byte(from), []byte(to), 1))
	}), name)
	return &edited
}

// inPlace hides from the debug information that an edited copy of sqlite3.c lies in another folder.
func (p *program) inPlace() string {
	path := p.arguments[slices.IndexFunc(p.arguments, func(a string) bool { return filepath.Base(a) == "sqlite3.c" })]
	return "-fdebug-prefix-map=" + filepath.Dir(path) + "=sqlite"
}

// wholeModule runs LLVM's tools on what the sandbox pass makes of a pexe. Sandboxing and linking are not counted.
func wholeModule(b testing.TB, pexe string) contender {
	sandboxed, err := translator.Translate(b.Context(), read(b, pexe), translator.Config{Arch: "x86-64", EmitBitcode: true})
	check(b, err)
	dir := b.TempDir()
	write(b, filepath.Join(dir, "in.bc"), sandboxed)
	return command(b, dir, "sh", "-c", `"$0" -O2 in.bc -o out.bc && "$1" -O2 -relocation-model=pic -filetype=obj out.bc -o out.o`,
		testenv.Tool(b, "opt"), testenv.Tool(b, "llc"))
}

// translateCommand runs "pnacl translate" with a cache of its own.
type translateCommand struct {
	b           testing.TB
	driver, dir string
}

func newTranslator(b testing.TB) translateCommand {
	return translateCommand{b, testenv.Driver(b), b.TempDir()}
}

func (t translateCommand) pnacl(args ...string) sample {
	return weighed(t.b, t.dir, slices.Concat([]string{"env", "PNACL_CACHE=" + filepath.Join(t.dir, "cache"), t.driver}, args)...)()
}

// warm finds the shards of the runs since the last cold one.
func (t translateCommand) warm(level, pexe string) contender {
	return func() sample { return t.pnacl("translate", "--arch", "x86-64", level, "-o", "out.nexe", pexe) }
}

func (t translateCommand) cold(level, pexe string) contender {
	return func() sample {
		if _, err := os.Stat(filepath.Join(t.dir, "out.nexe")); err == nil { // before the first run there is nothing to clear
			t.pnacl("cache", "clear", "shard")
		}
		return t.warm(level, pexe)()
	}
}
