package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/run/call"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

type callOptions struct {
	grants          launch.Grants
	bundled         bundledLibrary
	optLevel        int
	null            string
	dataDir         string // a bundle's
	separateProcess bool
}

func newCallCommand(s *session) *cobra.Command {
	var o callOptions
	cmd := &cobra.Command{
		Use:   "call [--dir DIR]... FILE [FUNCTION [ARG...]]",
		Short: "Call one function of a library in its sandbox, and print the result",
		Long: `Call one function of a library in its sandbox, and print the result. FILE is a pexe, a module or a bundle.

Each ARG is a number or a string, as the function's C type asks. Without FUNCTION, list the exports.
The library sees no file and no variable that you do not grant. Flags go before FILE.`,
		Example: `  pnacl call zlib.pexe zlibVersion
  pnacl call zlib.pexe adler32 1 Wikipedia 9`,
		Args: needArguments("the library to call"),
		RunE: func(cmd *cobra.Command, args []string) error { return s.call(cmd.Context(), &o, args[0], args[1:]) },
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	addGrantFlags(cmd, &o.grants, "library")
	o.bundled.addFlags(cmd)
	flags.IntVarP(&o.optLevel, "optimize", "O", cli.DefaultOptLevel(), "translate a pexe that is in no bundle at `LEVEL` 0 to 3")
	flags.StringVar(&o.null, "null", "NULL", "the `WORD` that stands for a null pointer")
	flags.BoolVar(&o.separateProcess, "separate-process", false, "run the library in a process of its own")
	s.addBuildFlags(cmd)
	return cmd
}

func (s *session) call(ctx context.Context, o *callOptions, file string, words []string) error {
	if o.optLevel < 0 || o.optLevel > 3 {
		return fmt.Errorf("-O%d: the levels are 0 to 3", o.optLevel)
	}
	library, err := s.readLibrary(ctx, o, file)
	if err != nil {
		return err
	}
	declared, err := readInterface(library)
	if err != nil {
		return fmt.Errorf("%s: %w", launch.Describe(file), err)
	}
	if len(words) == 0 {
		_, err := io.WriteString(s.Stdout, strings.Join(append(call.List(declared), ""), "\n"))
		return err
	}
	parsed, err := call.Parse(declared, words[0], words[1:], o.null)
	if err != nil {
		return err
	}
	options, err := o.grants.HostOptions()
	if err != nil {
		return err
	}
	options = append(options, host.WithStdin(s.Stdin), host.WithStdout(s.Stdout), host.WithStderr(s.Stderr))
	if o.dataDir != "" {
		options = append(options, host.WithReadOnlyDirAt(o.dataDir, "/"+bundle.DataFolder))
	}
	if o.separateProcess {
		options = append(options, host.WithSeparateProcess())
	}
	if !nexe.IsELF(library) {
		client := &launch.Client{OptLevel: o.optLevel, Toolchain: s.translatorIdentity, Translate: s.translateForBundle}
		client.Cache, _ = cache.Open() // without one, each call translates again
		if library, err = client.Module(ctx, file, library); err != nil {
			return err
		}
	}
	if o.grants.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.grants.Timeout, errTimeLimit)
		defer cancel()
	}
	result, err := parsed.Run(ctx, library, options...)
	if _, failure := io.WriteString(s.Stdout, result); err == nil {
		return failure
	}
	report(s.Stderr, fmt.Errorf("%s: %s", words[0], strings.ReplaceAll(err.Error(), "pnacl: ", "")))
	if errors.Is(err, errTimeLimit) {
		return cli.ExitStatus(124) // as with run
	}
	return cli.ExitStatus(1)
}

// readLibrary returns a pexe or a module, and grants a bundle's data.
func (s *session) readLibrary(ctx context.Context, o *callOptions, file string) ([]byte, error) {
	if !launch.IsBundle(file) {
		if err := o.bundled.refuse(file); err != nil {
			return nil, err
		}
		return s.ReadInput(file)
	}
	library, err := s.openLibrary(ctx, &o.bundled, file, launch.LibraryRequest{Data: true})
	if err != nil {
		return nil, err
	}
	o.dataDir = library.DataDir
	return library.Modules[0], nil
}

var errTimeLimit = errors.New("it passed the time limit")

// readInterface takes a library pexe or a module.
func readInterface(library []byte) (*cdecl.Interface, error) {
	if wasm.Is(library) {
		return nil, errors.New("this is WebAssembly, which 'pnacl call' does not run: name the library's pexe")
	}
	if !nexe.IsELF(library) {
		return readPexeInterface(library)
	}
	module, err := nexe.ReadModule(library)
	if err != nil {
		return nil, err
	}
	return module.Interface, module.Interface.Validate()
}

func readPexeInterface(pexe []byte) (*cdecl.Interface, error) {
	module, err := abi.ReadPexe(pexe)
	if err != nil {
		return nil, err
	}
	return abi.InterfaceOf(module)
}
