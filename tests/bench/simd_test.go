package bench

import (
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// BenchmarkSIMD times xxHash's XXH3, unchanged, with its plain C and with its code for two CPUs.
func BenchmarkSIMD(b *testing.B) {
	dir := source(b, "xxhash")
	build := func(name string, words ...string) contender {
		common := []string{"-O2", "-I", dir, testdata(b, "simd/xxh3.c")}
		return command(b, "", made(b, name, slices.Concat(words, common)))
	}
	pnacl, clang := testenv.Driver(b), testenv.Tool(b, "clang")
	m := race(b,
		build("xxh3-plain", pnacl, "cc", "--arch=x86-64", "-DWANT=XXH_SCALAR"),
		build("xxh3-native", clang, "-DWANT=XXH_SSE2"),
		build("xxh3-sse2", pnacl, "cc", "--arch=x86-64", "-DWANT=XXH_SSE2", "-msimd128", "-msse2"),
		build("xxh3-neon", pnacl, "cc", "--arch=x86-64", "-DWANT=XXH_NEON", "-msimd128", "-mfpu=neon"))
	t := newTable("CPU time of XXH3 on x86-64, over", "its plain C as a nexe", "native SSE2")
	t.add("-msimd128 -msse2", ratio(m[2].cpu, m[0].cpu), ratio(m[2].cpu, m[1].cpu))
	t.add("-msimd128 -mfpu=neon", ratio(m[3].cpu, m[0].cpu), ratio(m[3].cpu, m[1].cpu))
	t.print(b)
}
