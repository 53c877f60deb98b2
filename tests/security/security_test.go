package security

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// canaryValue is what the runtime keeps in pnacl_canary, and checks whenever a program ends.
const canaryValue = "PNcanary"

// depth depends on the size of an ISA's frames.
var depth = regexp.MustCompile(`\d+ more calls`)

// runEverywhere runs each case on each ISA. All but those that are only "confined" must also agree.
func runEverywhere(t *testing.T, pexe string, cases []testCase, flags ...string) {
	first := map[string]result{}
	for _, arch := range testenv.Arches(t) {
		t.Run(arch, func(t *testing.T) {
			p := translate(t, pexe, arch, flags...)
			for _, c := range cases {
				t.Run(c.name, func(t *testing.T) {
					before := describeOutside(t, p.root)
					r := p.run(t, c)
					r.check(t, c)
					if diff := cmp.Diff(before, describeOutside(t, p.root)); diff != "" {
						t.Errorf("the program changed files outside its folder:\n%s", diff)
					}
					r.stderr = depth.ReplaceAllString(strings.ReplaceAll(r.stderr, p.root, ""), "")
					if other, seen := first[c.name]; seen && other != r && c.outcome != "confined" {
						t.Errorf("got %q, but another ISA gave %q", r, other)
					} else if !seen {
						first[c.name] = r
					}
				})
			}
		})
	}
}

func compile(t testing.TB, sources ...string) string {
	pexe := filepath.Join(t.TempDir(), "program.pexe")
	pnacl(t, append([]string{"cc", "-O1", "-w", "-I../../toolchain/runtime", "-o", pexe}, sources...)...)
	return pexe
}

var cSources = []string{"testdata/main.c", "testdata/memory.c", "testdata/arguments.c", "testdata/escapes.c", "testdata/services.c"}

func TestC(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	runEverywhere(t, compile(t, cSources...), casesIn(t, cSources...))
}

// assemble makes a pexe with LLVM's own assembler, so that nothing of ours tidies it.
func assemble(t testing.TB, text string) string { return assembleAs(t, 1, text) }

func assembleAs(t testing.TB, version int, text string) string {
	pexe := filepath.Join(t.TempDir(), "program.pexe")
	cmd := exec.Command(testenv.Tool(t, "llvm-as"), "-o", pexe)
	cmd.Stdin = strings.NewReader(fmt.Sprintf("%s!pnacl.abi = !{!0}\n!0 = !{i32 %d}\n", text, version))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("llvm-as: %v\n%s", err, output)
	}
	return pexe
}

func handmade(t testing.TB) (text string, cases []testCase) {
	source, err := os.ReadFile("testdata/handmade.ll")
	must(t, err)
	cases = casesIn(t, "testdata/handmade.ll")
	var arms, blocks strings.Builder
	for _, c := range cases {
		fmt.Fprintf(&arms, " i32 %d, label %%%s", c.index, c.name)
		fmt.Fprintf(&blocks, "%s:\n call void @%[1]s(i32 %%canary, i32 %%zero)\n ret void\n", c.name)
	}
	return fmt.Sprintf(`%s
define internal void @dispatch(i32 %%case, i32 %%canary, i32 %%zero) {
 switch i32 %%case, label %%none [%s ]
%snone:
 ret void
}
`, source, &arms, &blocks), cases
}

func TestHandmade(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	text, cases := handmade(t)
	pexe := assemble(t, text)
	for _, level := range []string{"-O0", "-O2"} {
		t.Run(level, func(t *testing.T) { runEverywhere(t, pexe, cases, level) })
	}
}

func TestRefused(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	examples, err := txtar.ParseFile("testdata/refused.txtar")
	must(t, err)
	for _, example := range examples.Files {
		t.Run(example.Name, func(t *testing.T) {
			want, _, _ := strings.Cut(strings.TrimPrefix(string(example.Data), "; "), "\n")
			pexe := assemble(t, string(example.Data)+"define void @_start() {\n ret void\n}\n")
			for _, arch := range testenv.Arches(t) {
				output, err := exec.Command(testenv.Driver(t), "translate", "--arch", arch, "-o", pexe+".nexe", pexe).CombinedOutput()
				message := strings.ReplaceAll(string(output), pexe, "")
				if _, absent := os.Stat(pexe + ".nexe"); err == nil || absent == nil || !strings.Contains(message, want) {
					t.Errorf("%s: want a refusal with %q; got %v\n%s", arch, want, err, output)
				}
			}
		})
	}
}

// The other tests rely on the runtime to notice a changed canary.
func TestDamagedCanaryIsNoticed(t *testing.T) {
	testenv.Long(t)
	p := translate(t, assemble(t, "define void @_start() {\n ret void\n}\n"), "host")
	image, err := os.ReadFile(p.nexe)
	must(t, err)
	file, err := elf.NewFile(bytes.NewReader(image))
	must(t, err)
	segment := file.Progs[slices.IndexFunc(file.Progs, func(s *elf.Prog) bool { return s.Type == elf.PT_LOAD && p.canary-s.Vaddr < s.Filesz })]
	canary := image[segment.Off+p.canary-segment.Vaddr:]
	if r := p.run(t, testCase{}); r.ending != "status 0" || !bytes.HasPrefix(canary, []byte(canaryValue)) {
		t.Fatalf("with the canary at %q: %q", canary[:8], r)
	}
	canary[0]++
	must(t, os.WriteFile(p.nexe, image, 0o755))
	if r := p.run(t, testCase{}); r.ending != "status 125" || !strings.Contains(r.stderr, "overwritten") {
		t.Errorf("with a damaged canary: %q", r)
	}
}
