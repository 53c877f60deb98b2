package host_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// wantFailure checks an error's text and the functions that its backtrace must have in this order, and that the instance is done.
func (p probe) wantFailure(err error, cause host.Cause, text string, functions ...string) {
	p.t.Helper()
	e, ok := errors.AsType[*host.Error](err)
	if !ok || e.Cause != cause || !strings.Contains(e.Error(), text) {
		p.t.Fatalf("got %v, want %q", err, text)
	}
	for rest := e.Backtrace; len(functions) > 0; functions = functions[1:] {
		i := slices.Index(rest, functions[0])
		if i < 0 {
			p.t.Fatalf("the backtrace lacks %s: %v", functions[0], err)
		}
		rest = rest[i+1:]
	}
	if _, err := p.try(p.t.Context(), "add", 1, 2); !errors.Is(err, host.ErrFailed) || !strings.Contains(err.Error(), text) {
		p.t.Errorf("the next call gave %v", err)
	}
}

func TestLibraryFails(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		bystander := start()
		for _, c := range []struct {
			call      []any
			cause     host.Cause
			text      string
			backtrace []string
		}{
			{[]any{"read_null"}, host.Trapped, "trap: invalid memory access", []string{"innermost", "middle", "read_null"}},
			{[]any{"write_constant"}, host.Trapped, "invalid memory access", []string{"write_constant"}},
			{[]any{"divide", 1, 0}, host.Trapped, "integer division by zero", []string{"divide"}},
			{[]any{"recurse", 0}, host.Trapped, "stack overflow", []string{"recurse", "recurse"}},
			{[]any{"recurse_with_array", 0}, host.Trapped, "stack overflow", []string{"recurse_with_array", "recurse_with_array"}},
			{[]any{"apply", 12345, 0}, host.Trapped, "not a function", []string{"apply"}},
			{[]any{"apply", 1<<30 + 12345, 0}, host.Stopped, "not a function", []string{"apply"}},
			{[]any{"add", 1}, host.Trapped, "signature", nil},
			{[]any{"bail", 1}, host.Trapped, "longjmp to a setjmp that is not live", nil},
			{[]any{"trap_in_thread"}, host.Trapped, "invalid memory access", []string{"innermost", "middle"}},
			{[]any{"fail_assertion"}, host.Signalled, "Assertion failed: sink == 7", []string{"fail_assertion"}},
			{[]any{"throwing", 1}, host.Signalled, "thrown on purpose", nil},
			{[]any{"leave", 3}, host.Exited, "exit with status 3", []string{"leave"}},
		} {
			p := start()
			_, err := p.try(t.Context(), c.call[0].(string), c.call[1:]...)
			p.wantFailure(err, c.cause, c.text, c.backtrace...)
			if err := p.Close(); err != nil {
				t.Error(err)
			}
		}
		bystander.want(3, "add", 1, 2)
	})
}

func TestCallbackFails(t *testing.T) {
	mine := errors.New("my own error")
	eachKind(t, func(t *testing.T, start maker) {
		for text, f := range map[string]func(probe) (int, error){
			"my own error":                    func(probe) (int, error) { return 0, mine },
			"panic in the host: my own error": func(probe) (int, error) { panic(mine) },
		} {
			p := start()
			_, err := p.try(t.Context(), "apply", p.step(func(context.Context, int) (int, error) { return f(p) }), 0)
			if p.wantFailure(err, host.Stopped, text, "apply"); !errors.Is(err, mine) {
				t.Errorf("%v does not wrap the callback's error", err)
			}
		}

		// A callback cannot hide a trap, or pull the memory from under its caller.
		p := start()
		_, err := p.try(t.Context(), "apply", p.step(func(ctx context.Context, _ int) (int, error) {
			_, _ = p.try(ctx, "read_null")
			return 0, nil
		}), 0)
		p.wantFailure(err, host.Trapped, "invalid memory access", "read_null", "apply")

		p = start()
		_, err = p.try(t.Context(), "apply", p.step(func(context.Context, int) (int, error) { return 0, p.Close() }), 0)
		if !errors.Is(err, host.ErrClosed) {
			t.Errorf("Close in a callback: %v", err)
		}
	})
}

func TestEndlessNesting(t *testing.T) {
	testenv.Long(t)
	eachKind(t, func(t *testing.T, start maker) {
		p := start()
		var again host.Ptr[host.Void]
		again = p.step(func(ctx context.Context, _ int) (int, error) { return p.try(ctx, "apply", again, 0) })
		_, err := p.try(t.Context(), "apply", again, 0)
		p.wantFailure(err, host.Stopped, "stack overflow: callbacks are nested 10000 deep", "apply")
	})
}

