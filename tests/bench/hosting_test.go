package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// BenchmarkHosting compares ways to call a C library. Each contender is a process that times its own work.
func BenchmarkHosting(b *testing.B) {
	peers := buildPeers(b)
	calls := newTable("Time of", "over the peer's", "ours, in ns", "the peer's, in ns")
	perCall := func(b *testing.B, name string, count int, ours, peer []string) {
		m := race(b, selfTimed(b, count, ours...), selfTimed(b, count, peer...))
		calls.add(name, ratio(m[0].wall, m[1].wall), float64(m[0].wall)/float64(count), float64(m[1].wall)/float64(count))
	}
	b.Run("GoCall", func(b *testing.B) {
		perCall(b, "an empty call from Go, and through cgo", 5_000_000,
			[]string{goHost(b, "empty", emptyLibrary(b))}, []string{peers, "cgo-empty"})
	})
	b.Run("CCall", func(b *testing.B) {
		program := cHost(b)
		perCall(b, "an empty call from C, and an indirect call", 20_000_000, []string{program, "sandbox"}, []string{program, "indirect"})
	})
	b.Run("Instance", func(b *testing.B) {
		p := named(b, "zlib")
		perCall(b, "a new zlib with its first call, and in wazero", 2000,
			[]string{goHost(b, "instance", p.libraryPexe("zlib.h"))}, []string{peers, "wazero-instance", p.smallWasm("compressBound")})
	})
	calls.print(b)

	work := newTable("Time of a workload from Go, over that in", "wazero", "native code through cgo")
	for _, name := range []string{"zlib", "lua", "sqlite"} {
		b.Run(name, func(b *testing.B) {
			p := named(b, name)
			m := race(b,
				selfTimed(b, p.scale, goHost(b, "work", p.libraryPexe(map[string]string{"zlib": "zlib.h", "lua": "lua.h", "sqlite": "sqlite3.h"}[name]))),
				selfTimed(b, p.scale, peers, "wazero-work", p.wasm()),
				selfTimed(b, p.scale, peers, "cgo-work", p.sharedObject()))
			work.add(name, ratio(m[0].wall, m[1].wall), ratio(m[0].wall, m[2].wall))
		})
	}
	work.withMean().print(b)

	rows := newTable("Time of SQLite row by row from Go, over that of", "modernc's database/sql", "modernc's lib", "ncruces")
	for _, job := range []string{"insert", "lookup", "scan"} {
		b.Run(job, func(b *testing.B) {
			const count = 200_000
			m := race(b,
				selfTimed(b, count, goHost(b, "rows", named(b, "sqlite").libraryPexe("sqlite3.h")), job),
				selfTimed(b, count, peers, "modernc-sql", job),
				selfTimed(b, count, peers, "modernc-lib", job),
				selfTimed(b, count, peers, "ncruces", job))
			rows.add(job, ratio(m[0].wall, m[1].wall), ratio(m[0].wall, m[2].wall), ratio(m[0].wall, m[3].wall))
		})
	}
	rows.withMean().print(b)
}

// selfTimed runs a program that takes the amount of work last, and prints nanoseconds and a checksum.
func selfTimed(b testing.TB, count int, words ...string) contender {
	return func() sample {
		var s sample
		var nanoseconds int64
		_, err := fmt.Sscan(run(b, "", slices.Concat(words, []string{strconv.Itoa(count)})...).output, &nanoseconds, &s.output)
		check(b, err)
		s.wall = time.Duration(nanoseconds)
		return s
	}
}

func peersDir(b testing.TB) string { return filepath.Join(testenv.Root(b), "tests", "bench", "peers") }

// goBuild leaves it to the go command to know whether the program is up to date.
func goBuild(b testing.TB, dir, program, cgo string, flags ...string) string {
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", program}, flags)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED="+cgo, "GOWORK=off")
	execute(b, cmd)
	return program
}

func buildPeers(b testing.TB) string {
	return goBuild(b, peersDir(b), filepath.Join(testenv.Root(b), "build", "bench", "peers"), "1")
}

// goHost builds a program of testdata/hosts without cgo, with the library as its package "host/library".
func goHost(b testing.TB, name, pexe string) string {
	bind := []string{testenv.Driver(b), "bind", "--lang", "go", "--arch", "host", "--package", "library", "-o", "library", pexe}
	dir := kept(b, "package", bind, func(dir string) {
		run(b, dir, bind...)
		testenv.OtherModule(b, dir, "host")
	})
	for target, file := range map[string]string{
		filepath.Join(name, "main.go"): testdata(b, "hosts/"+name+".go"), "contest/contest.go": filepath.Join(peersDir(b), "contest", "contest.go"),
	} {
		check(b, os.MkdirAll(filepath.Join(dir, filepath.Dir(target)), 0o777))
		write(b, filepath.Join(dir, target), read(b, file))
	}
	return goBuild(b, dir, filepath.Join(dir, name, "program"), "0", "./"+name)
}

func emptyLibrary(b testing.TB) string {
	return made(b, "empty.pexe", []string{testenv.Driver(b), "cc", "-O2", "-g", "--library", "-Wl,--export=nothing", testdata(b, "hosts/nothing.c")})
}

func cHost(b testing.TB) string {
	bind := []string{testenv.Driver(b), "bind", "--lang", "c", "--arch", "host", "-o", ".", emptyLibrary(b)}
	dir := kept(b, "archive", bind, func(dir string) { run(b, dir, bind...) })
	return made(b, "empty", slices.Concat([]string{testenv.Tool(b, "clang"), "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", "-I" + dir,
		testdata(b, "hosts/empty.c"), testdata(b, "hosts/nothing.c")}, files(b, dir, "*/libempty_sandbox.a")))
}

// libraryPexe exports the workload, and all that the library's own header declares.
func (p *program) libraryPexe(header string) string {
	include := p.arguments[slices.IndexFunc(p.arguments, func(word string) bool { return word[:2] == "-I" })][2:]
	return made(p.b, p.name+".pexe", slices.Concat([]string{testenv.Driver(p.b), "cc", "-O2", "--library",
		"--export-header=" + testdata(p.b, "workloads/work.h"), "--export-header=" + filepath.Join(include, header)}, p.objects(nil)))
}

// sharedObject exports only the workload, so that the rest is optimized as a whole and called directly.
func (p *program) sharedObject() string {
	return p.build(".so", p.clang("-fuse-ld=lld", "-shared", "-fPIC", "-fno-semantic-interposition", "-Wl,--version-script="+testdata(p.b, "hosts/work.map"))...)
}

// smallWasm has the linker's default stack of 64 KiB, since wazero clears all of a new instance's memory.
func (p *program) smallWasm(export string) string {
	return p.build(".small.wasm", p.clang("--target=wasm32-wasi", "-mexec-model=reactor", "-Wl,--export=work,--export="+export, "-s")...)
}
