package bench

import (
	"fmt"
	"path/filepath"
	"slices"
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
	t := newTable("Run time of the x86-64 nexe, over that of", "clang -O2 -flto", "wasm2c", "Wasmtime", "V8")
	chart := newTable("Run time on x86-64, over that of clang -O2 -flto with glibc; less is better", "pnacl", "wasm2c", "Wasmtime", "V8")
	each(b, func(p *program) {
		commands := [][]string{{p.nexe(p.pexe(), "x86-64")}, {p.native("x86-64")}}
		if p.hasWasm() {
			module := p.wasm()
			commands = append(commands, []string{p.wasm2c(module)}, p.wasmtime(module),
				[]string{testenv.Tool(p.b, "node"), "--no-liftoff", testdata(p.b, "wasm/run.js"), module})
		}
		m := p.race(commands...)
		oursOver, overNative := []float64{ratio(m[0].wall, m[1].wall)}, []float64{ratio(m[0].wall, m[1].wall)}
		for _, peer := range m[2:] {
			oursOver, overNative = append(oursOver, ratio(m[0].wall, peer.wall)), append(overNative, ratio(peer.wall, m[1].wall))
		}
		t.add(p.name, oursOver...)
		chart.add(p.name, overNative...)
	})
	t.withMean().print(b)
	chart.withMean().draw(b, "performance.svg")
}

// BenchmarkTuned adds what a user can: this CPU, and a profile. The profile is of a tenth of the same work.
func BenchmarkTuned(b *testing.B) {
	cpu := isa.BestHere().Label()
	t := newTable("Run time over that of clang -O2 -flto, where this CPU is "+cpu,
		"nexe", "for this CPU", "and with a profile", "native, for this CPU and with a profile")
	each(b, func(p *program) {
		const generate = "-fprofile-generate=."
		ours := p.profile(testenv.Driver(p.b), "run", "--dir", ".", p.nexe(p.pexe(generate), "x86-64"))
		theirs := p.profile(p.native("x86-64", generate))
		m := p.race([]string{p.native("x86-64")}, []string{p.nexe(p.pexe(), "x86-64")}, []string{p.nexe(p.pexe(), cpu)},
			[]string{p.nexe(p.pexe("-fprofile-use="+ours), cpu)}, []string{p.native("x86-64", "-march="+cpu, "-fprofile-use="+theirs)})
		t.add(p.name, ratio(m[1].wall, m[0].wall), ratio(m[2].wall, m[0].wall), ratio(m[3].wall, m[0].wall), ratio(m[4].wall, m[0].wall))
	})
	t.withMean().print(b)
}

// race gives each command the workload's scale.
func (p *program) race(commands ...[]string) []sample {
	var contenders []contender
	for _, words := range commands {
		contenders = append(contenders, command(p.b, "", append(slices.Clip(words), strconv.Itoa(p.scale))...))
	}
	return race(p.b, contenders...)
}

// profile runs an instrumented program. The file is named by its contents, so that what was compiled with it is kept while it stays the same.
func (p *program) profile(words ...string) string {
	const name = "merged.profdata"
	merged := filepath.Join(kept(p.b, p.name+".run", words, func(dir string) {
		run(p.b, dir, append(words, strconv.Itoa(p.scale/10))...)
		run(p.b, dir, append([]string{testenv.Tool(p.b, "llvm-profdata"), "merge", "-o", name}, files(p.b, dir, "*.profraw")...)...)
	}), name)
	data := read(p.b, merged)
	return filepath.Join(kept(p.b, p.name+".profile", []string{string(data)}, func(dir string) { write(p.b, filepath.Join(dir, name), data) }), name)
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
