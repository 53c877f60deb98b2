package bench

import (
	"os"
	"regexp"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// buildBoth compiles a program of testdata/libc into ./nexe, and with glibc into ./native.
func buildBoth(b *testing.B, name string) (dir string) {
	dir = b.TempDir()
	source := testdata(b, "libc/"+name)
	run(b, dir, testenv.Driver(b), "cc", "--arch=host", "-O2", "-fno-builtin", source, "-o", "nexe")
	run(b, dir, testenv.Tool(b, "clang"), "-O2", "-fno-builtin", source, "-o", "native")
	return dir
}

func BenchmarkThreads(b *testing.B) {
	dir := buildBoth(b, "parallel.c")
	m := race(b, command(b, dir, "./nexe", "1"), command(b, dir, "./nexe", "2"),
		command(b, dir, "./native", "1"), command(b, dir, "./native", "2"))
	t := newTable("Speed on two threads, over that on one", "nexe", "native")
	t.add("allocate, sort, lock", ratio(m[0].wall, m[1].wall), ratio(m[2].wall, m[3].wall))
	t.print(b)
}

func BenchmarkLibc(b *testing.B) {
	dir := buildBoth(b, "routines.c")
	source, err := os.ReadFile(testdata(b, "libc/routines.c"))
	if err != nil {
		b.Fatal(err)
	}
	t := newTable("CPU time of libc's routines, over that of", "glibc")
	for _, match := range regexp.MustCompile(`ROUTINE\("(.*?)"`).FindAllStringSubmatch(string(source), -1) {
		m := race(b, command(b, dir, "./nexe", match[1]), command(b, dir, "./native", match[1]))
		t.add(match[1], ratio(m[0].cpu, m[1].cpu))
	}
	t.print(b)
}
