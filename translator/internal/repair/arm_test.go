package repair

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// armAccesses has each way to address memory that llc may choose, though it seldom chooses most. r0 points to the middle of a
// buffer, and r1 is 8.
var armAccesses = strings.Split(`ldr r2, [r0, #4]
ldr r2, [r0], r1
ldr r2, [r0, #-4093]
ldrsh r0, [r0, #-2]
ldrb r1, [r0, r1, lsl #2]
ldr r2, [r1, r0]
ldr r2, [r0, -r1]
ldr r2, [r0, r1, asr #1]
ldrd r2, r3, [r0, #-8]
ldr r2, [r0, r1]!
ldr r2, [r0, #-4]!
str r2, [r0, #-4093]
str r2, [r0, r1, lsl #2]
strb r1, [r0, -r1]
strh r2, [r0, #-2]
strd r2, r3, [r0, r1]
strd r0, r1, [r0, #-8]
str r0, [r0, r1]
str r0, [r0, #-4]
strb r2, [r0, r0, lsr #24]
strb r2, [r0, r0, asr #24]
str r2, [r0, -r1, lsl #1]!
uxtb r1, r1; str r2, [r1, r0]
ldmdb r0, {r2, r3}
ldmda r0, {r0, r2}
ldmdb r0!, {r2, r3}
stmdb r0, {r0, r1, r2}
stmda r0!, {r2, r3}
vldr d0, [r0, #-1020]
vstr s1, [r0, #-4]
vldmdb r0!, {d0, d1}
vstmdb r0!, {s0, s1, s2}`, "\n")

// The program calls each function on a fresh buffer, and writes the buffer with the registers at its start.
const armCaller = `.macro try function
  ldr r0, =buffer
  mov r1, #0
1:mul r2, r1, r0
  add r2, r2, r1
  str r2, [r0, r1]
  add r1, r1, #4
  cmp r1, #8192
  bne 1b
  ldm r0, {r2-r4}
  vldm r0, {d0, d1}
  add r0, r0, #4096
  mov r1, #8
  bl \function
  ldr r5, =buffer
  stm r5!, {r0-r4}
  vstm r5, {d0, d1}
  mov r0, #1
  ldr r1, =buffer
  mov r2, #8192
  mov r7, #4
  svc 0
.endm
.comm buffer, 8192, 8
.globl _start
_start:
`

func TestArmRepairsKeepTheMeaning(t *testing.T) {
	target, _ := isa.Lookup("arm")
	filter := func(input []byte, tool string, args ...string) []byte {
		var stderr bytes.Buffer
		cmd := exec.Command(testenv.Tool(t, tool), args...)
		cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", tool, err, &stderr)
		}
		return out
	}
	encode := func(text []byte) []byte { return filter(text, "llvm-mc", "-triple="+target.Triple, "-show-encoding") }
	repair := func(encoded []byte) []byte {
		text, err := Assembly(encoded, target, nil)
		if err != nil {
			t.Fatal(err)
		}
		text, _, _ = bytes.Cut(text, []byte(".section "+NamesSection))
		return text
	}
	var functions []byte
	caller := armCaller
	for i, access := range armAccesses {
		functions = fmt.Appendf(functions, ".type f%d,%%function\nf%[1]d: %s\nbx lr\n.size f%[1]d, .-f%[1]d\n", i, access)
		caller += fmt.Sprintf("try f%d\n", i)
	}
	caller += "mov r0, #0\nmov r7, #1\nsvc 0\n.ltorg\n"
	run := func(functions []byte) [][]byte {
		object, program := filepath.Join(t.TempDir(), "o"), filepath.Join(t.TempDir(), "program")
		filter(append([]byte(caller), functions...), "llvm-mc", "-triple="+target.Triple, "-filetype=obj", "-o", object)
		filter(nil, "ld.lld", "-Tbss=0x10000000", object, "-o", program)
		return slices.Collect(slices.Chunk(filter(nil, target.Qemu, program), 8192))
	}

	repaired := repair(encode(functions))
	if masks := bytes.Count(repaired, []byte("bic ")); masks != len(armAccesses) {
		t.Errorf("%d accesses got %d masks", len(armAccesses), masks)
	}
	if again := repair(encode(repaired)); !bytes.Equal(encode(again), encode(repaired)) {
		t.Errorf("an access is still not shown safe:\n%s", again)
	}
	got, want := run(repaired), run(functions)
	for i, access := range armAccesses {
		if !bytes.Equal(got[i], want[i]) {
			t.Errorf("%s has another effect once it is repaired", access)
		}
	}
}
