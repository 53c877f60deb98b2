// Package translator turns a pexe into a nexe. passes.go lists what is done to the IR; the result is cut into
// shards, which llc compiles in parallel, and lld joins with the runtime.
package translator

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// Options say which nexe to make.
type Options struct {
	Target   *isa.Target
	OptLevel int    // of code generation, from 0 to 3
	Name     string // of the pexe, for messages
}

// Translator may translate for several ISAs at once. Its output depends on neither Cache nor Jobs.
type Translator struct {
	LLVM    *llvm.Tools
	Runtime func(ctx context.Context, arch string) (object string, err error)
	Cache   *cache.Cache // of shards; may be nil
	Jobs    int          // bounds the work of all translations together; 0 means one for each CPU

	once  sync.Once
	slots *semaphore.Weighted
}

func (t *Translator) jobs() int {
	if t.Jobs <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return t.Jobs
}

// job runs work once a slot is free.
func (t *Translator) job(ctx context.Context, work func() error) error {
	t.once.Do(func() { t.slots = semaphore.NewWeighted(int64(t.jobs())) })
	if err := t.slots.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer t.slots.Release(1)
	return work()
}

// Translate verifies a pexe, and returns its nexe.
func (t *Translator) Translate(ctx context.Context, pexe []byte, o Options) ([]byte, error) {
	nexe, err := t.translate(ctx, pexe, o)
	if err != nil && o.Name != "" && ctx.Err() == nil {
		err = fmt.Errorf("%s: %w", o.Name, err)
	}
	return nexe, err
}

// Bitcode verifies a pexe, and returns the sandboxed IR that Translate would compile, as one LLVM module.
func (t *Translator) Bitcode(ctx context.Context, pexe []byte, o Options) ([]byte, error) {
	u := &unit{Options: o, llvm: t.LLVM, pexe: pexe}
	if err := u.runPasses(ctx); err != nil {
		return nil, err
	}
	return bitcode.Write(u.module)
}

func (t *Translator) translate(ctx context.Context, pexe []byte, o Options) ([]byte, error) {
	u := &unit{Options: o, llvm: t.LLVM, pexe: pexe}
	if err := t.job(ctx, func() error { return u.runPasses(ctx) }); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "pnacl-translate-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	argumentsSize := largestArguments(u.module)
	shards := split(u.module, shardSize(o.OptLevel))
	if !o.Target.IsBaseline() {
		shards = append(shards, u.cpuNeeds())
	}
	objects := make([]string, len(shards)+1)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(t.jobs()) // so that jobs start in order
	produce := func(i int, object func() ([]byte, error)) {
		objects[i] = fmt.Sprint(i, ".o")
		group.Go(func() error {
			return t.job(groupCtx, func() error {
				data, err := object()
				if err != nil {
					return err
				}
				return os.WriteFile(filepath.Join(scratch, objects[i]), data, 0o600)
			})
		})
	}
	produce(0, func() ([]byte, error) { return t.runtimeObject(groupCtx, o.Target) })
	for _, i := range largestFirst(shards) {
		produce(i+1, func() ([]byte, error) { return t.compile(groupCtx, scratch, shards[i], u.Options) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var nexe []byte
	err = t.job(ctx, func() (err error) {
		nexe, err = t.link(ctx, scratch, objects, o.Target, argumentsSize)
		return err
	})
	if err != nil {
		return nil, err
	}
	return u.finish(ctx, nexe)
}

func (t *Translator) runtimeObject(ctx context.Context, target *isa.Target) ([]byte, error) {
	defer timing.Phase(ctx, "translate: runtime")()
	path, err := t.Runtime(ctx, target.Name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
