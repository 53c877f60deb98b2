package bench

import (
	"strconv"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func BenchmarkSanitizer(b *testing.B) {
	t := newTable("CPU time with -fsanitize=address on x86-64, over that of", "the plain nexe")
	for _, name := range []string{"zlib", "lua", "sqlite"} {
		b.Run(name, func(b *testing.B) {
			p, flag := named(b, name), "-fsanitize=address"
			objects := p.objects([]string{flag}, testdata(b, "workloads/main.c"))
			checked := made(b, name+".asan.pexe", append([]string{testenv.Driver(b), "cc", "-O2", flag}, objects...))
			scale := strconv.Itoa(p.scale)
			m := race(b, command(b, "", p.nexe(checked, "x86-64"), scale), command(b, "", p.nexe(p.pexe(), "x86-64"), scale))
			t.add(name, ratio(m[0].cpu, m[1].cpu))
		})
	}
	t.print(b)
}
