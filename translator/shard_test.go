package translator

import (
	"fmt"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// chain is a module of functions that each call the one before. The edited one is a little longer.
func chain(edited int) *ir.Module {
	m := &ir.Module{}
	for i := range 1000 {
		f := m.Add(ir.NewGlobal(ir.Function, fmt.Sprint("f", i), ir.Func(ir.I32, ir.I32)))
		b := &ir.Builder{Block: f.Define()}
		x := b.Call(m.Globals[max(i-1, 0)], f.Params[0])
		for range 20 + i%200 {
			x = b.BinaryConst(ir.OpMul, x, 3)
		}
		if i == edited {
			x = b.BinaryConst(ir.OpAdd, x, 1)
		}
		b.Return(x)
	}
	return m
}

func TestAnEditChangesOneShard(t *testing.T) {
	written := func(m *ir.Module) map[string]bool {
		all, functions := map[string]bool{}, 0
		for _, shard := range split(m, shardSize(2), 1) {
			data, err := bitcode.Write(shard)
			if err != nil {
				t.Fatal(err)
			}
			all[string(data)], functions = true, functions+len(shard.Globals)
		}
		if functions != len(m.Globals) || len(all) < 8 {
			t.Fatalf("%d shards hold %d of %d functions", len(all), functions, len(m.Globals))
		}
		return all
	}
	before, changed := written(chain(-1)), 0
	for shard := range written(chain(500)) {
		if !before[shard] {
			changed++
		}
	}
	if changed != 1 {
		t.Errorf("%d shards changed, want 1", changed)
	}
}
