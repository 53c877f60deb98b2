package tests

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/translator"
)

// A callable is a module for this machine, whose functions all take and return one word.
type callable struct {
	*testing.T
	*host.Module
}

var wordToWord = host.SignatureOf(host.I32, host.I32)

func load(t *testing.T, pexe []byte) callable {
	t.Helper()
	module, err := translator.Translate(t.Context(), pexe, translator.Config{Arch: "host", OptLevel: 1})
	if err != nil {
		t.Fatal(err)
	}
	m, err := host.Load(module)
	if err != nil {
		t.Fatal(err)
	}
	return callable{t, m}
}

// start makes an instance whose import "outside" is the given function.
func (c callable) start(outside host.Func, options ...host.Option) *host.Instance {
	c.Helper()
	in, err := c.New(c.Context(), append(options, host.WithImport("outside", wordToWord, outside))...)
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { _ = in.Close() })
	return in
}

func (c callable) call(ctx context.Context, in *host.Instance, name string, argument uint64) (uint64, error) {
	export, err := c.Export(name)
	if err != nil {
		return 0, err
	}
	return in.Call(ctx, export, wordToWord, host.Bits(argument))
}

func (c callable) want(in *host.Instance, name string, argument, want uint64) {
	c.Helper()
	if got, err := c.call(c.Context(), in, name, argument); err != nil || got != want {
		c.Errorf("%s(%d) = %d, %v; want %d", name, argument, got, err, want)
	}
}

// callingBack is an import that calls an export.
func (c callable) callingBack(name string) host.Func {
	return func(ctx context.Context, in *host.Instance, args []uint64) (uint64, error) {
		return c.call(ctx, in, name, args[0])
	}
}

func TestLibcInLibrary(t *testing.T) {
	c := load(t, linkLibrary(t, "testdata/library", "cc", "-O2", "libc.c", "--export-header=libc.h", "--import-header=libc.h"))

	var stdout bytes.Buffer
	long := strings.Repeat("x", 100_000) // more than the start has room for without a mapping
	in := c.start(c.callingBack("print"), host.WithStdout(&stdout), host.WithEnv("WORD", long))
	c.want(in, "word_length", 0, uint64(len(long)))
	c.want(in, "print", 1, 0)
	c.want(in, "print", 2, 0)
	if got := stdout.String(); got != "constructed\nline 1\nline 2\n" {
		t.Errorf("before the end, the output is %q", got)
	}
	if err := in.Close(); err != nil || !strings.HasSuffix(stdout.String(), "line 2\ndestroyed") {
		t.Errorf("at the end, the output is %q, with the error %v", &stdout, err)
	}

	// Each caller waits in the import until all are there, so each needs a thread of its own.
	const callers, rounds = 6, 2000
	var inside, all sync.WaitGroup
	inside.Add(callers)
	in = c.start(func(context.Context, *host.Instance, []uint64) (uint64, error) {
		inside.Done()
		inside.Wait()
		runtime.Gosched()
		return rounds, nil
	})
	for i := range uint64(callers) {
		all.Go(func() { c.want(in, "overlap", i+1, 0) })
	}
	all.Wait()
	c.want(in, "total", 0, callers*rounds)
	c.want(in, "distinct_threads", 0, callers)
	c.want(in, "word_length", 0, 0)
}

func TestUnwindingInLibrary(t *testing.T) {
	c := load(t, linkLibrary(t, "testdata/library", "c++", "-O2", "unwinding.cpp", "-Wl,--import=outside",
		"-Wl,--export=guarded,--export=catching,--export=jump,--export=raise_error"))
	c.want(c.start(c.callingBack("jump")), "guarded", 7, 107)
	c.want(c.start(c.callingBack("raise_error")), "catching", 7, 207)

	for name, message := range map[string]string{"jump": "longjmp", "raise_error": "std::runtime_error: number 7"} {
		var stderr bytes.Buffer
		in := c.start(c.callingBack(name), host.WithStderr(&stderr))
		c.want(in, "guarded", 0, 0) // so that the jmp_buf is stale, and not only empty
		_, err := c.call(t.Context(), in, name, 7)
		if err == nil || errors.Is(err, host.ErrUnwinding) || !strings.Contains(err.Error()+stderr.String(), message) {
			t.Errorf("%s from the host gives %v and prints %q, want %q", name, err, &stderr, message)
		}
	}
}

// TestFrozenLibrary calls the first pexe of this kind, which was linked from frozen.c.
func TestFrozenLibrary(t *testing.T) {
	c := load(t, readBytes(t, "testdata/library/version2.pexe"))
	c.want(c.start(c.callingBack("twice")), "ask", 20, 41)
}
