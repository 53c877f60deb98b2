package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
	"github.com/rules-pnacl/pnacl/toolchain"
	"github.com/rules-pnacl/pnacl/translator"
)

// Translate translates with the session's toolchain, within its -j. The work is done in a box, which box.go describes, and
// the result is validated here.
func (s *Session) Translate(ctx context.Context, pexe []byte, options translator.Config) ([]byte, error) {
	return s.translate(ctx, pexe, boxRequest{Config: options})
}

// TranslateProgram is Translate, but refuses a library with ErrLibrary.
func (s *Session) TranslateProgram(ctx context.Context, pexe []byte, options translator.Config) ([]byte, error) {
	return s.translate(ctx, pexe, boxRequest{Config: options, ProgramOnly: true})
}

// TranslationTitle is the line that -### prints for a translation.
func TranslationTitle(options translator.Config) string {
	return fmt.Sprintf("translate --arch %s -O%d", options.Arch, options.OptLevel)
}

func (s *Session) translate(ctx context.Context, pexe []byte, request boxRequest) ([]byte, error) {
	tc, err := s.Toolchain()
	if err != nil {
		return nil, err
	}
	target, err := isa.Lookup(cmp.Or(request.Config.Arch, "host"))
	if err == nil {
		_, err = target.With(request.Config.CPU, request.Config.Attributes)
	}
	if err != nil {
		return nil, err
	}
	name := request.Config.Name
	request.Config.Name, request.Config.NoCache, request.Jobs, request.Verbose = "", s.NoShardCache, s.Jobs, s.Verbose
	request.PrintBefore, request.PrintAfter, request.VerifyAfter = s.passes.PrintBefore, s.passes.PrintAfter, s.passes.VerifyAfter
	request.Functions = s.passes.functions

	result, err := s.runBox(ctx, tc, target, pexe, request)
	if err == nil && !request.Config.EmitBitcode {
		err = validateResult(ctx, result, target)
	}
	if err != nil && name != "" && ctx.Err() == nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return result, err
}

func validateResult(ctx context.Context, result []byte, target *isa.Target) error {
	defer timing.Phase(ctx, "translate: validate the result")()
	if target.IsWasm() { // its engine validates it
		_, err := wasm.Open(result)
		return err
	}
	file, err := nexe.Open(result)
	if err == nil && file.Target.Name != target.Name {
		err = fmt.Errorf("it is for %s", file.Target.Name)
	} else if err == nil {
		_, err = file.ValidImage()
	}
	if err != nil {
		return fmt.Errorf("the translation for %s was refused: %w\n  this is a fault in the translator; please report it, with the pexe", target.Name, err)
	}
	return nil
}

func (s *Session) runBox(ctx context.Context, tc *toolchain.Toolchain, target *isa.Target, pexe []byte, request boxRequest) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "pnacl-box-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if scratch, err = filepath.Abs(scratch); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(scratch, boxInput), pexe, 0o600); err != nil {
		return nil, err
	}
	b, err := s.furnishBox(ctx, tc, target, scratch)
	if err != nil {
		return nil, err
	}
	ending, err := s.converse(ctx, llvm.At(tc.LLVM), b, request)
	if errors.Is(err, syscall.ENOEXEC) {
		if b, err = emulated(b); err == nil {
			ending, err = s.converse(ctx, llvm.At(tc.LLVM), b, request)
		}
	}
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("cannot translate it for %s: %w", target.Name, err)
	}
	if err != nil {
		return nil, err
	}
	timing.Add(ctx, ending.Phases)
	cache.Of(tc).Count(ending.Stored)
	s.passes.mu.Lock()
	s.passes.printed = s.passes.printed || ending.PrintedIR
	s.passes.mu.Unlock()
	switch {
	case ending.IsLibrary:
		return nil, ErrLibrary
	case ending.Error != nil:
		return nil, errors.New(string(ending.Error))
	}
	return os.ReadFile(filepath.Join(scratch, boxOutput))
}

