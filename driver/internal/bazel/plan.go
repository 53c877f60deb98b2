package bazel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bazelbuild/rules_go/go/runfiles"
)

// planVersion changes with the plan's fields. The driver may be prebuilt, and so older than the rules.
const planVersion = 2

// A Plan is what a rule wrote down for `bazel run` or `bazel test`. Its paths are within the runfiles.
type Plan struct {
	Version int

	// For a program or a test.
	Label, Workspace             string
	Nexes                        []Nexe
	Data, Env                    []string
	Qemu, LLVM                   string // folders of programs
	SameOutput, CheckAnnotations bool
	Tool                         bool // whether it is built to be run by an action

	// For a driver command. Args also holds those of a program's arguments that Bazel does not pass itself.
	Args, Files []string
	Paths       map[string]string // environment variables

	// For compile_commands.json: the driver's arguments for each source. Their paths, and Paths, are within the execroot.
	Compilations [][]string

	name     string // of the executable
	root     string // the runfiles' folder
	runfiles *runfiles.Runfiles
	become   func(Launch) error // in a launcher
}

// A Nexe is the program for one ISA.
type Nexe struct{ Arch, Path string }

// Streams are the standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// ReadPlan reads the plan at path within $RUNFILES_DIR.
func ReadPlan(path string) (*Plan, error) {
	root, err := filepath.Abs(os.Getenv("RUNFILES_DIR"))
	if err != nil {
		return nil, err
	}
	p := &Plan{root: root, name: strings.TrimSuffix(filepath.Base(path), ".plan.json")}
	if p.runfiles, err = runfiles.New(runfiles.Directory(root), runfiles.SourceRepo("")); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(p.locate(path))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, p); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if p.Version < 1 || p.Version > planVersion {
		return nil, fmt.Errorf("%s has format version %d, not %d: use the driver of the same release as rules_pnacl", path, p.Version, planVersion)
	}
	return p, nil
}

// locate turns a path in the runfiles into one on disk. A malformed one is left for its user to refuse.
func (p *Plan) locate(path string) string {
	located, _ := p.runfiles.Rlocation(path)
	return cmp.Or(located, path)
}

// Command runs the plan's driver command where the user called Bazel, and returns its exit status.
func (p *Plan) Command(ctx context.Context, args []string, streams Streams) (int, error) {
	words := slices.Clone(p.Args)
	for _, file := range p.Files {
		words = append(words, p.locate(file))
	}
	var env []string
	for name, path := range p.Paths {
		env = append(env, name+"="+p.locate(path))
	}
	return runDriver(ctx, slices.Concat(words, args), os.Getenv("BUILD_WORKING_DIRECTORY"), env, streams)
}

// runDriver runs another instance of this program, and returns its status as a shell would.
func runDriver(ctx context.Context, args []string, dir string, env []string, streams Streams) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, streams.In, streams.Out, streams.Err
	cmd.Env = append(cmd.Environ(), env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	err = cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited || ctx.Err() != nil {
		return 0, err
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}
