package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/run/leaks"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

type leaksOptions struct {
	runOptions
	stdins, values []string
	function       string
	wiped          bool
}

func newLeaksCommand(s *session) *cobra.Command {
	var o leaksOptions
	cmd := &cobra.Command{
		Use:   "leaks [--arch ARCH] [--function NAME] [--wiped] [--stdin FILE|--arg VALUE]... FILE [ARG...]",
		Short: "Run a program, and show where its secrets leak",
		Long: `With one input or none, follow the marked secrets of a pexe through one run, and list every
place where they decide a branch or an address.

With --stdin or --arg once for each of several secrets, run the machine code on each, and show the first
place where the addresses of its instructions or of its data differ. All must have one length.

The value of --arg replaces {} in the ARGs, or else comes after them. The program's output is discarded.
Compile with -g to see source lines. The exit status is 0 for no leak, 1 for a leak, and 2 for an error.`,
		Example: `  pnacl leaks --wiped --stdin key.bin sign.pexe
  pnacl leaks --stdin key1.bin --stdin key2.bin sign.nexe
  pnacl leaks --arch riscv64 --function check_pin --arg 1234 --arg 1299 lock.pexe --pin={}`,
		Args: needArguments("the program to run"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(o.stdins) < 2 && len(o.values) < 2 {
				if !cmd.Flags().Changed("optimize") {
					o.optLevel = 0 // one run seldom repays more
				}
				return s.trackSecrets(cmd.Context(), &o, args[0], args[1:])
			} else if o.wiped {
				return errors.New("--wiped follows one run; give --stdin and --arg at most once")
			}
			return s.findLeaks(cmd.Context(), &o, args[0], args[1:])
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	o.addUnvalidated(cmd)
	flags.StringArrayVar(&o.stdins, "stdin", nil, "run with `FILE` as the standard input")
	flags.StringArrayVar(&o.values, "arg", nil, "run with `VALUE` as an argument")
	flags.StringVar(&o.function, "function", "", "check only the calls of the function `NAME`, with all that it calls")
	flags.BoolVar(&o.wiped, "wiped", false, "list the secrets that are still in memory at the end, or after --function")
	o.addFlags(cmd)
	s.addBuildFlags(cmd)
	return s.judging(cmd)
}

func (s *session) trackSecrets(ctx context.Context, o *leaksOptions, name string, args []string) error {
	inputs, err := s.secretInputs(o, args)
	if err != nil {
		return err
	}
	var pexe []byte
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		if pexe, err = s.ReadInput(name); err != nil {
			return err
		}
	}
	if !bitcode.Is(pexe) {
		return errors.New(name + " is no pexe, so only its traces can be compared\n  give at least two secrets, with --stdin FILE or --arg VALUE for each")
	}
	result, err := leaks.Track(ctx, leaks.Tracking{
		Name: name, Pexe: pexe, Grants: o.grants, Function: o.function, Wiped: o.wiped,
		Prepare: func(ctx context.Context, path string) (*launch.Program, error) {
			return s.prepare(ctx, &o.runOptions, path)
		},
	}, inputs[0])
	if err != nil {
		return err
	}
	for _, report := range result.Reports {
		_, _ = fmt.Fprintln(s.Stdout, report)
	}
	if result.Status != 0 {
		s.Logf("pnacl: warning: the program ended with status %d", result.Status)
	}
	verdict := "no secret leaks in this run"
	switch {
	case len(result.Reports) > 0:
		return foundFault
	case result.OnlyWiping:
		verdict = "no secret is left in memory"
	case o.wiped:
		verdict += ", and none is left in memory"
	}
	_, err = fmt.Fprintln(s.Stdout, verdict)
	return err
}

func (s *session) findLeaks(ctx context.Context, o *leaksOptions, name string, args []string) error {
	inputs, err := s.secretInputs(o, args)
	if err != nil {
		return err
	}
	program, err := s.prepare(ctx, &o.runOptions, name)
	if err == nil {
		err = program.RefuseWasm("leaks")
	}
	if err != nil {
		return err
	}
	tc, err := s.Toolchain()
	if err != nil {
		return err
	}
	options := leaks.Options{Program: program, Grants: o.grants, Function: o.function, LLVM: llvm.At(tc.LLVM)}
	if !program.Target.Simulated {
		dir, err := buildPlugin(ctx, llvm.At(tc.LLVM), cache.Of(tc), program)
		if cache.Of(tc) == nil {
			defer func() { _ = os.RemoveAll(dir) }()
		}
		if err != nil {
			return err
		}
		options.Plugin = trace.Plugin(filepath.Join(dir, pluginName))
	}
	result, err := leaks.Find(ctx, options, inputs)
	switch {
	case err != nil:
		return err
	case result.Difference != nil:
		_, _ = fmt.Fprintln(s.Stdout, strings.TrimRight(result.Difference.Error(), "\n"))
		return foundFault
	}
	_, err = fmt.Fprintf(s.Stdout, "%d inputs give one trace on %s: %d instructions and %d data accesses\n",
		len(inputs), program.Target.Label(), result.Instructions, result.Accesses)
	if result.Status != 0 {
		s.Logf("pnacl: warning: with %s, the program ended with status %d", inputs[0].Label, result.Status)
	}
	return err
}

// secretInputs makes a run for each --stdin or --arg. A flag that is given once serves every run.
func (s *session) secretInputs(o *leaksOptions, args []string) ([]leaks.Input, error) {
	const placeholder = "{}"
	inputs := make([]leaks.Input, max(len(o.stdins), len(o.values), 1))
	if len(o.stdins) > 1 && len(o.values) > 1 && len(o.stdins) != len(o.values) {
		return nil, fmt.Errorf("%d of --stdin and %d of --arg do not pair up; give as many of each, or one of them once", len(o.stdins), len(o.values))
	}
	if len(o.values) > 0 && !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, placeholder) }) {
		args = append(slices.Clip(args), placeholder)
	}
	unequal := func(flag string, names []string, i, first, length int) error {
		return fmt.Errorf("%s %s has %d bytes and %s %s has %d, so even reading them differs\n  pad the secrets to one length",
			flag, names[0], first, flag, names[i], length)
	}
	for i := range inputs {
		in := &inputs[i]
		in.Args, in.Stdin = slices.Clone(args), inputs[0].Stdin
		var labels []string
		if i < len(o.stdins) {
			var err error
			if in.Stdin, err = s.ReadInput(o.stdins[i]); err != nil {
				return nil, err
			} else if len(in.Stdin) != len(inputs[0].Stdin) {
				return nil, unequal("--stdin", o.stdins, i, len(inputs[0].Stdin), len(in.Stdin))
			}
		}
		if len(o.stdins) > 1 {
			labels = append(labels, "--stdin", o.stdins[i])
		}
		if len(o.values) > 0 {
			value := o.values[i%len(o.values)]
			if len(value) != len(o.values[0]) {
				return nil, unequal("--arg", o.values, i, len(o.values[0]), len(value))
			}
			for j, arg := range args {
				in.Args[j] = strings.ReplaceAll(arg, placeholder, value)
			}
		}
		if len(o.values) > 1 {
			labels = append(labels, "--arg", o.values[i])
		}
		in.Label = llvm.Quote(labels)
	}
	return inputs, nil
}

const pluginName = "trace.so"

// buildPlugin returns a folder that holds the plugin for the program's qemu.
func buildPlugin(ctx context.Context, tools *llvm.Tools, store *cache.Cache, program *launch.Program) (string, error) {
	qemu, err := program.Qemu()
	if err != nil {
		return "", err
	}
	source, flags, err := trace.PluginBuild(ctx, qemu)
	if err != nil {
		return "", err
	}
	return store.Dir(ctx, "plugin", cache.Key([]byte(tools.Version), []byte(llvm.Quote(flags)), source), func(dir string) error {
		return tools.Run(ctx, llvm.Command{Tool: "clang", Args: append(flags, "-o", pluginName), Dir: dir, Stdin: bytes.NewReader(source)})
	})
}
