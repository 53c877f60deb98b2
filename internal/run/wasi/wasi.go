// Package wasi runs a WASI command in wazero, with the grants, limits and exit statuses of a nexe.
//
// The module is not trusted: the engine confines its code, and folder.go its paths.
package wasi

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
)

// The statuses that are not the program's own.
const (
	statusTimeLimit = 124
	StatusRefused   = 125
	statusTrap      = 134
)

// Exit is how a program ended: by a signal, or else with a status.
type Exit struct {
	Status int
	Signal syscall.Signal
}

// A process is one run of a module, with all its threads.
type process struct {
	runtime      wazero.Runtime
	compiled     wazero.CompiledModule
	sharedMemory wazero.CompiledModule // if it imports its memory
	main         api.Module            // wazero keeps the descriptors in it, so every thread's calls go to it
	files        files

	streamIsGone                 [streams]atomic.Bool // the module has closed or replaced it
	started                      time.Time
	monotonicAtStart, cpuAtStart int64
	lastThread                   atomic.Int32
	threads                      atomic.Int32

	ending sync.Once
	ended  chan Exit
}

// Run runs a module with this process's standard streams, and the settings that env would give a nexe.
// Nothing can stop the module's code, so the caller must then end the process. store may be nil.
func Run(ctx context.Context, module []byte, args, env []string, store *cache.Cache) (Exit, error) {
	s, err := readSettings(env)
	if err != nil {
		return Exit{}, err
	}
	p := &process{ended: make(chan Exit, 1), files: files{claims: map[inode]*claim{}}}
	folders, err := p.files.grant(s.dirs, s.readOnlyDirs)
	if err != nil {
		return Exit{}, err
	}
	if err := p.compile(ctx, module, store); err != nil {
		return Exit{}, err
	}
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithArgs(args...).WithFSConfig(folders).
		WithStdin(os.Stdin).WithStdout(os.Stdout).WithStderr(os.Stderr).
		WithRandSource(rand.Reader).WithSysWalltime().WithSysNanotime().WithOsyield(runtime.Gosched)
	for _, v := range s.variables {
		config = config.WithEnv(v[0], v[1])
	}
	if ctx, err = p.limitMemory(context.WithoutCancel(ctx), s.memoryLimit); err != nil {
		return Exit{}, err
	}
	if err := errors.Join(p.addWASI(ctx), p.addThreads(ctx)); err != nil {
		return Exit{}, err
	}
	prepareScheduler()
	if err := p.limitTime(s.timeLimit); err != nil {
		return Exit{}, err
	}
	failed := make(chan error, 1)
	go func() { failed <- p.start(ctx, config, s.memoryLimit) }()
	select {
	case exit := <-p.ended:
		return exit, nil
	case err := <-failed:
		return Exit{}, err
	}
}

// start returns only if the module cannot be instantiated.
func (p *process) start(ctx context.Context, config wazero.ModuleConfig, memoryLimit uint64) (err error) {
	runtime.LockOSThread()
	p.started, p.monotonicAtStart, p.cpuAtStart = time.Now(), readClock(unix.CLOCK_MONOTONIC), readClock(clockProcess)
	main, err := p.runtime.InstantiateModule(ctx, p.compiled, config)
	if err != nil {
		return fmt.Errorf("the module cannot be instantiated: %s", printable(err.Error()))
	}
	p.main = main
	if configure := main.ExportedFunction(configureExport); configure != nil {
		pages := min(memoryLimit/pageSize, maxPages)
		if memoryLimit > 0 {
			pages = max(pages, 1) // 0 is no limit
		}
		p.call(ctx, main, configure, pages, uint64(runtime.NumCPU()))
	}
	p.call(ctx, main, main.ExportedFunction(startExport))
	p.end(Exit{}, "")
	return nil
}

// call does not return from a trap.
func (p *process) call(ctx context.Context, instance api.Module, f api.Function, args ...uint64) {
	if _, err := f.Call(ctx, args...); err != nil {
		p.end(describeTrap(ctx, instance, err))
	}
}

// end does not return. Of several threads, only the first speaks.
func (p *process) end(exit Exit, message string) {
	p.ending.Do(func() {
		_, _ = syscall.Write(syscall.Stderr, []byte(message))
		p.ended <- exit
	})
	select {}
}
