package translator_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator"
)

func translateText(t *testing.T, text, arch string, level int) []byte {
	t.Helper()
	file, err := translator.Translate(t.Context(), irtest.Assemble(t, text), translator.Config{Arch: arch, OptLevel: level})
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// LLVM's own readers judge what docs/modules.md promises to a loader.
func TestModuleHasTheSpecifiedForm(t *testing.T) {
	reserved := map[string]string{"aarch64": `\b[xw]28\b|\t[xw]27,|ldp.*[xw]27,.*\[`, "riscv64": `\bs11\b|\ts10,`}
	for _, arch := range testenv.Arches(t) {
		t.Run(arch, func(t *testing.T) {
			module := translateText(t, withRegisterPressure(readText(t, "testdata/library.ll"), 40), arch, 2)
			find := func(pattern, tool string, args ...string) [][]string {
				return regexp.MustCompile(pattern).FindAllStringSubmatch(string(irtest.Filter(t, module, tool, append(args, "-")...)), -1)
			}
			if needs := find(`R_\w+|NEEDED|UND \w`, "llvm-readelf", "--relocations", "--dynamic", "--symbols"); needs != nil {
				t.Errorf("it needs %v", needs)
			}
			if writable := find(`LOAD .* RW`, "llvm-readelf", "--segments"); writable != nil {
				t.Errorf("it has %v", writable)
			}
			functions := find(` FUNC `, "llvm-readelf", "--symbols")
			if frames := find(`FDE cie`, "llvm-dwarfdump", "--eh-frame"); len(frames) != len(functions) {
				t.Errorf("%d of %d functions have call frame information", len(frames), len(functions))
			}
			if pattern := reserved[arch]; pattern != "" {
				if uses := find(".*(?:"+pattern+").*", "llvm-objdump", "-d"); uses != nil {
					t.Errorf("it touches a reserved register: %v", uses)
				}
			}
			if described, err := nexe.ReadModule(module); err != nil || described.Interface.Imports[0].Name != "answer" {
				t.Errorf("its interface is %+v (%v)", described, err)
			}
		})
	}
}

// withRegisterPressure makes _start keep that many vectors of 64 bytes, and as many words, alive at once.
func withRegisterPressure(library string, count int) string {
	var loads, stores strings.Builder
	for i := range count {
		fmt.Fprintf(&loads, "%%w%d = load volatile i32, ptr @cells, align 4\n%%v%[1]d = load volatile <16 x i32>, ptr @cells, align 4\n", i)
		fmt.Fprintf(&stores, "store volatile i32 %%w%d, ptr @cells, align 4\nstore volatile <16 x i32> %%v%[1]d, ptr @cells, align 4\n", i)
	}
	return strings.Replace(library, "@_start() {\n", "@_start() {\n"+loads.String()+stores.String(), 1)
}

func TestModuleRunsInAHost(t *testing.T) {
	binary := host.SignatureOf(host.I32, host.I32, host.I32)
	answer := host.WithImport("answer", binary, func(_ context.Context, _ *host.Instance, args []uint64) (uint64, error) {
		return uint64(int32(args[0]) * int32(args[1])), nil
	})
	for _, level := range []int{0, 2} {
		module, err := host.Load(translateText(t, readText(t, "testdata/library.ll"), "host", level))
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			function string
			a, b     int32
			want     string
		}{
			{"add", 2, 3, "= 5"},
			{"swap", 0, 1, "= 7"},
			{"swap", 0, 2, "= 7"}, // each instance has its own memory
			{"swap", -100_000_000, 0, "invalid memory access"},
			{"divide", -3, 7, "= -28087"},
			{"divide", 1, 0, "division by zero"},
			{"ask", 0, 4, "= -19"},
			{"ask", 1 << 29, 4, "not a function"},
			{"recurse", 1, 2, "stack overflow"},
		} {
			in, err := module.New(t.Context(), answer)
			function, findErr := module.Export(c.function)
			if err = errors.Join(err, findErr); err != nil {
				t.Fatal(err)
			}
			result, err := in.Call(t.Context(), function, binary, host.Bits(uint64(c.a)), host.Bits(uint64(c.b)))
			got := fmt.Sprint("= ", int32(result))
			if failure, ok := errors.AsType[*host.Error](err); ok && slices.Contains(failure.Backtrace, c.function) {
				got = failure.Message
			}
			if !strings.HasSuffix(got, c.want) {
				t.Errorf("at -O%d, %s(%d, %d): got %q (%v), want %q", level, c.function, c.a, c.b, got, err, c.want)
			}
			if err := in.Close(); err != nil {
				t.Error(err)
			}
		}
		if err := module.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestRefusedTranslations(t *testing.T) {
	pexe := irtest.Assemble(t, readText(t, "testdata/library.ll"))
	for want, config := range map[string]translator.Config{
		"runs only whole programs": {Arch: "riscv32-ami"},
		"only for the baseline":    {Arch: "x86-64-v3"},
		"did you mean aarch64":     {Arch: "aarch46"},
		"the levels are 0 to 3":    {OptLevel: 4},
		"must start with + or -":   {Attributes: []string{"avx2"}},
	} {
		if _, err := translator.Translate(t.Context(), pexe, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestVerifyTellsALibrary(t *testing.T) {
	pexe := irtest.Assemble(t, readText(t, "testdata/library.ll"))
	if info, err := translator.Verify(pexe); err != nil || info != (translator.Info{Version: 2, Library: true}) {
		t.Errorf("got %+v, %v", info, err)
	}
	if _, err := translator.Verify(pexe[:len(pexe)/2]); err == nil {
		t.Error("half a pexe passes")
	}
}
