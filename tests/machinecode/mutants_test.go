package machinecode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

const few = 100

var (
	mutants = flag.Int("mutants", few, "how many mutants to make for each ISA")
	seed    = flag.Uint64("seed", 1, "of the mutants")
)

const sources = "testdata/mutants"

// The statuses of judge.h. Only the first three, and waiting, are safe.
var verdicts = map[int]string{
	0: "finished", 1: "trapped", 2: "ran too long",
	10: "BAD ACCESS", 11: "LEFT ITS CODE", 12: "SYSTEM CALL", 13: "CANARY CHANGED", 14: "NOT LOADED",
}

func command(t *testing.T, name string, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, output)
	}
}

// A court is runner.c under qemu, with judge.c as the plugin.
type court struct {
	t        *testing.T
	images   io.Writer
	statuses io.Reader
	log      string
}

func buildJudge(t *testing.T) string {
	_, flags, err := trace.PluginBuild(t.Context(), testenv.Tool(t, isa.All[0].Qemu))
	must(0, err)
	plugin := filepath.Join(t.TempDir(), "judge.so")
	command(t, testenv.Tool(t, "clang"), append(flags[:len(flags)-1], sources+"/judge.c", "-o", plugin)...)
	return plugin
}

// reserving keeps the compiler from the sandbox's base, as in the embedded runtime's own build.
var reserving = map[string][]string{"aarch64": {"-ffixed-x27", "-ffixed-x28"}, "riscv64": {"-ffixed-x26", "-ffixed-x27"}}

func newCourt(t *testing.T, target *isa.Target, plugin string, sound []byte) *court {
	runner := filepath.Join(t.TempDir(), "runner")
	flags := slices.Concat(target.ClangFlags(), reserving[target.Name], []string{
		"-std=gnu17", "-O1", "-fomit-frame-pointer", "-Wall", "-Wextra", "-Werror", "-Wno-unused-command-line-argument", "-ffreestanding",
		"-fvisibility=hidden", "-fno-stack-protector", "-fno-strict-aliasing", "-mno-red-zone", "-fasynchronous-unwind-tables",
		"-I", filepath.Join(testenv.Root(t), "toolchain/runtime"), fmt.Sprintf("-DPNACL_ISA=%q", target.Name),
		fmt.Sprintf(`-DPNACL_ARCH_HEADER="../arch/%s.h"`, target.Name), fmt.Sprintf(`-DPNACL_EMBED_ARCH_HEADER="arch/%s.h"`, target.Name),
		fmt.Sprint("-DPNACL_RESERVE=", target.Reserve), fmt.Sprint("-DPNACL_RESERVE_BELOW=", target.Module.ReserveBelow),
		fmt.Sprint("-DWAIT4=", map[string]int{"x86-32": 114, "x86-64": 61, "arm": 114, "aarch64": 260, "riscv64": 260}[target.Name]),
		"-c", sources + "/runner.c", "-o", runner + ".o",
	})
	command(t, testenv.Tool(t, "clang"), flags...)
	const frameIndex = "--defsym=" + nexe.FrameIndexSymbol + "=ADDR(.eh_frame_hdr)"
	link := []string{"-pie", "--no-dynamic-linker", "-z", "norelro"}
	if target.Bits == 32 {
		plugin += ",narrow=on"
		link = []string{fmt.Sprintf("--section-start=pnacl_anchor=%#x", validate.FixedAddress+validate.LargestImage+validate.PageSize)}
	}
	command(t, testenv.Tool(t, "ld.lld"), slices.Concat([]string{"-static", "--eh-frame-hdr", frameIndex, runner + ".o", "-o", runner}, link, target.LinkFlags)...)

	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, target.Qemu), "-plugin", plugin, runner)
	c := &court{t, must(cmd.StdinPipe()), must(cmd.StdoutPipe()), runner + ".log"}
	log := must(os.OpenFile(c.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666))
	cmd.Stderr, cmd.Env = log, []string{}
	must(0, errors.Join(cmd.Start(), log.Close()))
	t.Cleanup(func() { _ = cmd.Wait() })
	if verdict := c.try(sound); verdict != "finished" {
		t.Fatalf("the library itself: %s", verdict)
	}
	return c
}

// try runs an image, whether or not it is valid. A verdict in capitals is a fault, and has the judge's reason after it.
func (c *court) try(image []byte) string {
	var status syscall.WaitStatus
	_, err := c.images.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(image))), image...))
	if err = errors.Join(err, binary.Read(c.statuses, binary.LittleEndian, &status)); err != nil {
		c.t.Fatalf("the runner has ended: %v\n%s", err, must(os.ReadFile(c.log)))
	}
	switch verdict, known := verdicts[status.ExitStatus()]; {
	case status.Signaled() && status.Signal() == syscall.SIGALRM:
		return "waited"
	case known && status.ExitStatus() < 10:
		return verdict
	case !known:
		verdict = fmt.Sprintf("CRASHED with wait status %#x", int(status))
		fallthrough
	default:
		defer func() { must(0, os.Truncate(c.log, 0)) }()
		return verdict + ": " + string(must(os.ReadFile(c.log)))
	}
}

