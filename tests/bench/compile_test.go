package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// BenchmarkCompile shows what the driver adds to the clang command that it runs.
func BenchmarkCompile(b *testing.B) {
	driver, dir := testenv.Driver(b), testenv.Source(b, "zlib")
	if err := os.WriteFile(filepath.Join(dir, "empty.c"), nil, 0o666); err != nil {
		b.Fatal(err)
	}
	results := newTable("pnacl cc -c over its clang command", "elapsed", "CPU")
	for _, flags := range []string{"-O2 deflate.c", "-O2 -g deflate.c", "-O0 deflate.c", "-O2 adler32.c", "-O0 empty.c"} {
		ours := append([]string{driver, "cc", "-c"}, strings.Fields(flags)...)
		// Both start through a shell, which undoes the quoting of clang's command.
		medians := race(b, command(b, dir, append([]string{"sh", "-c", `exec "$@"`, "sh"}, ours...)...), command(b, dir, "sh", "-c", "exec "+plan(b, dir, ours)))
		results.add(flags, ratio(medians[0].wall, medians[1].wall), ratio(medians[0].cpu, medians[1].cpu))
	}
	results.print(b)
}
