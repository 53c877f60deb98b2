package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/testenv"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// BenchmarkLink reads, links and writes SQLite and all of libc. Neither side optimizes.
func BenchmarkLink(b *testing.B) {
	driver, dir := testenv.Driver(b), amalgamation(b)
	tools, err := toolchain.Find(toolchain.Options{})
	if err != nil {
		b.Fatal(err)
	}
	sysroot, err := tools.Sysroot(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	libc := filepath.Join(sysroot, "lib", "libc.a")
	run(b, dir, driver, "cc", "-O2", "-g", "-w", "-c", "sqlite3.c", "-o", "debug.o")
	run(b, dir, driver, "strip", "-S", "debug.o", "-o", "plain.o")

	results := newTable("Linking SQLite with libc, over llvm-link", "time", "CPU time", "peak memory")
	for _, input := range []struct{ flags, object string }{{"-O2", "plain.o"}, {"-O2 -g", "debug.o"}} {
		s := race(b,
			command(b, dir, driver, "ld", "-r", input.object, "--whole-archive", libc, "-o", "ours.bc"),
			command(b, dir, testenv.Tool(b, "llvm-link"), "--disable-verify", "--suppress-warnings", input.object, libc, "-o", "theirs.bc"))
		results.add(input.flags, ratio(s[0].wall, s[1].wall), ratio(s[0].cpu, s[1].cpu), ratio(s[0].peakBytes, s[1].peakBytes))
	}
	results.print(b)
}

// BenchmarkLinkGrowth links programs of ten times the size, in each way that a program can be large.
// A linear link gives at most 10.
func BenchmarkLinkGrowth(b *testing.B) {
	driver, dir := testenv.Driver(b), b.TempDir()
	results := newTable("Linking ten times the program, over linking it once", "-O0 CPU time", "-O0 memory", "-O2 CPU time", "-O2 memory")
	for _, shape := range []struct {
		name      string
		one, many size
	}{
		{"1,000 files", size{1000, 1, 2}, size{10000, 1, 2}},
		{"2,000 functions", size{1, 2000, 2}, size{1, 20000, 2}},
		{"a function with 20,000 data items", size{1, 1, 20000}, size{1, 1, 200000}},
	} {
		shape.one.write(b, filepath.Join(dir, "one.a"))
		shape.many.write(b, filepath.Join(dir, "many.a"))
		var ratios []float64
		for _, level := range []string{"-O0", "-O2"} {
			s := race(b, command(b, dir, driver, "cc", level, "many.a", "-o", "out.pexe"), command(b, dir, driver, "cc", level, "one.a", "-o", "out.pexe"))
			ratios = append(ratios, ratio(s[0].cpu, s[1].cpu), ratio(s[0].peakBytes, s[1].peakBytes))
		}
		results.add(shape.name, ratios...)
	}
	results.print(b)
}

// size is that of a generated program: its files, the functions in each, and the strings in each function's table.
type size struct{ files, functions, items int }

// write makes an archive in which each member needs the one before it: the worst order for a linker that goes in passes.
func (s size) write(b *testing.B, path string) {
	a := &archive.Archive{}
	for file := range s.files {
		data, err := bitcode.Write(s.module(file))
		if err != nil {
			b.Fatal(err)
		}
		a.Members = append(a.Members, archive.Member{Name: fmt.Sprintf("%d.o", file), Data: data})
	}
	slices.Reverse(a.Members)
	if err := a.Index(); err != nil {
		b.Fatal(err)
	}
	data, err := a.Bytes()
	if err == nil {
		err = os.WriteFile(path, data, 0o644)
	}
	if err != nil {
		b.Fatal(err)
	}
}

// module has functions that each print a string of their table and call the next. Its locals have the same names as
// those of every other module.
func (s size) module(file int) *ir.Module {
	m := &ir.Module{Triple: toolchain.Triple}
	signature, first := ir.Func(ir.I32, ir.I32), file*s.functions
	puts := m.Add(ir.NewGlobal(ir.Function, "puts", ir.Func(ir.I32, ir.Ptr)))
	local := func(init *ir.Value) *ir.Value {
		g := m.Add(ir.NewGlobal(ir.Variable, fmt.Sprint("data", len(m.Globals)), init.Type))
		g.Linkage, g.DSOLocal, g.Constant, g.Init = ir.Private, true, true, init
		return g.Ref()
	}
	function := func(number int) *ir.Global {
		if number == 0 {
			return m.Add(ir.NewGlobal(ir.Function, "main", signature))
		}
		return m.Add(ir.NewGlobal(ir.Function, fmt.Sprint("step", number), signature))
	}
	f := function(first)
	for number := first; number < first+s.functions; number++ {
		items := make([]*ir.Value, s.items)
		for i := range items {
			items[i] = local(ir.Bytes(fmt.Appendf(nil, "item %d of %d\x00", i, number)))
		}
		table := local(ir.Aggregate(ir.Array(uint64(s.items), ir.Ptr), items...))
		f.Attrs = &ir.AttrList{Func: ir.AttrSet{{Kind: ir.AttrNoInline}}}
		b := &ir.Builder{Block: f.Define()}
		result := b.Call(puts, b.Load(ir.Ptr, b.GEP(ir.Ptr, table, b.BinaryConst(ir.OpURem, f.Params[0], int64(s.items))), 4))
		if number+1 < s.files*s.functions {
			f = function(number + 1)
			result = b.Call(f, result)
		}
		b.Return(result)
	}
	return m
}