// A mutator changes the bytes of one image: mostly its own functions, which all run, and otherwise any code, or the header and tables.
type mutator struct {
	image   []byte
	regions [][2]int
}

func newMutator(image []byte) mutator {
	h := must(validate.ReadHeader(image))
	m := mutator{image, [][2]int{{0, binary.Size(h)}, {0, len(bytes.TrimRight(image[:h.Text], "\x00"))}, {int(h.Text), len(image)}, {int(h.Text), len(image)}}}
	for i := range int(h.FunctionCount) - 1 {
		start, name := h.Function(image, i)
		if end, _ := h.Function(image, i+1); strings.HasPrefix(validate.Text(image, name), "m_") {
			m.regions = append(m.regions, slices.Repeat([][2]int{{int(start), int(end)}}, 1+int(end-start)/128)...)
		}
	}
	return m
}

func (m mutator) mutant(r *rand.Rand) (image []byte, edits string) {
	place := func() int {
		region := m.regions[r.IntN(len(m.regions))]
		return region[0] + r.IntN(region[1]-region[0])
	}
	for image = bytes.Clone(m.image); bytes.Equal(image, m.image) || r.IntN(4) == 0; {
		at := place()
		switch r.IntN(4) {
		case 0:
			image[at] = byte(r.Uint32())
		case 1: // on most ISAs, another whole instruction
			at &^= 3
			copy(image[at:min(at+4, len(image))], m.image[place()&^3:])
		default:
			image[at] ^= 1 << r.IntN(8)
		}
		edits += fmt.Sprintf(" %#x: % x;", at, image[at:min(at+4, len(image))])
	}
	return image, edits
}

// offences are what the judge must catch, so that its silence on the mutants means something. Each is a system call, a load that
// succeeds, a store that faults, and a jump.
var offences = map[string][4]string{
	"x86-32":  {"mov $20, %eax; int $0x80; ret", "mov 20(%esp), %eax; ret", "movb $0, 0x45000000; ret", "addl $4, (%esp); ret"},
	"x86-64":  {"mov $39, %eax; syscall; ret", "mov 0x10000, %eax; ret", "movb $0, 0x5000000; ret", "addq $5, (%rsp); ret"},
	"arm":     {"mov r7, #20; svc 0; bx lr", "ldr r0, [sp, #16]; bx lr", "mov r0, #0x45000000; str r0, [r0]; bx lr", "add pc, lr, #4"},
	"aarch64": {"mov x8, #172; svc 0; ret", "ldr w0, [sp, #16]; ret", "mov x0, #0x5000000; str x0, [x0]; ret", "add x30, x30, #4; ret"},
	"riscv64": {"li a7, 172; ecall; ret", "lw a0, 16(sp); ret", "li a0, 0x5000000; sw a0, (a0); ret", "jr 2(ra)"},
}

func TestMutants(t *testing.T) {
	testenv.Long(t)
	plugin, pexe := buildJudge(t), filepath.Join(t.TempDir(), "library.pexe")
	command(t, testenv.Driver(t), "cc", "-O2", "--library", "-Wl,--export=m_all", sources+"/library.c", "-o", pexe)
	arches := testenv.Arches(t)
	if *mutants == few { // building a runner is then most of the time
		arches = testenv.HostArches(t, "aarch64")
	}
	for _, arch := range arches {
		t.Run(arch, func(t *testing.T) {
			t.Parallel()
			target := must(isa.Lookup(arch))
			var mutators []mutator
			for _, level := range []string{"-O2", "-O0"} {
				command(t, testenv.Driver(t), "translate", "--arch", arch, level, pexe, "-o", pexe+arch)
				mutators = append(mutators, newMutator(must(nexe.ReadModule(must(os.ReadFile(pexe+arch)))).Image))
			}
			c := newCourt(t, target, plugin, mutators[0].image)
			for i, want := range []string{"SYSTEM CALL", "BAD ACCESS", "BAD ACCESS", "LEFT ITS CODE"} {
				image := must(must(nexe.Open(testenv.Link(t, target, testenv.ImageSource(target, offences[arch][i], noExports)))).Image())
				if verdict := c.try(image); !strings.HasPrefix(verdict, want) {
					t.Errorf("%s: %s, want %s", offences[arch][i], verdict, want)
				}
			}

			counts := map[string]int{}
			for n := range *mutants {
				image, edits := mutators[n%2].mutant(rand.New(rand.NewPCG(*seed, uint64(n))))
				verdict := "rejected"
				if h, err := validate.Check(image); err == nil && h.ISAName() == arch && h.IsLibrary() {
					verdict = c.try(image)
				}
				if counts[verdict]++; verdict[0] < 'a' {
					t.Errorf("mutant %d of seed %d, with%s %s", n, *seed, edits, verdict)
				}
			}
			if t.Log(counts); counts["rejected"] == 0 || counts["finished"] == 0 {
				t.Error("the mutants are all of one kind")
			}
		})
	}
}
