package main

import (
	"errors"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"
)

// The head is 16 bits wide, so the tape is a ring.
var tapeType = types.NewArray(1<<16, types.I8)

type loop struct{ test, after *ir.Block }

type compiler struct {
	block            *ir.Block // where the next instruction goes
	tape, head       value.Value
	getchar, putchar *ir.Func
	open             []loop
}

// compile makes a module whose main runs the program. Input and output come from libc.
func compile(program string) (*ir.Module, error) {
	m := ir.NewModule()
	c := &compiler{
		block:   m.NewFunc("main", types.I32).NewBlock(""),
		tape:    m.NewGlobalDef("tape", constant.NewZeroInitializer(tapeType)),
		head:    m.NewGlobalDef("head", constant.NewInt(types.I16, 0)),
		getchar: m.NewFunc("getchar", types.I32),
		putchar: m.NewFunc("putchar", types.I32, ir.NewParam("c", types.I32)),
	}
	for _, command := range program {
		if command == ']' && len(c.open) == 0 {
			return nil, errors.New("a ] has no [")
		}
		c.emit(command)
	}
	if len(c.open) > 0 {
		return nil, errors.New("a [ has no ]")
	}
	c.block.NewRet(constant.NewInt(types.I32, 0))
	return m, nil
}

func (c *compiler) emit(command rune) {
	switch b := c.block; command {
	case '>':
		c.add(types.I16, c.head, 1)
	case '<':
		c.add(types.I16, c.head, -1)
	case '+':
		c.add(types.I8, c.cell(), 1)
	case '-':
		c.add(types.I8, c.cell(), -1)
	case '.':
		b.NewCall(c.putchar, b.NewZExt(b.NewLoad(types.I8, c.cell()), types.I32))
	case ',': // the end of the input reads as 255
		b.NewStore(b.NewTrunc(b.NewCall(c.getchar), types.I8), c.cell())
	case '[':
		test, body, after := b.Parent.NewBlock(""), b.Parent.NewBlock(""), b.Parent.NewBlock("")
		b.NewBr(test)
		c.block = test
		test.NewCondBr(test.NewICmp(enum.IPredNE, test.NewLoad(types.I8, c.cell()), constant.NewInt(types.I8, 0)), body, after)
		c.block, c.open = body, append(c.open, loop{test, after})
	case ']':
		inner := c.open[len(c.open)-1]
		b.NewBr(inner.test)
		c.block, c.open = inner.after, c.open[:len(c.open)-1]
	}
}

// cell is the address under the head.
func (c *compiler) cell() value.Value {
	index := c.block.NewZExt(c.block.NewLoad(types.I16, c.head), types.I32)
	return c.block.NewGetElementPtr(tapeType, c.tape, constant.NewInt(types.I32, 0), index)
}

func (c *compiler) add(t *types.IntType, address value.Value, n int64) {
	c.block.NewStore(c.block.NewAdd(c.block.NewLoad(t, address), constant.NewInt(t, n)), address)
}
