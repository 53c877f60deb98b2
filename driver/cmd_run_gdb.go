package driver

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/driver/internal/sources"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
)

type gdbOptions struct {
	on   bool
	args []string
}

func (o *gdbOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.on, "gdb", false, "start gdb, in which 'run' starts the program")
	cmd.Flags().StringArrayVar(&o.args, "gdb-arg", nil, "like --gdb, and pass `ARG` to gdb, as in --gdb-arg=-ex=run")
}

func (o *gdbOptions) wanted() bool { return o.on || len(o.args) > 0 }

// debug runs gdb on the program that args[0] names.
func (s *session) debug(ctx context.Context, program *launch.Program, args []string, grants launch.Grants, gdbArgs []string) error {
	flags := s.sourceFlags(ctx, program, args[0])
	s.Finish()
	// From here on, Ctrl-C is for gdb and the program. They would inherit a signal that is ignored.
	signal.Reset(os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	run := launch.Invocation{Args: args[1:], Grants: grants, Streams: [3]*os.File{os.Stdin, os.Stdout, os.Stderr}}
	status, err := program.GDB(ctx, run, append(flags, gdbArgs...))
	if err == nil && status != 0 {
		return cli.ExitStatus(status)
	}
	return err
}

var gdbSeparators = lazy.MustCompile(`[\s\\'"]`)

// sourceFlags tell gdb where the program's sources, the toolchain's headers and a bundle's debug files are.
func (s *session) sourceFlags(ctx context.Context, program *launch.Program, name string) (flags []string) {
	set := func(command, path string) {
		flags = append(flags, "-iex", command+" "+gdbSeparators.ReplaceAllString(path, `\$0`))
	}
	folder := filepath.Dir(name)
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		folder = name
	}
	if debug, err := filepath.Abs(filepath.Join(folder, "debug")); err == nil && sources.Exists(filepath.Join(debug, ".build-id")) {
		flags = append(flags, "-iex", "set debug-file-directory "+debug)
	}
	files := sources.Of(program.Nexe)
	for _, dir := range sources.Folders(files, ".", folder) {
		set("directory", dir)
	}
	simde := func(ctx context.Context) (string, error) {
		tc, err := s.Toolchain()
		if err != nil {
			return "", err
		}
		return tc.SIMDe(ctx)
	}
	for _, headers := range []struct { // gdb takes the first that fits
		prefix string
		find   func(context.Context) (string, error)
	}{{"/pnacl/libc++", s.LibCXXDir}, {"/pnacl/simde", simde}, {"/pnacl", s.SysrootDir}} {
		if !slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, headers.prefix+"/") }) {
			continue
		}
		if dir, err := headers.find(ctx); err == nil { // a nexe can be debugged where there is no compiler
			set("set substitute-path "+headers.prefix, dir)
		}
	}
	return flags
}
