package bitcode_test

import (
	"bytes"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// FuzzRead holds that nothing panics, and that whatever reads and checks also writes to a file that does.
// Our own files are the better seeds: their records are whole bytes, so a changed byte is a changed operand.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"globals.ll", "instructions.ll", "debug.ll", "native.ll"} {
		data := assembled(f, name)
		f.Add(data)
		f.Add(rewrite(f, data))
	}
	f.Fuzz(readCheckWrite)
}

func readCheckWrite(t *testing.T, data []byte) {
	m, err := bitcode.Read(data)
	if err != nil || ir.Check(m) != nil {
		return
	}
	written, err := bitcode.Write(m)
	if err != nil {
		return
	}
	again, err := bitcode.Read(written)
	if err == nil {
		err = ir.Check(again)
	}
	if err != nil {
		t.Fatalf("our own output is refused: %v", err)
	}
	if rewritten, err := bitcode.Write(again); err != nil || !bytes.Equal(written, rewritten) {
		t.Fatalf("our own output does not write back the same: %v", err)
	}
	for _, g := range m.Globals {
		g.Pos()
		for v := range g.Instructions() {
			v.Pos()
		}
	}
	m.StripDebug()
	if _, err := bitcode.Write(m); err != nil {
		t.Fatalf("the stripped module cannot be written: %v", err)
	}
}