func TestCancel(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		silence, _ := io.Pipe()
		for _, name := range []string{"spin", "sleep_forever", "deadlock", "echo"} {
			p := start(host.WithStdin(silence))
			ctx, cancel := context.WithCancel(t.Context())
			_, err := p.try(t.Context(), "apply", p.step(func(context.Context, int) (int, error) {
				time.AfterFunc(30*time.Millisecond, cancel)
				return p.try(ctx, name)
			}), 0)
			if p.wantFailure(err, host.Stopped, "context canceled", "apply"); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: %v", name, err)
			}
		}

		// A context that ends between calls does no harm.
		p := start()
		ctx, cancel := context.WithCancel(t.Context())
		must(p.try(ctx, "add", 1, 2))
		cancel()
		if _, err := p.try(ctx, "add", 1, 2); !errors.Is(err, context.Canceled) {
			t.Errorf("a call with an ended context gave %v", err)
		}
		p.want(3, "add", 1, 2)

		_, err := p.try(context.Background(), "apply", p.step(func(ctx context.Context, _ int) (int, error) {
			time.AfterFunc(30*time.Millisecond, func() { _ = p.Close() })
			return p.try(ctx, "spin")
		}), 0)
		if !errors.Is(err, host.ErrClosed) {
			t.Errorf("Close during a call: %v", err)
		}
	})
}

func TestLeakedThreadsAreBounded(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		restore := host.LeaveWorkers(3)
		hog, other := start(), start()
		hog.want(3, "leak_threads")
		other.want(0, "leak_threads")
		restore()
		other.want(2, "in_threads", 2, other.step(func(_ context.Context, x int) (int, error) { return x, nil }))
	})
}

func TestPageVanishesUnderTheHost(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		p := start()
		page := host.At[byte](p.Instance, uint32(p.call("map_page")))
		err := page.Edit(1, func(memory []byte) error {
			p.call("unmap_page", page)
			memory[0]++
			return nil
		})
		if err == nil { // a server's memory stays mapped in the host
			err = page.Store(1)
		}
		if _, failed := errors.AsType[*host.Error](err); !failed && !errors.Is(err, host.ErrBadPointer) {
			t.Errorf("got %v", err)
		}
	})
}

// Go's own faults, collector and profiler go on beside libraries that compute and trap.
func TestGoCarriesOn(t *testing.T) {
	var profile bytes.Buffer
	if err := pprof.StartCPUProfile(&profile); err != nil {
		t.Fatal(err)
	}
	defer pprof.StopCPUProfile()
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	for range 4 {
		p := newProbe(t)
		group.Go(func() {
			if _, err := p.try(ctx, "spin"); !errors.Is(err, context.Canceled) {
				t.Error(err)
			}
		})
	}
	for range 5 {
		runtime.GC()
		p := newProbe(t)
		_, err := p.try(ctx, "apply", p.step(func(context.Context, int) (int, error) {
			var null *int
			return *null, nil
		}), 0)
		if _, isGos := errors.AsType[runtime.Error](err); !isGos {
			t.Errorf("a nil dereference in Go gave %v", err)
		}
	}
	cancel()
	group.Wait()
}

func TestLoadRefuses(t *testing.T) {
	testenv.Long(t)
	own := must(os.ReadFile(modulePath(t, "host")))
	other := "arm"
	if runtime.GOARCH == "arm" {
		other = "x86-32"
	}
	for want, data := range map[string][]byte{"module is for " + other: must(os.ReadFile(modulePath(t, other))), "pnacl: ": own[:len(own)/2]} {
		if _, err := host.Load(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	m := must(host.Load(own))
	in := must(m.New(t.Context(), oracle))
	_ = m.Close()
	if _, err := m.New(t.Context(), oracle); !errors.Is(err, host.ErrClosed) {
		t.Errorf("New after Close: %v", err)
	}
	probe{in, t}.want(3, "add", 1, 2)
	_ = in.Close()
}

var cycles = flag.Int("cycles", 1500, "how many instances TestNothingLeaks makes")

// usage counts what the process holds: resident KiB, mappings, descriptors and threads.
func usage() [4]int {
	runtime.GC()
	resident := must(strconv.Atoi(strings.Fields(string(must(os.ReadFile("/proc/self/statm"))))[1])) * os.Getpagesize() >> 10
	return [4]int{resident, bytes.Count(must(os.ReadFile("/proc/self/maps")), []byte("\n")), len(must(os.ReadDir("/proc/self/fd"))), len(must(os.ReadDir("/proc/self/task")))}
}

func TestNothingLeaks(t *testing.T) {
	testenv.Long(t)
	grant := host.WithDirAt(t.TempDir(), "/data")
	cycle := func(count int) {
		for i := range count {
			options := []host.Option{oracle, grant}
			if i%30 == 0 {
				options = append(options, host.WithSeparateProcess())
			}
			p := probe{must(module(t).New(t.Context(), options...)), t}
			p.want(0, "lock", "/data/file", 1)
			if _, err := p.try(t.Context(), []string{"trap_in_thread", "fail_assertion", "read_null"}[min(i%25, 2)]); err == nil {
				t.Fatal("it did not fail")
			}
			_ = p.Close()
		}
	}
	cycle(100)
	before := usage()
	cycle(*cycles)
	after := usage()
	t.Logf("resident KiB, mappings, descriptors and threads: %v, then %v", before, after)
	for i, slack := range [4]int{8 << 10, 20, 0, 8} {
		if after[i] > before[i]+slack {
			t.Errorf("they grew from %v to %v", before, after)
		}
	}
}

func TestThousandInstances(t *testing.T) {
	testenv.Long(t)
	var all []probe
	for i := range 1000 {
		all = append(all, newProbe(t))
		all[i].want(i%7+1, "churn", i%7+1)
	}
	for i, p := range all {
		p.want(i%7+2, "churn", 1)
	}
}
