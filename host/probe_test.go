package host_test

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

var insideOnly = flag.Bool("inside-only", false, "start no server, since under qemu each takes long")

var built = flag.String("built", "", "a folder that holds the modules already, for a run under qemu")

func TestMain(m *testing.M) {
	status := m.Run()
	if scratch != "" {
		_ = os.RemoveAll(scratch)
	}
	os.Exit(status)
}

var (
	scratch  string
	building sync.Mutex
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func command(t testing.TB, name string, args ...string) {
	t.Helper()
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
}

// modulePath translates testdata/probe.c for an ISA, once.
func modulePath(t testing.TB, arch string) string {
	t.Helper()
	name := must(isa.Lookup(arch)).Name + ".module"
	if *built != "" {
		return filepath.Join(*built, name)
	}
	building.Lock()
	defer building.Unlock()
	if scratch == "" {
		scratch = must(os.MkdirTemp("", "host-test-"))
		command(t, testenv.Driver(t), "cc", "-O2", "-w", "-c", "testdata/probe.c", "-o", filepath.Join(scratch, "probe.o"))
		command(t, testenv.Driver(t), "c++", "-O2", "--library", "--export-header=testdata/probe.h", "-Wl,--import=oracle",
			filepath.Join(scratch, "probe.o"), "testdata/throw.cc", "-o", filepath.Join(scratch, "probe.pexe"))
	}
	path := filepath.Join(scratch, name)
	if _, err := os.Stat(path); err != nil {
		command(t, testenv.Driver(t), "translate", "--arch", arch, filepath.Join(scratch, "probe.pexe"), "-o", path)
	}
	return path
}

var loaded *host.Module

func module(t testing.TB) *host.Module {
	path := modulePath(t, "host")
	building.Lock()
	defer building.Unlock()
	if loaded == nil {
		loaded = must(host.Load(must(os.ReadFile(path))))
	}
	return loaded
}

var stepSignature = host.SignatureOf(host.I32, host.I32)

var oracle = host.WithImport("oracle", stepSignature, func(_ context.Context, _ *host.Instance, args []uint64) (uint64, error) {
	return args[0] + 42, nil
})

// A probe is an instance of testdata/probe.c.
type probe struct {
	*host.Instance
	t testing.TB
}

// A maker makes instances of one kind, which the test closes when it ends.
type maker func(...host.Option) probe

// eachKind runs a test on instances in this process, where the ISA allows them, and in their own.
func eachKind(t *testing.T, test func(*testing.T, maker)) {
	for _, separate := range []bool{false, true} {
		if !separate && strconv.IntSize == 32 || separate && *insideOnly {
			continue
		}
		t.Run(map[bool]string{false: "inside", true: "separate"}[separate], func(t *testing.T) {
			test(t, func(options ...host.Option) probe {
				if separate {
					options = append(options, host.WithSeparateProcess())
				}
				return newProbe(t, options...)
			})
		})
	}
}

func newProbe(t testing.TB, options ...host.Option) probe {
	t.Helper()
	in, err := module(t).New(t.Context(), append([]host.Option{oracle}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = in.Close() })
	return probe{in, t}
}

var voidFunctions = map[string]bool{
	"nothing": true, "reverse": true, "bail": true, "throwing": true, "unlock": true, "unmap_page": true, "trap_in_thread": true, "read_null": true,
	"write_constant": true, "fail_assertion": true, "leave": true, "spin": true, "sleep_forever": true, "deadlock": true,
}

// try calls a function whose parameters all have 32 bits. An argument is an int, a string or a host.Pointer.
func (p probe) try(ctx context.Context, name string, args ...any) (int, error) {
	var kinds []host.Kind
	var values []host.Value
	for _, arg := range args {
		switch kinds = append(kinds, host.I32); arg := arg.(type) {
		case int:
			values = append(values, host.Bits(uint64(arg)))
		case string:
			values = append(values, host.Pass(host.String(arg)))
		default:
			values = append(values, host.PassAny(arg.(host.Pointer)))
		}
	}
	result := map[bool]host.Kind{false: host.I32, true: host.None}[voidFunctions[name]]
	bits, err := p.Call(ctx, must(module(p.t).Export(name)), host.SignatureOf(result, kinds...), values...)
	return int(int32(bits)), err
}

func (p probe) call(name string, args ...any) int {
	p.t.Helper()
	result, err := p.try(p.t.Context(), name, args...)
	if err != nil {
		p.t.Fatalf("%s: %v", name, err)
	}
	return result
}

func (p probe) want(want int, name string, args ...any) {
	p.t.Helper()
	if got := p.call(name, args...); got != want {
		p.t.Errorf("%s gave %d, want %d", name, got, want)
	}
}

func (p probe) step(f func(context.Context, int) (int, error)) host.Ptr[host.Void] {
	return must(host.NewCallback[host.Void](p.Instance, stepSignature, func(ctx context.Context, _ *host.Instance, args []uint64) (uint64, error) {
		result, err := f(ctx, int(int32(args[0])))
		return uint64(result), err
	}))
}

// TestOtherISAs runs this package's short tests on other ISAs.
func TestOtherISAs(t *testing.T) {
	testenv.Long(t)
	modulePath(t, "host")
	for _, name := range testenv.HostArches(t) {
		target := must(isa.Lookup(name))
		if target.GOARCH == runtime.GOARCH {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			modulePath(t, name)
			binary := filepath.Join(t.TempDir(), "host.test")
			command(t, "env", "CGO_ENABLED=0", "GOARCH="+target.GOARCH, "go", "test", "-c", "-o", binary)
			words := []string{testenv.Tool(t, target.Qemu), binary, "-test.short", "-test.timeout=10m", "-built", scratch}
			if target.Bits == 64 {
				words = append(words, "-inside-only")
			}
			if target.GOARCH == "386" && runtime.GOARCH == "amd64" {
				words = words[1:]
			}
			command(t, words[0], words[1:]...)
		})
	}
}
