package translator

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// These programs get their markers, and none of the hardening, as if a pass or llc had undone that.
func TestLeakInMachineCodeFailsTheTranslation(t *testing.T) {
	for _, c := range []struct {
		code, refusal string
		isOn          func(*isa.Target) bool
	}{
		{"%r = add i32 %s, 1", "", nil},
		{"%p = inttoptr i32 %s to ptr\n%r = load i32, ptr %p", "a secret decides this address", nil},
		{"%r = udiv i32 %s, %n", "a secret decides how long this division takes", nil},
		// This has no branch, but RISC-V has no instruction that chooses.
		{"%c = icmp ult i32 %s, 77\n%r = select i1 %c, i32 %n, i32 1234", "a secret decides this branch", (*isa.Target).IsRISCV},
	} {
		pexe := irtest.Assemble(t, `target datalayout = "`+abi.DataLayout+`"
			target triple = "`+abi.Triple+`"
			@key = internal global [8 x i8] zeroinitializer, align 4
			define void @_start() {
				%n = load volatile i32, ptr @key
				%s = load volatile i32, ptr @key
				`+c.code+`
				store volatile i32 %r, ptr @key
				ret void
			}
			!pnacl.abi = !{!0}
			!0 = !{i32 2}`)
		for _, target := range slices.Concat(isa.All, isa.OnRequest) {
			err := translateMarked(t.Context(), pexe, target.Name)
			if isRefused := c.refusal != "" && (c.isOn == nil || c.isOn(target)); !isRefused && err != nil {
				t.Errorf("%s, %q: %v", target.Name, c.code, err)
			} else if isRefused && (err == nil || !strings.Contains(err.Error(), "in function _start, "+c.refusal)) {
				t.Errorf("%s, %q: got %v, want a refusal with %q", target.Name, c.code, err, c.refusal)
			}
		}
	}
}

// translateMarked marks the second value of _start as a secret.
func translateMarked(ctx context.Context, pexe []byte, arch string) error {
	u, err := newUnit(pexe, Config{Arch: arch, OptLevel: 2})
	if err != nil {
		return err
	}
	steps := slices.Clone(passes)
	steps[slices.Index(pass.Names(steps), "harden")].Run = func(u *unit, _ context.Context) error {
		start, marker := u.module.Find(abi.EntryStart), u.module.Symbols().Declare(abi.SecretMarker+"i32", ir.Func(ir.I32, ir.I32))
		load := start.Blocks[0].Values[1]
		call := &ir.Value{Op: ir.OpCall, Type: ir.I32, Elem: marker.Type}
		start.Replace(map[*ir.Value]*ir.Value{load: call})
		call.Args = []*ir.Value{marker.Ref(), load}
		start.Blocks[0].Insert(2, call)
		return nil
	}
	if err := pass.Run(ctx, u, steps); err != nil {
		return err
	}
	_, err = u.generateCode(ctx)
	return err
}
