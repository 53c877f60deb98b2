package ir

import (
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLayoutIsThePortableMachines(t *testing.T) {
	for _, c := range []struct {
		t           *Type
		size, align uint64
	}{
		{I1, 1, 1}, {Int(24), 4, 4}, {I64, 8, 8}, {I128, 16, 16}, {Ptr, 4, 4}, {F64, 8, 8},
		{Struct(I8, F64, I8), 24, 8}, {PackedStruct(I8, F64), 9, 1}, {Array(3, I16), 6, 2}, {Vector(3, F32), 16, 16},
		{Array(1<<60, Array(1<<60, I64)), HugeSize, 8},
	} {
		if c.t.Size() != c.size || c.t.Align() != c.align {
			t.Errorf("%v has size %d and alignment %d, want %d and %d", c.t, c.t.Size(), c.t.Align(), c.size, c.align)
		}
	}
}

func TestConstantsWrapToTheirWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, n := rapid.IntRange(1, 200).Draw(t, "width"), rapid.Int64().Draw(t, "n")
		want := new(big.Int).Mod(big.NewInt(n), new(big.Int).Lsh(big.NewInt(1), uint(width)))
		if got := Const(Int(width), n).Big(); got.Cmp(want) != 0 {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestReplaceWithFollowsChains(t *testing.T) {
	a, b, c := NewGlobal(Variable, "a", I8), NewGlobal(Variable, "b", I8), NewGlobal(Variable, "c", I8)
	use := a.Ref()
	a.ReplaceWith(b.Ref())
	b.ReplaceWith(c.Ref())
	if use.Global != c {
		t.Errorf("a use of a names %s, want c", use.Global.Name)
	}
}

// randomGraph makes a function in which each block computes one value, and may use that of any block.
func randomGraph(t *rapid.T) (*Module, *Global) {
	m := &Module{}
	f := m.Add(NewGlobal(Function, "f", Func(Void, I1)))
	f.Define()
	for range rapid.IntRange(1, 12).Draw(t, "blocks") {
		f.NewBlock()
	}
	target := func() *Block { return f.Blocks[rapid.IntRange(1, len(f.Blocks)-1).Draw(t, "target")] }
	for _, block := range f.Blocks {
		b := &Builder{Block: block}
		b.BinaryConst(OpAdd, Const32(0), 1)
		b.Branch(f.Params[0], target(), target())
	}
	f.Prune()
	return m, f
}

func TestDominanceAgreesWithItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, f := randomGraph(t)
		dom := f.Dominators()
		for _, without := range f.Blocks {
			reached := map[*Block]bool{}
			var walk func(*Block)
			walk = func(b *Block) {
				if b != without && !reached[b] {
					reached[b] = true
					for _, s := range b.Succs() {
						walk(s)
					}
				}
			}
			walk(f.Blocks[0])
			for _, b := range f.Blocks {
				if dom.Dominates(without, b) == reached[b] {
					t.Fatalf("Dominates(%d, %d) = %v", without.ID, b.ID, reached[b])
				}
			}
		}
	})
}

func TestRepairSSARestoresDominance(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, f := randomGraph(t)
		for _, b := range f.Blocks {
			b.Values[0].Args[0] = f.Blocks[rapid.IntRange(0, len(f.Blocks)-1).Draw(t, "source")].Values[0]
		}
		f.RepairSSA()
		if err := Check(m); err != nil {
			t.Fatal(err)
		}
	})
}

func TestRewriteTellsPhisOfSplitBlocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, f := randomGraph(t)
		for _, b := range f.Blocks[1:] {
			b.Values[0].Args[0] = b.Values[0]
		}
		f.RepairSSA()
		f.Rewrite(func(b *Builder, v *Value) *Value {
			if v.Op != OpAdd {
				return v
			}
			next := b.NewBlock()
			b.Jump(next)
			b.Block = next
			return b.Binary(OpSub, v.Args[0], v.Args[1])
		})
		if err := Check(m); err != nil {
			t.Fatal(err)
		}
	})
}

func TestCheckRefuses(t *testing.T) {
	for want, build := range map[string]func(b *Builder, x *Value){
		"no terminator":            func(*Builder, *Value) {},
		"middle of a block":        func(b *Builder, x *Value) { b.Return(x); b.Return(x) },
		"cannot have the operands": func(b *Builder, x *Value) { b.Return(b.Binary(OpAdd, x, Const(I64, 1))) },
		"not in the function":      func(b *Builder, x *Value) { b.Return(&Value{Op: OpAdd, Type: I32}) },
		"not in the module":        func(b *Builder, _ *Value) { b.Return(b.Load(I32, NewGlobal(Variable, "g", I32).Ref(), 4)) },
		"has a predecessor":        func(b *Builder, _ *Value) { b.Jump(b.Block) },
		"may not have run": func(b *Builder, x *Value) {
			sum := b.Binary(OpAdd, x, x)
			sum.Args[0] = sum
			b.Return(sum)
		},
		"one input for each edge": func(b *Builder, _ *Value) {
			next := b.NewBlock()
			b.Jump(next)
			b.Block = next
			b.Return(b.Phi(I32))
		},
	} {
		m := &Module{}
		f := m.Add(NewGlobal(Function, "f", Func(I32, I32)))
		b := &Builder{Block: f.Define()}
		build(b, f.Params[0])
		if err := Check(m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
