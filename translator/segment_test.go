package translator_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/translator"
)

// These tests judge x86-64 machine code, since llc can drop an access's segment after the IR has been checked.

var (
	// Besides the sandbox, code reaches its native frame, its constants, and the words and pointers of the thread block.
	plainAccess = regexp.MustCompile(`%gs:|\(%r[si]p[,)]|^(lea|nop)|^(mov|cmp|add|sub|test)l\t.*-0x3[37bf]\(%\w+\)|^(mov|call)q\t\*?-0x(2f|27|1f)\(%\w+\)`)
	// It also reaches tables through a register: of functions, of services, of a switch, and of two constants.
	tableAccess = regexp.MustCompile(`^(call|jmp)q\t\*|^movq\t(\(%\w+,%\w+,8\)|0x\w+\(%rax\)), |^movslq\t\(%\w+,%\w+,4\)|^\w+s[sd]\t\(%\w+,%\w+,[48]\), %xmm`)
)

// checkAccesses reports each instruction that reaches memory in a form that is not allowed.
func checkAccesses(t *testing.T, module []byte) {
	t.Helper()
	var function string
	var hasFramePointer bool
	relative := 0
	for line := range strings.Lines(string(irtest.Filter(t, module, "llvm-objdump", "-d", "--no-show-raw-insn", "--no-leading-addr", "-"))) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), "#")
		relative += strings.Count(line, "%gs:")
		switch {
		case strings.HasSuffix(line, ">:"):
			function, hasFramePointer = line, false
		case line == "movq\t%rsp, %rbp":
			hasFramePointer = true
		case !memoryOperand.MatchString(line), hasFramePointer && strings.Contains(line, "(%rbp"):
		case plainAccess.MatchString(line):
		case !tableAccess.MatchString(line), strings.HasPrefix(function, "<access"): // those have no table
			t.Errorf("%s %s", function, line)
		}
	}
	if relative < 1000 {
		t.Errorf("only %d accesses are relative to the base", relative)
	}
}

// memoryOperand matches an address in registers, or an absolute one that is no branch's target.
var memoryOperand = regexp.MustCompile(`\([%,]|[\t ]-?0x\w+(,|\s*$)`)

// everyAccess is a library with each atomic operation, width and use of its result, and each kind of plain access.
func everyAccess(library string) string {
	var text, calls strings.Builder
	count := 0
	define := func(t, body string) {
		count++
		fmt.Fprintf(&text, "define internal void @access%d(ptr %%p, ptr %%q, i32 %%i) {\n%%x = load T, ptr %%q, align 1\n%s\nret void\n}\n", count, body)
		fmt.Fprintf(&calls, "call void @access%d(ptr %%p, ptr %%p, i32 0)\n", count)
		library += strings.ReplaceAll(text.String(), "T", t)
		text.Reset()
	}
	const keepFlag = "\n%wide = zext i1 %flag to i8\nstore i8 %wide, ptr %q, align 1"
	for _, t := range []string{"i8", "i16", "i32", "i64"} {
		for op := range strings.FieldsSeq("xchg add sub and nand or xor max min umax umin") {
			atomic := func(operand string) string {
				return "%old = atomicrmw " + op + " ptr %p, T " + operand + " seq_cst, align 8\n"
			}
			define(t, atomic("%x"))
			define(t, atomic("0")+"store T %old, ptr %q, align 1")
			define(t, atomic("%x")+"%flag = icmp eq T %old, %x"+keepFlag)
			define(t, atomic("4")+"%bit = and T %old, 4\n%flag = icmp ne T %bit, 0"+keepFlag)
			define(t, atomic("-5")+"%bit = and T %old, 4\nstore T %bit, ptr %q, align 1")
			define(t, atomic("%x")+"%new = add T %old, %x\n%flag = icmp slt T %new, 0"+keepFlag)
		}
		define(t, "%pair = cmpxchg ptr %p, T %x, T 1 seq_cst seq_cst, align 8\n%flag = extractvalue { T, i1 } %pair, 1"+keepFlag)
		define(t, "%y = load atomic T, ptr %p seq_cst, align 8\nstore atomic T %y, ptr %q seq_cst, align 8")
	}
	for _, t := range []string{"i8", "i24", "i56", "i128", "i176", "i1024"} {
		define(t, "%y = load T, ptr %p, align 1\n%z = lshr T %x, %y\nstore T %z, ptr %p, align 1")
	}
	for _, lane := range []string{"i8", "i16", "i32", "i64", "float", "double"} {
		add := map[bool]string{true: "add", false: "fadd"}[lane[0] == 'i']
		for _, lanes := range []int{2, 3, 4, 8, 16} {
			t := fmt.Sprintf("<%d x %s>", lanes, lane)
			keepLane := "\nstore " + lane + " %lane, ptr %q, align 1"
			for _, index := range []string{"%i", "1"} {
				define(t, "%lane = extractelement T %x, i32 "+index+keepLane)
				define(t, "%y = "+add+" T %x, %x\nstore T %y, ptr %p, align 1\n%lane = extractelement T %y, i32 "+index+keepLane)
				define(t, "%lane = load "+lane+", ptr %p, align 1\n%y = insertelement T %x, "+lane+" %lane, i32 "+index+"\nstore T %y, ptr %q, align 1")
			}
		}
	}
	return strings.Replace(library, "@_start() {\n", "@_start() {\n%p = load ptr, ptr @cells, align 4\n"+calls.String(), 1)
}

func TestEveryAccessKeepsItsSegment(t *testing.T) {
	for _, level := range []int{0, 2} {
		t.Run(fmt.Sprint("O", level), func(t *testing.T) {
			checkAccesses(t, translateText(t, everyAccess(libraryText(t)), "x86-64", level))
		})
	}
}

// linkCXX links testdata/library.cc, with much of libc and libc++.
func linkCXX(t *testing.T) []byte {
	t.Helper()
	testenv.Long(t)
	path := filepath.Join(t.TempDir(), "library.pexe")
	link := exec.Command(testenv.Driver(t), "c++", "-O2", "--library", "-Wl,--export=describe,--export=insist", "testdata/library.cc", "-o", path)
	if out, err := link.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	pexe, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return pexe
}

func TestRealLibrary(t *testing.T) {
	pexe := linkCXX(t)
	translate := func(t *testing.T, arch string, level int) []byte {
		module, err := translator.Translate(t.Context(), pexe, translator.Config{Arch: arch, OptLevel: level})
		if err != nil {
			t.Fatal(err)
		}
		return module
	}
	for _, level := range []int{0, 2} {
		t.Run(fmt.Sprint("keeps its segment at O", level), func(t *testing.T) {
			checkAccesses(t, translate(t, "x86-64", level))
		})
	}
	t.Run("names the caller of a failed assertion", func(t *testing.T) {
		module, err := host.Load(translate(t, "host", 2))
		if err != nil {
			t.Fatal(err)
		}
		in, err := module.New(t.Context())
		insist, findErr := module.Export("insist")
		if err = errors.Join(err, findErr); err != nil {
			t.Fatal(err)
		}
		_, err = in.Call(t.Context(), insist, host.SignatureOf(host.None, host.I32), host.Bits(0))
		if failure, ok := errors.AsType[*host.Error](err); !ok || !slices.Contains(failure.Backtrace, "insist") {
			t.Errorf("got %v", err)
		}
		if err := errors.Join(in.Close(), module.Close()); err != nil {
			t.Error(err)
		}
	})
}
