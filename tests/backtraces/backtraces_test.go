// Package backtraces has LLVM judge the table of lines, and gives the runtime damaged tables. The scripts backtraces and
// profiles show what a user sees.
package backtraces

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/lines"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// build returns the path of a nexe of the program in testdata.
func build(t *testing.T, arch string, flags ...string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "sort.nexe")
	cmd := exec.CommandContext(t.Context(), testenv.Driver(t), slices.Concat([]string{"c++", "-O2", "--arch", arch, "-o", file, "sort.cpp", "order.cpp"}, flags)...)
	cmd.Dir = "testdata"
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return file
}

func TestTableAgreesWithLLVM(t *testing.T) {
	for i, arch := range testenv.Arches(t) {
		t.Run(arch, func(t *testing.T) {
			t.Parallel()
			name := build(t, arch, []string{"-gdwarf-5", "-gdwarf-4"}[i%2])
			file := must(nexe.Open(must(os.ReadFile(name))))
			table := lines.Table(file.SectionInPlace(nexe.LinesSection))
			start, size := file.Code()
			var addresses bytes.Buffer
			for at := start; at < start+size; at += 4 {
				fmt.Fprintf(&addresses, "%#x\n", at)
			}
			judge := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-symbolizer"), "--obj="+name, "--output-style=JSON", "--no-debuginfod", "--functions=short")
			judge.Stdin = &addresses
			answers, inlined := json.NewDecoder(bytes.NewReader(must(judge.Output()))), 0
			for at := start; at < start+size; at += 4 {
				var answer struct {
					Symbol []struct {
						FunctionName, FileName  string
						Line, Column, StartLine uint32
					}
				}
				if err := answers.Decode(&answer); err != nil {
					t.Fatal(err)
				}
				want, got := answer.Symbol, table.Lookup(uint32(at-nexe.ImageAddress(file.Target)))
				if want[len(want)-1].StartLine == 0 { // it lies in no function that has debug information
					continue
				}
				same := len(got) == len(want)
				for i := 0; same && i < len(got); i++ {
					name, _, _ := strings.Cut(want[i].FunctionName, "<")
					same = got[i].Line == want[i].Line && got[i].Column == want[i].Column && path.Base(got[i].File) == path.Base(want[i].FileName) &&
						(i == len(got)-1 || strings.Contains(got[i].Function, name))
				}
				if inlined += min(len(want)-1, 1); !same {
					t.Fatalf("at %#x we have %+v, and LLVM has %+v", at, got, want)
				}
			}
			if inlined < 50 {
				t.Errorf("only %d places are in inlined code", inlined)
			}
		})
	}
}

// Whatever the tables that the validator does not check may hold, a trap still ends the program as a trap, and prints only text.
func TestDamagedTables(t *testing.T) {
	name := build(t, "host", "-g")
	sound := must(os.ReadFile(name))
	random := rand.New(rand.NewPCG(1, 2))
	outputs := map[string]bool{}
	for round := range 60 {
		data := slices.Clone(sound)
		for _, known := range []string{"before", "order.cpp"} {
			data = bytes.ReplaceAll(data, []byte(known), []byte("\x1b]0\x9b\xc2\x9b"+known[6:]))
		}
		section := must(nexe.Open(data)).SectionInPlace([]string{nexe.LinesSection, ".eh_frame", ".eh_frame_hdr"}[round%3])
		for range round / 3 * len(section) / 100 {
			section[random.IntN(len(section))] = []byte{0, 0x7f, 0xff, byte(random.Uint32())}[random.IntN(4)]
		}
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		output, err := exec.CommandContext(ctx, testenv.Driver(t), "run", name).CombinedOutput()
		cancel()
		text := string(output)
		if exit, _ := errors.AsType[*exec.ExitError](err); exit == nil || exit.ExitCode() != 134 || !strings.HasPrefix(text, "pnacl: trap: explicit trap, in function ?]0??") {
			t.Fatalf("round %d: %v\n%q", round, err, text)
		}
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Fatalf("round %d printed %q", round, text)
		}
		outputs[text] = true
	}
	if len(outputs) < 5 {
		t.Errorf("the damage gave only %d different backtraces", len(outputs))
	}
}
