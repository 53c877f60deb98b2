package llvm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// A Box is a run of a program of ours on untrusted input. It gets the limits and the jail that LLVM's programs get, and
// may run those.
type Box struct {
	Program string
	Args    []string // with the program's name
	Env     []string
	Stdin   io.Reader
	Stdout  io.Writer

	Scratch string   // a folder for temporary files, and folders of them
	Reads   []string // files and folders
	Writes  []string // folders, in which it may change only plain files
}

// MemoryLimit is the most bytes that a jailed run may have.
func MemoryLimit() (int64, error) {
	megabytes, err := limitFrom(memoryVariable, defaultMegabytes)
	return int64(megabytes) << 20, err
}

// RunBox runs b to its end, in this process's working folder. Cancelling ctx kills it a second later, so that
// the caller can first tell it to end the programs that it has started.
func (t *Tools) RunBox(ctx context.Context, b Box) error {
	var messages firstBytes
	lasting, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, kill) })()
	cmd := exec.CommandContext(lasting, b.Program)
	cmd.Args, cmd.Stdin, cmd.Stdout, cmd.Stderr = b.Args, b.Stdin, b.Stdout, &messages
	cmd.Env = append(slices.Clip(b.Env), "TMPDIR="+b.Scratch, memoryVariable+"="+os.Getenv(memoryVariable), timeVariable+"="+os.Getenv(timeVariable))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	rights := []right{{b.Program, mayReadFile}, {b.Scratch, mayChangeTree}}
	for _, path := range b.Reads {
		rights = append(rights, right{path, mayReadFile}, right{path, mayList})
	}
	for _, path := range b.Writes {
		rights = append(rights, right{path, mayChangeDir})
	}
	err := runJailed(ctx, cmd, append(rights, reading(t.folders())...), &messages)
	switch _, ended := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case ended && messages.Len() > 0:
		return fmt.Errorf("%w\n%s", err, bytes.TrimSpace(messages.Bytes()))
	}
	return err
}

// folders lists the installations of all the programs. A build system may link to each from one folder.
func (t *Tools) folders() []string {
	folders := installationOf(t.Path("llc"))
	entries, _ := os.ReadDir(t.Dir)
	for _, e := range entries {
		if target, _ := os.Readlink(t.Path(e.Name())); e.Type() == os.ModeSymlink && filepath.Dir(target) != "." {
			folders = append(folders, installationOf(t.Path(e.Name()))...)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct{ kept bytes.Buffer }

func (f *firstBytes) Write(data []byte) (int, error) {
	const most = 16 << 10
	f.kept.Write(data[:min(len(data), most-f.kept.Len())])
	return len(data), nil
}

func (f *firstBytes) Len() int       { return f.kept.Len() }
func (f *firstBytes) Bytes() []byte  { return f.kept.Bytes() }
func (f *firstBytes) String() string { return f.kept.String() }
