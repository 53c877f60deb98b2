package translator

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// compile turns a shard into an object.
func (t *Translator) compile(ctx context.Context, scratch string, shard *ir.Module, o Options) ([]byte, error) {
	end := timing.Phase(ctx, "translate: write shard")
	input, err := bitcode.Write(shard)
	end()
	if err != nil {
		return nil, err
	}
	args := append([]string{
		fmt.Sprint("-O", o.OptLevel), "-filetype=obj", "-mcpu=" + o.Target.CPU, "-mattr=" + o.Target.LLVMFeatures(),
		"-global-isel=0", "-o", "-",
	}, o.Target.CodeFlags...)
	if !o.Target.ProbesStack {
		args = append(args, "-stack-size-section")
	}
	key := cache.Key([]byte(t.LLVM.Version), []byte(llvm.Quote(args)), input)
	return t.Cache.Bytes(ctx, "shard", key, func() ([]byte, error) {
		defer timing.Phase(ctx, "translate: llc")()
		var messages bytes.Buffer
		object, err := t.LLVM.Filter(ctx, llvm.Command{Tool: "llc", Args: args, Dir: scratch, Stderr: &messages, Confine: true}, input)
		// llc only warns of a CPU or an attribute that it does not know.
		if first, _, _ := strings.Cut(messages.String(), "\n"); strings.Contains(first, "is not a recognized") {
			first, _, _ = strings.Cut(first, " for this target")
			return nil, fmt.Errorf("%s for %s\n  list them with: llc -mtriple=%s -mcpu=help", first, o.Target.Name, o.Target.Triple)
		}
		if ctx.Err() == nil && (err != nil || messages.Len() > 0) {
			return nil, fmt.Errorf("llc failed for %s (%v)\n%s", o.Target.Name, err, bytes.TrimSpace(messages.Bytes()))
		}
		return object, err
	})
}

func (t *Translator) link(ctx context.Context, scratch string, objects []string, target *isa.Target, argumentsSize uint64) ([]byte, error) {
	defer timing.Phase(ctx, "translate: lld")()
	const output, list = "nexe", "objects"
	if err := os.WriteFile(filepath.Join(scratch, list), []byte(strings.Join(objects, "\n")), 0o600); err != nil {
		return nil, err
	}
	frameSize, err := largestFrame(scratch, objects, target)
	if err != nil {
		return nil, err
	}
	args := append([]string{
		fmt.Sprint("--defsym=pnacl_unprobed_size=", min(frameSize+argumentsSize, 1<<30)),
		"-static", fmt.Sprintf("--image-base=%#x", target.ImageBase), "--gc-sections", "--build-id=sha1", "--threads=1",
		"-z", "noexecstack", "--fatal-warnings", "-o", output, "@" + list,
	}, target.LinkFlags...)
	if err := t.LLVM.Run(ctx, llvm.Command{Tool: "ld.lld", Args: args, Dir: scratch, Confine: true}); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(scratch, output))
}
