package cli

// A pexe is hostile input, so each translation runs in a child of this program, with the limits and the jail that llc has.
// The pexe and the result are files in a scratch folder. On its standard input the child gets a boxRequest, and then a byte
// for each job that it may start; the end of that input cancels it. On its standard output it writes boxMessages. This file is the child's side.

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/translator"
)

// BoxWord, as the only argument, makes the driver that child.
const BoxWord = "--translate-in-box"

const boxInput, boxOutput = "pexe", "result"

type boxRequest struct {
	Config      translator.Config
	ProgramOnly bool
	Jobs        int
	Verbose     bool

	PrintBefore, PrintAfter, VerifyAfter, Functions []string
}

// A boxMessage has one field set. Texts are bytes, since JSON would change what is not UTF-8.
type boxMessage struct {
	Acquire, Release bool       `json:",omitempty"` // a job's slot
	Log              []byte     `json:",omitempty"` // for the standard error
	End              *boxEnding `json:",omitempty"`
}

type boxEnding struct {
	Error     []byte
	IsLibrary bool // and only a program was wanted
	PrintedIR bool
	Phases    []timing.Total
	Stored    int64 // bytes in the cache
}

// ErrLibrary is what TranslateProgram gives for a library.
var ErrLibrary = errors.New("it is a library")

// IsLibraryPexe decodes no function, and so is quick. Whatever is wrong with the file, translation says later.
func IsLibraryPexe(data []byte) bool {
	if len(data) > abi.MaxFileSize {
		return false
	}
	m, err := bitcode.ReadLazy(data)
	return err == nil && abi.IsLibrary(m)
}

// box is the child's line to its parent.
type box struct {
	grants  chan struct{}
	writing sync.Mutex
}

// send ends the process if the parent has gone.
func (b *box) send(message boxMessage) {
	b.writing.Lock()
	defer b.writing.Unlock()
	if json.NewEncoder(os.Stdout).Encode(message) != nil {
		os.Exit(1)
	}
}

func (b *box) Write(text []byte) (int, error) {
	b.send(boxMessage{Log: text})
	return len(text), nil
}

func (b *box) acquire(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	b.send(boxMessage{Acquire: true})
	select {
	case <-b.grants:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// RunBox does the child's work.
func RunBox() error {
	b, input := &box{grants: make(chan struct{})}, bufio.NewReader(os.Stdin)
	var request boxRequest
	line, err := input.ReadBytes('\n')
	if err = errors.Join(err, json.Unmarshal(line, &request)); err != nil {
		return errors.New(BoxWord + " is only for pnacl's own use")
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for _, err := input.ReadByte(); err == nil; _, err = input.ReadByte() {
			go func() { b.grants <- struct{}{} }() // whoever asked may have given up
		}
	}()
	s := NewSession()
	s.Stderr, s.Verbose, s.passes.functions = b, request.Verbose, request.Functions
	s.passes.PrintBefore, s.passes.PrintAfter, s.passes.VerifyAfter = request.PrintBefore, request.PrintAfter, request.VerifyAfter
	request.Config.Jobs = translator.SharedJobs(request.Jobs, b.acquire, func() { b.send(boxMessage{Release: true}) })

	err = s.translateInBox(s.Start(ctx), request)
	ending := boxEnding{IsLibrary: errors.Is(err, ErrLibrary), PrintedIR: s.passes.printed, Phases: s.phases.Totals(), Stored: cache.Uncounted()}
	if err != nil {
		ending.Error = []byte(err.Error())
	}
	b.send(boxMessage{End: &ending})
	return nil
}

func (s *Session) translateInBox(ctx context.Context, request boxRequest) error {
	limit, err := llvm.MemoryLimit()
	if err != nil {
		return err
	}
	// Most of what a translation allocates stays live, so until memory is short, collections cost time and free little.
	if debug.SetMemoryLimit(limit / 4 * 3); os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	pexe, err := os.ReadFile(filepath.Join(os.TempDir(), boxInput))
	if err != nil {
		return err
	}
	if request.ProgramOnly && IsLibraryPexe(pexe) {
		return ErrLibrary
	}
	if request.Config.Toolchain, err = s.Toolchain(); err != nil {
		return err
	}
	result, err := translator.Translate(ctx, pexe, request.Config)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(os.TempDir(), boxOutput), result, 0o600)
}
