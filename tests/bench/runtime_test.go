package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// each runs measure as a sub-benchmark for every workload.
func each(b *testing.B, measure func(p *program)) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) { measure(w.unpack(b)) })
	}
}

func BenchmarkRunTime(b *testing.B) {
	t := newTable("Run time of the x86-64 nexe, over that of", "clang -O2 -flto", "wasm2c", "V8")
	chart := newTable("Run time on x86-64, over that of clang -O2 -flto with glibc; less is better", "pnacl", "wasm2c", "V8")
	each(b, func(p *program) {
		scale, module := strconv.Itoa(p.scale), p.wasm()
		m := race(p.b,
			command(p.b, "", p.nexe(p.pexe(), "x86-64"), scale),
			command(p.b, "", p.native("x86-64"), scale),
			command(p.b, "", p.wasm2c(module), scale),
			command(p.b, "", testenv.Tool(p.b, "node"), "--no-liftoff", testdata(p.b, "wasm/run.js"), module, scale))
		t.add(p.name, ratio(m[0].wall, m[1].wall), ratio(m[0].wall, m[2].wall), ratio(m[0].wall, m[3].wall))
		chart.add(p.name, ratio(m[0].wall, m[1].wall), ratio(m[2].wall, m[1].wall), ratio(m[3].wall, m[1].wall))
	})
	t.withMean().print(b)
	chart.withMean().draw(b, "performance.svg")
}

func BenchmarkInstructions(b *testing.B) {
	t := newTable("Executed instructions, over those of clang -O2 -flto for the same ISA", isa.Names()...)
	count := newCounter(b)
	each(b, func(p *program) {
		pexe, scale := p.pexe(), strconv.Itoa(p.scale/10)
		var ratios []float64
		for _, target := range isa.All {
			ours, got := count(p.b, target.Qemu, p.nexe(pexe, target.Name), scale)
			native, want := count(p.b, target.Qemu, p.native(target.Name), scale)
			if got != want {
				p.b.Fatalf("on %s the nexe printed %q, and native code %q", target.Name, got, want)
			}
			ratios = append(ratios, ratio(ours, native))
		}
		t.add(p.name, ratios...)
	})
	t.withMean().print(b)
}

func BenchmarkExceptions(b *testing.B) {
	p := named(b, "cxx")
	with, without := p.nexe(p.pexe(), "x86-64"), p.nexe(p.pexe("-fno-exceptions"), "x86-64")
	m := race(b, command(b, "", with, fmt.Sprint(p.scale)), command(b, "", without, fmt.Sprint(p.scale)))
	count := newCounter(b)
	countWith, _ := count(b, "qemu-x86_64", with, "10")
	countWithout, _ := count(b, "qemu-x86_64", without, "10")
	t := newTable("C++ that throws nothing, over the same with -fno-exceptions", "run time", "instructions")
	t.add(p.name, ratio(m[0].wall, m[1].wall), ratio(countWith, countWithout))
	t.print(b)
}

// newCounter returns a function that runs a program under qemu, and gives its executed instructions and its output.
func newCounter(b testing.TB) func(b testing.TB, qemu string, program ...string) (uint64, string) {
	plugin := made(b, "count.so", []string{testenv.Tool(b, "clang"), "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", testdata(b, "count.c")})
	return func(b testing.TB, qemu string, program ...string) (uint64, string) {
		output := run(b, "", append([]string{testenv.Tool(b, qemu), "-plugin", plugin}, program...)...).output
		output, last, _ := strings.Cut(output, "instructions: ")
		count, err := strconv.ParseUint(strings.TrimSpace(last), 10, 64)
		if err != nil {
			b.Fatalf("%s gave no count for %s: %v", qemu, program[0], err)
		}
		return count, output
	}
}
