package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// BenchmarkGrowth builds programs of ten times the size, in each way that a program can be large.
// Linear growth gives at most 10.
func BenchmarkGrowth(b *testing.B) {
	driver, dir, translator := testenv.Driver(b), b.TempDir(), newTranslator(b)
	results := newTable("Ten times the program, over once", "link CPU", "link memory", "translation CPU", "translation memory")
	for _, shape := range []struct {
		name      string
		one, many size
	}{
		{"500 files", size{500, 1, 2}, size{5000, 1, 2}},
		{"1,000 functions", size{1, 1000, 2}, size{1, 10000, 2}},
		{"a function with 10,000 data items", size{1, 1, 10000}, size{1, 1, 100000}},
	} {
		shape.one.write(b, filepath.Join(dir, "one.a"))
		shape.many.write(b, filepath.Join(dir, "many.a"))
		s := race(b,
			weighed(b, dir, driver, "cc", "-O2", "many.a", "-o", "many.pexe"),
			weighed(b, dir, driver, "cc", "-O2", "one.a", "-o", "one.pexe"),
			translator.cold("-O2", filepath.Join(dir, "many.pexe")),
			translator.cold("-O2", filepath.Join(dir, "one.pexe")))
		results.add(shape.name, ratio(s[0].cpu, s[1].cpu), ratio(s[0].peakBytes, s[1].peakBytes),
			ratio(s[2].cpu, s[3].cpu), ratio(s[2].peakBytes, s[3].peakBytes))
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
