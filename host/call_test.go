package host_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rules-pnacl/pnacl/host"
)

func TestArguments(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		p, ctx := start(), t.Context()
		p.want(5, "add", 2, 3)
		p.want(42, "started")
		if got, err := p.try(context.Background(), "ask", 1); got != 43 || err != nil {
			t.Errorf("with a context that cannot end: %d, %v", got, err)
		}

		minusTwo := int64(-2)
		bits, err := p.Call(ctx, must(module(t).Export("mix")), host.SignatureOf(host.F64, host.I32, host.I64, host.F32, host.F64, host.I32),
			host.Bits(uint64(minusTwo)), host.Bits(1<<20), host.Bits(uint64(math.Float32bits(0.5))), host.Bits(math.Float64bits(0.25)), host.Bits(65535))
		if got := math.Float64frombits(bits); err != nil || got != -2+1<<20+0.75+65535 {
			t.Errorf("mix gave %v, %v", got, err)
		}

		text := make([]byte, 64)
		format := func(args ...any) (uint64, error) {
			return p.Call(ctx, must(module(t).Export("format")), host.SignatureOf(host.I32, host.I32, host.I32, host.I32, host.VariadicMark, host.I32),
				host.Pass(host.InOut(text)), host.Bits(64), host.Pass(host.String("%d %lld %s %g %c")), host.Bits(0), host.Variadic(args))
		}
		if n, err := format(-1, int64(1<<40), "text", float32(1.5), 'x'); err != nil || string(text[:n]) != "-1 1099511627776 text 1.5 x" {
			t.Errorf("format gave %q, %v", text[:n], err)
		}
		p.want(64, "sum", host.In(bytes.Repeat([]byte{1}, 4096)), 64) // the stack then holds no stray NUL
		if n, err := format(1, int64(2), []byte("bytes"), 3.0, 'x'); err != nil || string(text[:n]) != "1 2 bytes 3 x" {
			t.Errorf("with bytes, format gave %q, %v", text[:n], err)
		}
		if _, err := format(struct{}{}); err == nil {
			t.Error("a struct was taken as a variadic argument")
		}

		for _, size := range []int{0, 3, 1 << 20} { // on the stack, and on the heap
			data := bytes.Repeat([]byte{1, 2, 3}, size)
			p.want(6*size, "sum", host.In(data), len(data))
			want := slices.Clone(data)
			slices.Reverse(want)
			if p.call("reverse", host.InOut(data), len(data)); !bytes.Equal(data, want) {
				t.Errorf("%d bytes were not copied back", len(data))
			}
		}

		doubler := host.At[host.Void](p.Instance, uint32(p.call("doubler")))
		if got, err := p.CallPointer(ctx, doubler, stepSignature, host.Bits(21)); got != 42 || err != nil {
			t.Errorf("the function pointer gave %d, %v", got, err)
		}
	})
}

func TestPointers(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		p, other, ctx := start(), start(), t.Context()
		var greeting host.Ptr[byte]
		p.want(5, "greet", host.Out(&greeting))
		if text, err := greeting.Text(); text != "hello" || err != nil {
			t.Errorf("the text is %q, %v", text, err)
		}
		numbers := must(host.Copy(ctx, p.Instance, []uint32{1, 2, 3}))
		if err := numbers.Edit(3, func(s []uint32) error { s[1] = 20; return nil }); err != nil {
			t.Error(err)
		}
		p.want(24, "sum", numbers, 12)
		if got, err := numbers.Add(2).Load(); got != 3 || err != nil {
			t.Errorf("the last element is %d, %v", got, err)
		}

		for name, err := range map[string]error{
			"null":              host.Ptr[byte]{}.Store(1),
			"moved from null":   host.At[byte](p.Instance, 0).Add(int(numbers.Address())).Store(1),
			"freed from null":   host.Ptr[byte]{}.Add(1).Free(ctx),
			"moved void":        host.Cast[byte](host.Cast[host.Void](numbers).Add(4)).Store(1),
			"a constant":        greeting.Store(1),
			"unmapped":          host.At[byte](p.Instance, 1<<29).Store(1),
			"past the end":      host.At[uint64](p.Instance, 1<<30-4).Store(1),
			"beyond the memory": host.At[byte](p.Instance, 0xffffffff).Store(1),
			"wrapped around":    numbers.Add(1 << 29).Add(1 << 29).Store(1),
			"too long":          numbers.View(math.MaxInt, nil),
			"misaligned":        host.Cast[uint32](host.Cast[byte](numbers).Add(1)).View(1, nil),
		} {
			if !errors.Is(err, host.ErrBadPointer) {
				t.Errorf("%s: %v", name, err)
			}
		}
		if _, err := host.Cast[*int](numbers).Load(); err == nil {
			t.Error("the library chose a Go pointer")
		}
		type padded struct {
			A uint8
			B uint32
		}
		if err := host.Cast[padded](numbers).Store(padded{1, 2}); err == nil {
			t.Error("the library was given Go's padding")
		}
		if _, err := other.try(ctx, "sum", numbers, 12); !errors.Is(err, host.ErrForeignPointer) {
			t.Errorf("a pointer of another instance: %v", err)
		}
		if err := errors.Join(numbers.Free(ctx), p.Close(), p.Close()); err != nil {
			t.Error(err)
		}
		_, called := p.try(ctx, "add", 1, 2)
		if _, read := greeting.Text(); !errors.Is(called, host.ErrClosed) || !errors.Is(read, host.ErrClosed) {
			t.Errorf("after Close: %v; %v", called, read)
		}
		other.want(3, "add", 1, 2)
	})
}

