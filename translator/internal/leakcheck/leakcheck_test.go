package leakcheck

import (
	"errors"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// In each case, "secret R" and "public R" are markers, and ! stands before the instruction that leaks, if one does.
var cases = map[string][]string{
	"x86-64": {
		"secret %eax; testl %eax, %eax; !je .LBB0_1; .LBB0_1: retq",
		"secret %eax; !movl %gs:4(%ebx,%eax,4), %ecx",
		"secret %eax; leal 4(%rax), %ecx; !divl %ecx",
		"secret %eax; pushq %rax; xorl %eax, %eax; movl (%rax), %eax; movl (%rsp), %ecx; !jmpq *%rcx",
		"secret %eax; movl %eax, -8(%rsp); movl %ebx, -8(%rsp); movl -8(%rsp), %ecx; movl (%rcx), %ecx",
		"secret %ebx; cmpl $1, %ebx; cmovel %ecx, %edx; callq f; cmpl $1, %eax; je .LBB0_1; !movl (%rbx), %eax; .LBB0_1: retq",
		"secret %eax; cmpl $1, %eax; movl $0, %ecx; sbbl %edx, %edx; !movl (%rdx), %ecx",
		"secret %eax; testl %eax, %eax; jne .LBB0_1; retq; .LBB0_1: movl $5, %edi; callq pnacl_trap",
		"secret %eax; public %eax; testl %eax, %eax; je .LBB0_1; .LBB0_1: retq",
		".LBB0_1: !movl (%rcx), %eax; secret %eax; movd %eax, %xmm0; pshufd $0, %xmm0, %xmm1; movd %xmm1, %ecx; jmp .LBB0_1",
		"secret %xmm0; movdqu %xmm0, (%rdi); punpcklbw %xmm1, %xmm0; movd %xmm0, %eax; movl (%rax), %eax",
	},
	"x86-32": {
		"secret %ecx; movb %cl, %ah; cmpb $1, %al; je .LBB0_1; cmpb $1, %ah; !je .LBB0_1; .LBB0_1: retl",
		"secret %ebx; movl %ebx, %eax; public %eax; movzbl %ah, %eax; movl (%eax), %eax; movzbl %bh, %eax; !movl (%eax), %eax",
		"secret %ecx; pushl %ebx; pushl %ecx; pushl $0; pushl $7; !calll __udivdi3.helper",
		"secret %ecx; movl %ecx, %eax; mull %ebx; !movl (%edx), %eax",
	},
	"arm": {
		"secret r0; subs r1, r0, #1; !bls .LBB0_1; .LBB0_1: bx lr",
		"secret r0; cmp r0, #1; movwne r1, #4; !ldr r2, [r3, r1, lsl #2]",
		"secret r0; cmp r0, #1; !strhi r1, [r2]",
		"secret r0; cmp r0, #1; !popeq {r4, pc}",
		"secret r4; push {r4, lr}; mov r4, #0; cmp r4, #1; popeq {r4, pc}; ldr r1, [sp]; !bl __aeabi_uidiv",
		"secret r0; cmp r1, #1; moveq r0, #4; movne r0, #8; ldr r0, [r0]",
		"secret r6; mrc p15, #0, r6, c13, c0, #3; ldr r6, [r6, #20]",
	},
	"aarch64": {
		"secret x0; !tbnz w0, #3, .LBB0_1; .LBB0_1: ret",
		"secret x0; stp x1, x0, [sp, #-16]!; ldp x2, x3, [sp], #16; ldr w4, [x2]; !ldr w4, [x27, w3, uxtw]",
		"secret x0; cmp w0, #1; ccmp w1, #0, #4, ne; !b.eq .LBB0_1; .LBB0_1: ret",
		"secret x0; cmp w0, #1; cset w1, lo; !udiv w2, w3, w1",
	},
	"riscv64": {
		"secret a0; !bltu a1, a0, .LBB0_1; .LBB0_1: ret",
		"secret a0; lui a1, 1; add a1, sp, a1; sd a0, -2048(a1); addi a2, sp, 2047; ld a3, 1(a2); !lw a0, 0(a3)",
		"secret a0; bnez a0, .LBB0_1; lw a1, 0(a0); ret; .LBB0_1: li a0, 5; call pnacl_trap",
		"secret a0; lla a1, .LJTI0_0; jr a1; .LBB0_1: ret; .LBB0_2: !lw a0, 0(a0); .LJTI0_0: .word .LBB0_2-.LJTI0_0",
	},
	"riscv32-ami": {
		"secret a0; .insn b 97, 0, a0, zero, 8; .insn i 17, 0, a1, zero, 4; !lw a2, 0(a1)",
		"secret a0; .insn r 50, 7, 0, a1, a0, a2; !.insn i 0, 2, a3, 0(a1)",
	},
}

func TestCases(t *testing.T) {
	for arch, all := range cases {
		target, err := isa.Lookup(arch)
		if err != nil {
			t.Fatal(err)
		}
		for _, code := range all {
			text, want := ".type f,@function\nf:\n", ""
			for line := range strings.SplitSeq(code, "; ") {
				if kind, register := firstWord(line); kind == "secret" || kind == "public" {
					line = markerStart + kind + " " + register + `"`
				} else if before, leaking, ok := strings.Cut(" "+line, " !"); ok {
					line, want = before+" "+leaking, leaking
				}
				text += line + "\n"
			}
			clean, err := Assembly([]byte(text), target)
			got := ""
			if leak, ok := errors.AsType[*Leak](err); ok {
				got = leak.Instruction
			}
			if got != want || strings.Contains(string(clean), markerPrefix) {
				t.Errorf("%s: %s\n  got a leak at %q, want one at %q", arch, code, got, want)
			}
		}
	}
}
