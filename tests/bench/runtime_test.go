package bench

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/isa"
	"github.com/rules-pnacl/pnacl/internal/testenv"
)

// each runs measure as a sub-benchmark for every workload.
func each(b *testing.B, measure func(p *program)) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) { measure(w.unpack(b)) })
	}
}

func BenchmarkRunTime(b *testing.B) {
	t := newTable("Run time of the x86-64 nexe, over that of", "clang -O2 -flto", "wasm2c", "V8")
	each(b, func(p *program) {
		scale, module := strconv.Itoa(p.scale), p.wasm()
		m := race(p.b,
			command(p.b, p.dir, p.nexe(p.pexe(), "x86-64"), scale),
			command(p.b, p.dir, p.native(), scale),
			command(p.b, p.dir, p.wasm2c(module), scale),
			command(p.b, p.dir, testenv.Tool(p.b, "node"), testdata(p.b, "wasm/run.js"), module, scale))
		t.add(p.name, ratio(m[0].wall, m[1].wall), ratio(m[0].wall, m[2].wall), ratio(m[0].wall, m[3].wall))
	})
	t.withMean().print(b)
}

// nativeFlags build for the CPU that each ISA's nexe assumes.
var nativeFlags = map[string][]string{
	"x86-32":  {"--target=i686-linux-gnu", "-march=pentium4"},
	"x86-64":  {"--target=x86_64-linux-gnu"},
	"arm":     {"--target=arm-linux-gnueabihf", "-march=armv7ve", "-mfpu=vfpv3-d16", "-marm"},
	"aarch64": {"--target=aarch64-linux-gnu"},
	"riscv64": {"--target=riscv64-linux-gnu", "-march=rv64gc"},
}

func BenchmarkInstructions(b *testing.B) {
	t := newTable("Executed instructions, over those of clang -O2 -flto for the same ISA", isa.Names()...)
	tracer := testenv.NewTracer(b)
	each(b, func(p *program) {
		pexe, scale := p.pexe(), strconv.Itoa(p.scale/50)
		var ratios []float64
		for _, target := range isa.All {
			ours, got := tracer.Run(p.b, target.Qemu, nil, p.nexe(pexe, target.Name), scale)
			native, want := tracer.Run(p.b, target.Qemu, nil, p.native(append(nativeFlags[target.Name], "-static")...), scale)
			if got != want {
				p.b.Fatalf("on %s the nexe printed %q, and native code %q", target.Name, got, want)
			}
			ratios = append(ratios, ratio(ours.Instructions, native.Instructions))
		}
		t.add(p.name, ratios...)
	})
	t.withMean().print(b)
}

func BenchmarkExceptions(b *testing.B) {
	p := workloads[len(workloads)-1].unpack(b)
	with, without := p.nexe(p.pexe(), "x86-64"), p.nexe(p.pexe("-fno-exceptions"), "x86-64")
	m := race(b, command(b, p.dir, with, fmt.Sprint(p.scale)), command(b, p.dir, without, fmt.Sprint(p.scale)))
	tracer := testenv.NewTracer(b)
	countWith, _ := tracer.Run(b, "qemu-x86_64", nil, with, "3")
	countWithout, _ := tracer.Run(b, "qemu-x86_64", nil, without, "3")
	t := newTable("C++ that throws nothing, over the same with -fno-exceptions", "run time", "instructions")
	t.add(p.name, ratio(m[0].wall, m[1].wall), ratio(countWith.Instructions, countWithout.Instructions))
	t.print(b)
}
