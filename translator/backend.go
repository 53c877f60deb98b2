package translator

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/translator/internal/elf"
)

// A backEnd turns checked IR into one kind of file. Only it knows the file's format and the tools that write it.
type backEnd interface {
	// Support returns the object that is linked first: the runtime, or what stands in for it.
	Support(ctx context.Context) ([]byte, error)
	// Notes returns further shards, which describe the file and hold no code.
	Notes() []*ir.Module
	// Compile turns a shard into an object. Several calls may run at once.
	Compile(ctx context.Context, shard *ir.Module) ([]byte, error)
	// Link makes the finished file.
	Link(ctx context.Context, objects [][]byte) ([]byte, error)
	// Close removes temporary files.
	Close()
}

func (u *unit) newBackEnd() (backEnd, error) {
	config := elf.Config{
		Toolchain: u.Toolchain, Target: u.Target, OptLevel: u.OptLevel,
		Features: u.features, Interface: u.libraryInterface, Annotations: u.annotations,
	}
	if !u.NoCache {
		config.Cache = cache.Of(u.Toolchain)
	}
	return elf.New(u.module, config)
}

// generateCode compiles the shards in parallel, and links them.
func (u *unit) generateCode(ctx context.Context) (file []byte, err error) {
	back, err := u.newBackEnd()
	if err != nil {
		return nil, err
	}
	defer back.Close()

	shards := append(split(u.module, shardSize(u.OptLevel)), back.Notes()...)
	objects := make([][]byte, len(shards)+1)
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
	produce(0, func() ([]byte, error) { return back.Support(groupCtx) })
	for _, i := range largestFirst(shards) {
		produce(i+1, func() ([]byte, error) { return back.Compile(groupCtx, shards[i]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	err = u.Jobs.run(ctx, func() (err error) {
		file, err = back.Link(ctx, objects)
		return err
	})
	return file, err
}