// A new instance may get the addresses of one that was closed, and must get nothing else.
func TestNothingOutlivesClose(t *testing.T) {
	for range 3 {
		p := newProbe(t, host.WithDirAt(t.TempDir(), "/data"))
		page := host.At[byte](p.Instance, uint32(p.call("map_page")))
		if !bytes.Equal(must(page.Slice(1<<16)), make([]byte, 1<<16)) {
			t.Fatal("a fresh page is not zero")
		}
		if err := page.Write(bytes.Repeat([]byte{1}, 1<<16)); err != nil {
			t.Fatal(err)
		}
		p.want(0, "store", "/data/file", "text")
		p.want(1, "churn", 1)
		_, _ = p.try(t.Context(), "read_null")
		_ = p.Close()

		p = newProbe(t)
		p.want(int(syscall.ENOENT), "store", "/data/file", "text")
		if err := host.At[byte](p.Instance, page.Address()).Store(1); !errors.Is(err, host.ErrBadPointer) {
			t.Errorf("the last instance's page: %v", err)
		}
		_ = p.Close()
	}
}

func TestCallbacks(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		p := start()
		p.want(43, "ask", 1)
		var down host.Ptr[host.Void]
		down = p.step(func(_ context.Context, x int) (int, error) {
			if x == 0 {
				return 0, nil
			}
			return p.try(context.Background(), "apply", down, x-1) // the context need not be the callback's
		})
		p.want(1001, "apply", down, 1000)

		for handler, raiser := range map[string]string{"protect": "bail", "catching": "throwing"} {
			p.want(-7, handler, p.step(func(ctx context.Context, x int) (int, error) {
				_, err := p.try(ctx, raiser, x)
				if !errors.Is(err, host.ErrUnwinding) {
					t.Errorf("%s gave %v", raiser, err)
				}
				p.want(3, "add", 1, 2) // as a deferred call would
				return 0, err
			}), 7)
			p.want(2, handler, down, 1)
		}
	})
}

func TestThreads(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		p := start()
		for range 3 {
			p.want(3*20, "in_threads", 20, p.step(func(ctx context.Context, x int) (int, error) { return p.try(ctx, "add", x, 2) }))
		}

		// Each call waits in a callback until all have come, so each needs a thread of its own.
		const callers, rounds = 8, 500
		var arrived, group sync.WaitGroup
		var most atomic.Int64
		arrived.Add(callers)
		meet := p.step(func(ctx context.Context, _ int) (int, error) {
			arrived.Done()
			arrived.Wait()
			return p.try(ctx, "churn", rounds)
		})
		for range callers {
			group.Go(func() {
				if seen, err := p.try(t.Context(), "apply", meet, 0); err != nil {
					t.Error(err)
				} else if seen-1 == callers*rounds {
					most.Add(1)
				}
			})
		}
		if group.Wait(); most.Load() != 1 {
			t.Error("the threads lost count")
		}
	})
}

func TestCallsDoNotAllocate(t *testing.T) {
	p, add, signature := newProbe(t), must(module(t).Export("add")), host.SignatureOf(host.I32, host.I32, host.I32)
	sum, data := must(module(t).Export("sum")), []byte{1, 2}
	if n := testing.AllocsPerRun(100, func() {
		must(p.Call(t.Context(), add, signature, host.Bits(1), host.Bits(2)))
		must(p.Call(t.Context(), sum, signature, host.Pass(host.In(data)), host.Bits(2)))
	}); n > 0 {
		t.Errorf("two calls allocate %v times", n)
	}
}

func BenchmarkCall(b *testing.B) {
	p, nothing := newProbe(b), must(module(b).Export("nothing"))
	for name, ctx := range map[string]context.Context{"background": context.Background(), "cancellable": b.Context()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(p.Call(ctx, nothing, host.SignatureOf(host.None)))
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	m := module(b)
	for b.Loop() {
		_ = must(m.New(context.Background(), oracle)).Close()
	}
}
