package rv32_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/rv32"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

func output(t testing.TB, stdin []byte, tool string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, tool), args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}

// assemble links statements that end with ";" or a line. LLVM encodes each, and its qualifier is put in afterwards.
func assemble(t testing.TB, source string) string {
	t.Helper()
	text, qualifiers := ".globl _start\n_start:\n", map[string]byte{}
	for statement := range strings.FieldsFuncSeq(source, func(r rune) bool { return r == ';' || r == '\n' }) {
		prefix, rest, _ := strings.Cut(strings.TrimSpace(statement), ".")
		if bits, ok := map[string]byte{"g": 0, "ct": 0, "a": 1, "m": 1, "p": 2}[prefix]; ok {
			label := fmt.Sprint("qualified", len(qualifiers))
			qualifiers[label], statement = bits, label+": "+rest
		}
		text += statement + "\n"
	}
	object, path := filepath.Join(t.TempDir(), "program.o"), filepath.Join(t.TempDir(), "program")
	output(t, []byte(text), "llvm-mc", "-triple=riscv32", "-mattr=+m", "-filetype=obj", "-o", object)
	data := output(t, nil, "ld.lld", object, "-o", "-")
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	symbols, _ := file.Symbols()
	for _, s := range symbols {
		if bits, ok := qualifiers[s.Name]; ok {
			section := file.Sections[s.Section]
			data[section.Offset+s.Value-section.Addr] &= bits | ^byte(3)
		}
	}
	if err := os.WriteFile(path, data, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

const exit = "; li a7, 94; ecall;"

// Each program leaves its answer in a0, which starts as 0. s0 points at a word that holds 7.
func TestQualifiers(t *testing.T) {
	const four = "addi a0, a0, 1; p.addi a0, a0, 2; m.addi a0, a0, 4; g.addi a0, a0, 8;"
	const store = "li t0, 9; g.lw t0, 0(s0); p.sw t0, 0(s0); 1: lw a0, 0(s0)"
	const recursive = `li a1, 3; jal f; j 9f
		f:; p.addi sp, sp, -16; sw ra, 0(sp); p.addi a1, a1, -1
		a.beqz zero, 1f; beqz a1, 1f; jal f
		1:; addi a0, a0, 1; g.addi a0, a0, 16; p.lw ra, 0(sp); p.addi sp, sp, 16; ret
		9:`
	for _, c := range []struct {
		name, source string
		want         int
	}{
		{"standard mode", four, 1 + 2},
		{"mimicry mode", "a.beqz zero, 1f;" + four + "1:", 2 + 8},
		{"a branch that is not taken does not activate", "a.bnez zero, 1f;" + four + "1:", 1 + 2},
		{"the exit is in standard mode", "a.beqz zero, 1f; nop; 1:" + four, 1 + 2},
		{"an empty region", "a.beqz zero, 1f; 1:" + four, 1 + 2},
		{"the exit activates again", "a.beqz zero, 1f; nop; 1:; a.beqz zero, 2f;" + four + "2: addi a0, a0, 16", 2 + 8 + 16},
		{"a nested activation is ignored", "a.beqz zero, 2f; a.beqz zero, 1f; nop; 1:" + four + "2:", 2 + 8},
		{"an inner region activates alone", "a.bnez zero, 2f; a.beqz zero, 1f; li a0, 64; 1:" + four + "2:", 1 + 2},
		{"a loop activates each time", "li t0, 3; 2:; a.beqz zero, 1f; g.addi a0, a0, 1; 1: addi t0, t0, -1; bnez t0, 2b", 3},
		{"a store always takes effect", "a.beqz zero, 1f; sw zero, 0(s0); 1: lw a0, 0(s0)", 0},
		{"a ghost load undoes a mimicked store", "a.beqz zero, 1f;" + store, 7},
		{"a ghost load leaves a real store", "a.bnez zero, 1f;" + store, 9},
		{"a mimicked load writes nothing", "a.beqz zero, 1f; lw a0, 0(s0); 1:", 0},
		{"branches always take effect", `a.beqz zero, 1f; beqz zero, 2f; p.li a0, 1; 2:; p.beqz zero, 3f; p.li a0, 2
			3:; ct.beqz zero, 4f; p.li a0, 3; 4:; ct.bnez zero, 1f; p.addi a0, a0, 8; 1:`, 8},
		{"a call links in mimicry mode", "a.beqz zero, 1f; jal f; 1: j 9f; f:" + four + "ret; 9:", 2 + 8},
		{"an activating call", "a.jal f; addi a0, a0, 16; j 9f; f:" + four + "ret; 9:", 2 + 8 + 16},
		{"an activating indirect call", "la t0, f; a.jalr t0; addi a0, a0, 16; j 9f; f:" + four + "ret; 9:", 2 + 8 + 16},
		{"a nested activating jump does not link", "a.beqz zero, 1f; a.jal a0, 1f; p.li a0, 1; 1:", 0},
		{"a ghost jump links only in mimicry mode", "g.jal t0, 2f; 2:; a.beqz zero, 1f; g.jal t1, 1f; 1: snez t0, t0; snez t1, t1; slli t0, t0, 1; or a0, t0, t1", 1},
		{"recursion leaves at the last exit", recursive, 16 + 16 + 1},
		{"the counter", "a.beqz zero, 1f; p.csrr a0, 0x7ff; 1: csrr t0, 0x7ff; add a0, a0, t0", 1},
		{"entry and exit", "a.beqz zero, 1f; p.csrr t0, 0x7df; p.csrr t1, 0x7ef; 1: sub a0, t1, t0", 12},
		{"no entry and no exit", "csrr t0, 0x7df; csrr t1, 0x7ef; and a0, t0, t1; srli a0, a0, 24", 0x7f},
		{"clearing the counter", "a.beqz zero, 1f; csrwi 0x7ff, 0;" + four + "1:", 1 + 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, _, _ := testenv.Simulate(t, nil, nil, assemble(t, "la s0, seven;"+c.source+exit+".data; seven: .word 7"))
			if got != (rv32.Exit{Status: c.want}) {
				t.Errorf("got %+v, want the status %d", got, c.want)
			}
		})
	}
}

func TestBothModesHaveOneTrace(t *testing.T) {
	run := func(branch string, args ...string) (summary trace.Summary, status int) {
		path := assemble(t, "lw t0, 0(sp); addi t0, t0, -1; la s0, word;"+branch+
			" t0, 1f; li t1, 9; g.lw t1, 0(s0); p.sw t1, 0(s0); 1: lw a0, 0(s0)"+exit+".data; word: .word 7")
		var events []trace.Event
		got, _, _ := testenv.Simulate(t, func(batch []trace.Event) error { events = append(events, batch...); return nil }, nil, append([]string{path}, args...)...)
		_ = summary.Observe(events[2:]) // the first load is from the stack, which the arguments move
		return summary, got.Status
	}
	mimicked, kept := run("a.beqz")
	executed, stored := run("a.beqz", "argument")
	if mimicked != executed || executed.Instructions != 10 || executed.Accesses != 3 || kept != 7 || stored != 9 {
		t.Errorf("mimicked: %+v and %d; executed: %+v and %d", mimicked, kept, executed, stored)
	}
	if skipped, _ := run("beqz"); skipped == executed {
		t.Error("a normal branch leaves no mark on the trace")
	}
}

func TestFaults(t *testing.T) {
	for source, want := range map[string]syscall.Signal{
		"lw a0, 8(zero)":                      syscall.SIGSEGV,
		"a.beqz zero, 1f; lw a0, 8(zero); 1:": syscall.SIGSEGV,
		"lw a0, -2(zero)":                     syscall.SIGSEGV,
		"jr sp":                               syscall.SIGSEGV,
		"la t0, _start; jr 2(t0)":             syscall.SIGSEGV,
		"ebreak":                              syscall.SIGTRAP,
		"unimp":                               syscall.SIGILL,
		".word 0x0000202f":                    syscall.SIGILL, // amoadd.w
	} {
		if got, _, _ := testenv.Simulate(t, nil, nil, assemble(t, source+exit)); got.Signal != want {
			t.Errorf("%s: got %+v, want %v", source, got, want)
		}
	}
}

func read(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSystemCallInMimicryModeIsRefused(t *testing.T) {
	process := rv32.Process{Executable: read(t, assemble(t, "li a7, 94; a.beqz zero, 1f; ecall; 1:"+exit))}
	if _, err := process.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "in mimicry mode") {
		t.Errorf("got %v", err)
	}
}

func TestDisassemble(t *testing.T) {
	want := []string{"a.beq", "ct.bne", "p.blt", "bge", "a.jal", "g.jal", "g.lw", "p.sw", "p.add", "m.mul", "add"}
	path := assemble(t, `a.beq a0, a1, 1f; ct.bne a0, a1, 1f; p.blt a0, a1, 1f; bge a0, a1, 1f; a.jal 1f; g.jal 1f
		1:; g.lw a0, 4(a1); p.sw a0, 4(a1); p.add a0, a1, a2; m.mul a0, a1, a2; add a0, a1, a2`)
	text, err := rv32.Disassemble(read(t, path), func(plain []byte) ([]byte, error) {
		return output(t, plain, "llvm-objdump", "--disassemble", "--no-show-raw-insn", "--mattr=+m", "-"), nil
	})
	var got []string
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); line[0] == ' ' {
			got = append(got, words[1])
		}
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

// randomProgram runs every RV32IM instruction on awkward operands, and writes each result. x1 points at the results.
func randomProgram(random *rand.Rand, count int) string {
	var b strings.Builder
	emit := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	oneOf := func(names string) string { all := strings.Fields(names); return all[random.IntN(len(all))] }
	register := func() string {
		if n := random.IntN(30); n > 0 {
			return fmt.Sprint("x", n+2)
		}
		return "x0"
	}
	value := func() int32 {
		return [...]int32{0, 1, -1, -1 << 31, 1<<31 - 1, 32, random.Int32(), -random.Int32() >> random.IntN(32)}[random.IntN(8)]
	}
	small := func() int { return random.IntN(4096) - 2048 }
	emit("la x1, results; la x2, scratch + 2048")
	for n := 3; n < 32; n++ {
		emit("li x%d, %d", n, value())
	}
	for range count {
		rd := register()
		switch random.IntN(12) {
		case 0, 1:
			emit("li %s, %d", rd, value())
		case 2, 3, 4:
			emit("%s %s, %s, %s", oneOf("add sub sll slt sltu xor srl sra or and mul mulh mulhsu mulhu div divu rem remu"), rd, register(), register())
		case 5:
			emit("%s %s, %s, %d", oneOf("addi slti sltiu xori ori andi"), rd, register(), small())
		case 6:
			emit("%s %s, %s, %d", oneOf("slli srli srai"), rd, register(), random.IntN(32))
		case 7:
			emit("%s %s, %d; fence", oneOf("lui auipc"), rd, random.IntN(1<<20))
		case 8:
			emit("%s %s, %d(x2)", oneOf("lb lh lw lbu lhu"), rd, small())
		case 9:
			emit("%s %s, %d(x2)", oneOf("sb sh sw"), rd, small())
		case 10: // forwards and backwards, over a random gap
			branch := fmt.Sprintf("%s %s, %s,", oneOf("beq bne blt bge bltu bgeu"), register(), register())
			emit("%s 2f; j 3f; 1: j 3f; .skip %d; 2: %s 1b; ebreak; 3:", branch, 4*random.IntN(1<<random.IntN(10)), branch)
		case 11:
			offset := small()
			emit("jal %s, 2f; 1: j 3f; .skip %d; 2: la x3, 1b - %d + %d; jalr %s, %d(x3); 3:", register(), 4*random.IntN(1<<random.IntN(11)), offset, random.IntN(2), rd, offset)
		}
		emit("sw %s, 0(x1); addi x1, x1, 4", rd)
	}
	emit("li a0, 1; la a1, results; li a2, %d; li a7, 64; ecall; li a0, 0"+exit, 4*count+4100)
	emit(".data; results: .skip %d; scratch:", 4*count)
	for range 1025 {
		emit(".word %d", random.Uint32())
	}
	return b.String()
}

func TestBaseISAAgreesWithQemu(t *testing.T) {
	tracer := testenv.NewTracer(t)
	for seed := range uint64(3) {
		path := assemble(t, randomProgram(rand.New(rand.NewPCG(seed, 0)), 3000))
		wantTrace, want := tracer.Run(t, "qemu-riscv32", nil, path)
		var gotTrace trace.Summary
		exit, got, _ := testenv.Simulate(t, gotTrace.Observe, nil, path)
		if exit != (rv32.Exit{}) || len(got) != len(want) {
			t.Fatalf("seed %d: %+v, and %d bytes for qemu's %d", seed, exit, len(got), len(want))
		}
		for i := 0; i < len(want); i += 4 {
			if got[i:i+4] != want[i:i+4] {
				t.Fatalf("seed %d: result %d is %#x, and under qemu %#x", seed, i/4,
					binary.LittleEndian.Uint32([]byte(got[i:])), binary.LittleEndian.Uint32([]byte(want[i:])))
			}
		}
		if gotTrace != wantTrace {
			t.Fatalf("seed %d: the trace is %+v, and under qemu %+v", seed, gotTrace, wantTrace)
		}
	}
}

// FuzzLoad stops at the first system call, which would be the host's.
func FuzzLoad(f *testing.F) {
	f.Add(read(f, assemble(f, "la s0, word; a.beqz zero, 1f; g.lw t0, 0(s0); p.sw t0, 0(s0); 1: jal 1b; .data; word: .word 7")))
	f.Fuzz(func(t *testing.T, executable []byte) {
		stop := errors.New("one slice is enough")
		process := rv32.Process{Executable: executable, Observe: func([]trace.Event) error { return stop }}
		_, _ = process.Run(t.Context())
		_, _ = rv32.Disassemble(executable, func([]byte) ([]byte, error) { return nil, nil })
	})
}

func BenchmarkRun(b *testing.B) {
	const rounds, perRound = 10_000_000, 6
	executable := read(b, assemble(b, fmt.Sprintf("li t0, %d; 1: lw t1, -4(sp); add t1, t1, t0; xor t2, t2, t1; sw t2, -4(sp); addi t0, t0, -1; bnez t0, 1b", rounds)+exit))
	for name, observe := range map[string]trace.Observer{"plain": nil, "traced": new(trace.Summary).Observe} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := (&rv32.Process{Executable: executable, Observe: observe}).Run(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)*rounds*perRound/1e6/b.Elapsed().Seconds(), "Minstr/s")
		})
	}
}
