package bench

import (
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// BenchmarkLink reads, links and writes SQLite and all of libc. Neither side optimizes.
func BenchmarkLink(b *testing.B) {
	driver, dir := testenv.Driver(b), b.TempDir()
	libc := filepath.Join(sysroot(b), "lib", "libc.a")
	debug := object(b, filepath.Join(amalgamation(b), "sqlite3.c"), "-O2", "-g", "-w")
	run(b, dir, driver, "strip", "-S", debug, "-o", "plain.o")

	results := newTable("Linking SQLite with libc, over llvm-link", "time", "CPU time", "peak memory")
	for _, input := range []struct{ flags, object string }{{"-O2", "plain.o"}, {"-O2 -g", debug}} {
		s := race(b,
			weighed(b, dir, driver, "ld", "-r", input.object, "--whole-archive", libc, "-o", "ours.bc"),
			weighed(b, dir, testenv.Tool(b, "llvm-link"), "--disable-verify", "--suppress-warnings", input.object, libc, "-o", "theirs.bc"))
		results.add(input.flags, ratio(s[0].wall, s[1].wall), ratio(s[0].cpu, s[1].cpu), ratio(s[0].peakBytes, s[1].peakBytes))
	}
	results.print(b)
}

func sysroot(b testing.TB) string {
	tools, err := toolchain.Find(toolchain.Options{})
	if err != nil {
		b.Fatal(err)
	}
	dir, err := tools.Sysroot(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	return dir
}