// furnishBox builds what the child may only read. Of the cache, it can write nothing but the shards.
func (s *Session) furnishBox(ctx context.Context, tc *toolchain.Toolchain, target *isa.Target, scratch string) (llvm.Box, error) {
	b := llvm.Box{Program: "/proc/self/exe", Args: []string{"pnacl", BoxWord}, Scratch: scratch, Env: []string{
		"PNACL_LLVM=" + tc.LLVM.Dir, "PNACL_SYSROOT=" + cmp.Or(s.Sysroot, os.Getenv("PNACL_SYSROOT")), "PNACL_CACHE=" + tc.CacheDir(),
		"GOGC=" + os.Getenv("GOGC"), fmt.Sprint("GOMAXPROCS=", runtime.GOMAXPROCS(0)),
	}}
	store := cache.Of(tc)
	if store != nil {
		b.Reads = []string{store.Folder("llvm-version"), store.Folder("runtime")}
	}
	if store != nil && !s.NoShardCache && os.MkdirAll(store.Folder("shard"), 0o777) == nil { // a cache that cannot be written costs only time
		b.Writes = []string{store.Folder("shard")}
	}
	defer timing.Phase(ctx, "translate: runtime")()
	if err := s.slots().Acquire(ctx, 1); err != nil {
		return b, context.Cause(ctx)
	}
	defer s.slots().Release(1)
	objects, err := runtimeObjects(ctx, tc, target)
	if b.Reads = append(b.Reads, objects...); store == nil {
		return b, nil
	}
	return b, err
}

// runtimeObjects returns two. Only the child knows which it needs, so it reports one that a sysroot or an ISA lacks.
func runtimeObjects(ctx context.Context, tc *toolchain.Toolchain, target *isa.Target) ([]string, error) {
	if target.IsWasm() {
		forProgram, err := tc.WasmRuntime(ctx, target.Label(), false)
		forLibrary, _ := tc.WasmRuntime(ctx, target.Label(), true)
		return []string{forProgram, forLibrary}, err
	}
	support, err := tc.Runtime(ctx, target.Name)
	helpers, _ := tc.Builtins(ctx, target.Name)
	return []string{support, helpers}, err
}

// emulated is for a driver that itself runs under qemu, on a kernel that does not start qemu for it.
func emulated(b llvm.Box) (llvm.Box, error) {
	host, err1 := isa.Lookup("host")
	self, err2 := os.Executable()
	if err := errors.Join(err1, err2); err != nil {
		return b, err
	}
	qemu, err := exec.LookPath(host.Qemu)
	b.Program, b.Args, b.Reads = qemu, []string{qemu, "--", self, BoxWord}, append(b.Reads, self)
	return b, err
}

// converse runs the child, and lends it slots for its jobs. It believes nothing that the child says.
func (s *Session) converse(ctx context.Context, tools *llvm.Tools, b llvm.Box, request boxRequest) (ending *boxEnding, err error) {
	stdin, toChild, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	fromChild, stdout := io.Pipe()
	b.Stdin, b.Stdout = stdin, stdout
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	context.AfterFunc(running, func() { _ = toChild.Close() })
	var lending sync.WaitGroup
	wanted, held := make(chan struct{}, s.Jobs+1), make(chan struct{}, s.Jobs)
	lending.Go(func() {
		_ = json.NewEncoder(toChild).Encode(request) // if the child has gone, RunBox says why
		for range wanted {
			if s.slots().Acquire(running, 1) == nil {
				held <- struct{}{}
				_, _ = toChild.Write([]byte{1})
			}
		}
	})
	go func() { stdout.CloseWithError(tools.RunBox(running, b)) }()

	const longestMessage = 1 << 30
	messages, asked := bufio.NewScanner(fromChild), 0
	for messages.Buffer(nil, longestMessage); messages.Scan(); {
		var m boxMessage
		switch damaged := json.Unmarshal(messages.Bytes(), &m); {
		case damaged != nil, m.Acquire && asked > s.Jobs, m.Release && len(held) == 0:
			stop(errors.New("the translator's process does not keep to its protocol"))
		case m.Acquire:
			asked++
			wanted <- struct{}{}
		case m.Release:
			asked--
			<-held
			s.slots().Release(1)
		case m.End != nil:
			ending = m.End
		default:
			s.passes.mu.Lock()
			_, _ = s.Stderr.Write(m.Log)
			s.passes.mu.Unlock()
		}
	}
	stop(messages.Err())
	_, _ = io.Copy(io.Discard, fromChild) // until the child has ended
	close(wanted)
	_ = stdin.Close()
	lending.Wait()
	s.slots().Release(int64(len(held)))
	if messages.Err() == nil && ending == nil {
		return nil, errors.New("the translator's process ended without a result")
	}
	return ending, messages.Err()
}
