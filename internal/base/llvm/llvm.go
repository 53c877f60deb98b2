// Package llvm runs the stock LLVM programs.
package llvm

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// Major is the LLVM release that the toolchain works with.
const Major = 22

// Tools is one installation of LLVM.
type Tools installation

// The public toolchain.LLVM has the same fields, and so can be passed as one.
type installation = struct {
	Dir     string    // holds clang, opt, llc and ld.lld
	Version string    // as in 22.1.8; part of every cache key
	Log     io.Writer // receives each command line, if not nil
}

// At returns the programs of a toolchain's LLVM.
func At(i installation) *Tools { return new(Tools(i)) }

// Command is one run of an LLVM program.
type Command struct {
	Tool   string
	Args   []string
	Dir    string
	Stdin  io.Reader
	Stdout io.Writer
	Stderr io.Writer // if nil, what the tool prints there becomes part of the error
	// Jail marks a run on untrusted input. It gets limited memory and time, and
	// of the user's files only those in Dir and, to read, Reads.
	Jail  bool
	Reads []string
}

// Path is where a tool lies.
func (t *Tools) Path(tool string) string { return filepath.Join(t.Dir, tool) }

// Run runs c to its end. Cancelling ctx kills it.
func (t *Tools) Run(ctx context.Context, c Command) error {
	if t.Log != nil {
		_, _ = fmt.Fprintln(t.Log, Quote(append([]string{t.Path(c.Tool)}, c.Args...)))
	}
	program, err := filepath.Abs(t.Path(c.Tool))
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, c.Args...)
	// A relative name keeps absolute paths out of what clang writes.
	if c.Dir == "" {
		cmd.Args[0] = t.Path(c.Tool)
	}
	var messages bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Stdin, c.Stdout, c.Stderr
	if c.Stderr == nil {
		cmd.Stderr = &messages
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if c.Jail {
		cmd.Env = []string{"TMPDIR=."}
		err = runJailed(ctx, cmd, append(reading(append(installationOf(cmd.Path), c.Reads...)), right{c.Dir, mayChangeDir}), &messages)
	} else {
		// Unlike the default signal, this one lets clang remove its unfinished output.
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		err = cmd.Run()
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case messages.Len() == 0:
		return fmt.Errorf("%s: %w", c.Tool, err)
	}
	return fmt.Errorf("%s: %w\n%s", c.Tool, err, bytes.TrimSpace(messages.Bytes()))
}

// Filter runs c with input on its standard input, and returns its standard output.
func (t *Tools) Filter(ctx context.Context, c Command, input []byte) ([]byte, error) {
	var output bytes.Buffer
	c.Stdin, c.Stdout = bytes.NewReader(input), &output
	err := t.Run(ctx, c)
	return output.Bytes(), err
}

var plainWord = lazy.MustCompile(`^[\w@%+=:,./-]+$`)

// Quote spells a command line for a POSIX shell.
func Quote(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		if !plainWord.MatchString(w) {
			w = "'" + strings.ReplaceAll(w, "'", `'\''`) + "'"
		}
		quoted[i] = w
	}
	return strings.Join(quoted, " ")
}
