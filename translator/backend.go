package translator

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/elf"
	"github.com/rules-pnacl/pnacl/translator/internal/mimicry"
	"github.com/rules-pnacl/pnacl/translator/internal/wasm"
)

// A backEnd turns confined IR into one kind of file. Only it knows the file's format and the tools that write it.
type backEnd interface {
	// Support returns the jobs that make the first objects, which come from no shard.
	Support() []func(context.Context) ([]byte, error)
	// Coverage turns a coverage mapping into an object.
	Coverage(ctx context.Context, mapping []string) ([]byte, error)
	// Compile turns a shard into an object. Several calls may run at once.
	Compile(ctx context.Context, shard *ir.Module) ([]byte, error)
	// Link makes the finished file.
	Link(ctx context.Context, objects [][]byte) ([]byte, error)
	// Close removes temporary files.
	Close()
}

func (u *unit) newBackEnd() (backEnd, error) {
	var shards *cache.Cache
	if !u.NoCache {
		shards = cache.Of(u.Toolchain)
	}
	if u.Target.IsWasm() {
		return wasm.New(wasm.Config{
			Toolchain: u.Toolchain, Cache: shards, Target: u.Target, OptLevel: u.OptLevel,
			Program: u.wasm, Interface: u.libraryInterface, Annotations: u.annotations,
		})
	}
	return elf.New(u.module, elf.Config{
		Toolchain: u.Toolchain, Cache: shards, Target: u.Target, OptLevel: u.OptLevel,
		Image: u.image, CPUNeeds: u.features, Interface: u.libraryInterface, Annotations: u.annotations,
	})
}

// generateCode compiles the shards in parallel, and links them.
func (u *unit) generateCode(ctx context.Context) ([]byte, error) {
	shards := u.split(ctx)
	file, err := u.compileAndLink(ctx, shards)
	if err != nil && !errors.Is(err, errTooFar) && ctx.Err() == nil && u.dropFramePointers() {
		file, err = u.compileAndLink(ctx, shards)
	}
	if errors.Is(err, errTooFar) {
		far := *u.Target
		far.CallReach, far.FarCalls, u.Target = 0, true, &far
		return u.compileAndLink(ctx, shards)
	}
	return file, err
}

func (u *unit) split(ctx context.Context) []*ir.Module {
	defer timing.Phase(ctx, "translate: split")()
	if u.Target.IsWasm() && len(u.module.NamedNodes("llvm.dbg.cu")) > 0 { // its back end finishes the DWARF of one object
		return []*ir.Module{u.module}
	}
	return split(u.module, shardSize(u.OptLevel), u.Jobs.limit)
}

var errTooFar = errors.New("the code is larger than a call reaches")

func (u *unit) compileAndLink(ctx context.Context, shards []*ir.Module) (file []byte, err error) {
	back, err := u.newBackEnd()
	if err != nil {
		return nil, err
	}
	defer back.Close()

	support := back.Support()
	if u.coverage != nil {
		support = append(support, func(ctx context.Context) ([]byte, error) { return back.Coverage(ctx, u.coverage) })
	}
	objects := make([][]byte, len(support)+len(shards))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(u.Jobs.limit) // so that jobs start in order
	produce := func(i int, object func() ([]byte, error)) {
		group.Go(func() error {
			return u.Jobs.run(groupCtx, func() (err error) {
				objects[i], err = object()
				return err
			})
		})
	}
	for _, i := range largestFirst(shards) {
		produce(len(support)+i, func() ([]byte, error) {
			object, err := back.Compile(groupCtx, shards[i])
			if err != nil && u.Target.Mimicry && mimicry.Lengthen(shards[i]) { // only the assembler knows how long a side is
				return back.Compile(groupCtx, shards[i])
			}
			return object, err
		})
	}
	for i, job := range support {
		produce(i, func() ([]byte, error) { return job(groupCtx) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	err = u.Jobs.run(ctx, func() (err error) {
		if file, err = back.Link(ctx, objects); err != nil || u.Target.IsWasm() { // its engine validates it
			return err
		}
		if u.Target.Mimicry {
			if err := mimicry.Qualify(file); err != nil {
				return elf.Refusal(u.Target, err)
			}
		}
		return u.validate(ctx, file)
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (u *unit) validate(ctx context.Context, file []byte) error {
	defer timing.Phase(ctx, "translate: validate")()
	f, err := nexe.Open(file)
	if err == nil {
		if _, size := f.Code(); u.Target.CallReach != 0 && size > u.Target.CallReach {
			return errTooFar
		}
		_, err = f.ValidImage()
	}
	if err != nil {
		return elf.Refusal(u.Target, err)
	}
	return nil
}
