package differential

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var (
	programs  = flag.Int("programs", 8, "how many Csmith programs to compare")
	firstSeed = flag.Int("seed", 1, "the first seed for Csmith")
)

// batchSize programs share one executable: starting the tools, and translating printf, would otherwise take most of the time.
const batchSize = 25

const csmithHeaders = "-I/usr/include/csmith"

var csmithOptions = strings.Fields("--max-funcs 4 --max-block-depth 4 --max-array-dim 2 --max-array-len-per-dim 5 --concise --no-argc")

// TestCsmith compares each program's checksum with that of a native 32-bit build with the same data layout.
// To see one program again, give its seed and -programs=1.
func TestCsmith(t *testing.T) {
	seed, compared, slow := *firstSeed, 0, 0
	for compared < *programs {
		dir, count := t.TempDir(), min(batchSize, *programs-compared)
		candidates := generate(t, dir, seed, count)
		batch, want := runNatively(t, dir, candidates)
		seed, compared, slow = seed+count, compared+len(batch), slow+count-len(batch)
		if slow > compared+batchSize {
			t.Fatalf("only %d of %d programs end natively", compared, compared+slow)
		}
		if len(batch) > 0 {
			t.Run(fmt.Sprintf("seeds-%d-%d", seed-count, seed-1), func(t *testing.T) { compare(t, dir, batch, want) })
		}
	}
	t.Logf("compared %d programs, up to seed %d; left out %d that run too long natively", compared, seed-1, slow)
}

// A program is Csmith's source with a prefix on its global names, so that several can be in one file.
type program struct {
	seed   int
	source []byte
}

var globalName = regexp.MustCompile(`\b(g_\d+|func_\d+|[SU]\d+|main|__undefined)\b`)

func generate(t *testing.T, dir string, seed, count int) []program {
	batch := make([]program, count)
	for i := range batch {
		source := output(t, dir, append([]string{"csmith", "--seed", strconv.Itoa(seed + i)}, csmithOptions...)...)
		batch[i] = program{seed + i, globalName.ReplaceAll(source, fmt.Appendf(nil, "p%d_$1", seed+i))}
	}
	return batch
}

// combine makes one C file. Its main runs the program that its argument names, or else all.
func combine(batch []program) []byte {
	var c bytes.Buffer
	c.WriteString("#include <stdlib.h>\n#include <sys/time.h>\n")
	for _, p := range batch {
		c.Write(p.source)
	}
	c.WriteString(`int main(int argc, char **argv) {
#ifndef __pnacl__
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, 0); /* some of Csmith's programs never end */
#endif
`)
	for _, p := range batch {
		fmt.Fprintf(&c, "  if (argc < 2 || atoi(argv[1]) == %[1]d) printf(\"seed %[1]d: \"), fflush(stdout), crc32_context = -1, p%[1]d_main();\n", p.seed)
	}
	c.WriteString("}\n")
	return c.Bytes()
}

// runNatively returns the programs that end soon, and what they print.
func runNatively(t *testing.T, dir string, candidates []program) (batch []program, printed string) {
	writeFile(t, filepath.Join(dir, "all.c"), combine(candidates))
	output(t, dir, testenv.Tool(t, "clang"), "-m32", "-malign-double", "-O0", "-w", csmithHeaders, "all.c", "-o", "native")
	for _, p := range candidates {
		out, err := exec.CommandContext(t.Context(), filepath.Join(dir, "native"), strconv.Itoa(p.seed)).Output()
		if exit, failed := errors.AsType[*exec.ExitError](err); failed && strings.Contains(exit.Error(), "virtual timer expired") {
			continue
		}
		if err != nil || !bytes.Contains(out, []byte("checksum = ")) {
			t.Fatalf("seed %d, natively: %v: %q", p.seed, err, out)
		}
		batch, printed = append(batch, p), printed+string(out)
	}
	return batch, printed
}

func compare(t *testing.T, dir string, batch []program, want string) {
	writeFile(t, filepath.Join(dir, "batch.c"), combine(batch))
	for _, level := range []string{"-O0", "-O2"} {
		pexe := filepath.Join(dir, "batch"+level+".pexe")
		output(t, dir, testenv.Driver(t), "cc", level, "-w", csmithHeaders, "batch.c", "-o", pexe)
		everywhere(t, pexe, level, func(t *testing.T, got []byte) {
			if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(string(got), "\n")); diff != "" {
				t.Errorf("native (-) and translated (+) differ:\n%s", diff)
			}
		})
	}
}
