package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/translator"
)

const defaultNetworkTimeout = 20 * time.Second

// runOptions says which nexe to start, and what it may use.
type runOptions struct {
	arch, program  string
	optLevel       int
	trust          []string
	forget         bool
	noFallback     bool
	unvalidated    bool
	forThisCPU     bool
	mayPostpone    bool
	networkTimeout time.Duration
	grants         launch.Grants
}

func newRunCommand(s *session) *cobra.Command {
	var o runOptions
	var tracePath, profilePath string
	var gdb gdbOptions
	cmd := &cobra.Command{
		Use:   "run [--arch ARCH] [--dir DIR]... FILE|URL [ARG...]",
		Short: "Run a pexe, a nexe or a bundle in its sandbox",
		Long: `Run a pexe, a nexe or a bundle in its sandbox, with this command's streams and exit status.

A bundle is a folder, an archive, a manifest.yaml or an .nmf, here or on a server. All machine code is
validated, and runs under this pnacl's own runtime. Only a pexe, or a bundle with no nexe that fits, needs LLVM.
The program sees no file, network address or variable that you do not grant. Flags go before FILE.`,
		Example: `  pnacl run app.pexe --its-flag
  pnacl run --arch riscv64 --dir . --env TZ app.pexe input.txt
  pnacl run --trust publisher.pub https://example.com/app/manifest.yaml`,
		Args: needArguments("the program to run"),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.forThisCPU = true
			// Whoever watches the program or times it wants the same code in every run.
			o.mayPostpone = o.arch == "host" && !cmd.Flags().Changed("optimize") && o.grants.Timeout == 0 && !gdb.wanted() && profilePath == "" && !launch.UnderPerf()
			program, err := s.prepare(cmd.Context(), &o, args[0])
			if err = errors.Join(err, context.Cause(cmd.Context())); err != nil {
				return err
			}
			if err := errors.Join(refuseRunOverwrite("--trace", tracePath, args, o.trust), refuseRunOverwrite("--profile", profilePath, args, o.trust)); err != nil {
				return err
			}
			if gdb.wanted() || profilePath != "" {
				if err := program.RefuseWasm("--gdb or --profile"); err != nil {
					return err
				}
			}
			grants := program.WithCountVariables(o.grants, s.Logf)
			if gdb.wanted() {
				return s.debug(cmd.Context(), program, args, grants, gdb.args)
			}
			s.Finish()
			program.TracePath = tracePath
			if profilePath != "" {
				return s.runProfiled(program, args[1:], grants, profilePath)
			}
			return program.Exec(args[1:], grants)
		},
	}
	cmd.Flags().SetInterspersed(false)
	o.addFlags(cmd)
	cmd.Flags().StringVar(&tracePath, "trace", "", "on riscv32-ami, write each instruction address and data address to `FILE`")
	cmd.Flags().StringVar(&profilePath, "profile", "", "write where the program spends its CPU time to `FILE`, for pprof")
	gdb.addFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("profile", "trace", "gdb")
	cmd.MarkFlagsMutuallyExclusive("profile", "trace", "gdb-arg")
	s.addBuildFlags(cmd)
	return cmd
}

// refuseRunOverwrite protects the program, the other files of its bundle, its arguments and the keys.
func refuseRunOverwrite(flag, output string, args, keys []string) error {
	if cli.RefuseOverwrite(output, args[0]) != nil {
		return fmt.Errorf("%s %s would replace the program; name another file", flag, output)
	}
	inputs := slices.Concat(args[1:], keys)
	if _, err := os.Stat(output); err == nil {
		for _, dir := range []string{args[0], filepath.Dir(args[0])} {
			text, _ := os.ReadFile(filepath.Join(dir, bundle.ManifestName))
			if m, err := bundle.ParseManifest(bundle.ManifestName, text); err == nil {
				for _, f := range append(m.Files(), bundle.File{Path: bundle.ManifestName}, bundle.File{Path: bundle.SignatureName}, bundle.File{Path: bundle.SumsName}) {
					inputs = append(inputs, filepath.Join(dir, f.Path))
				}
			}
		}
	}
	return cli.RefuseOverwrite(output, inputs...)
}

func (o *runOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.arch, "arch", "host", "the `ISA` or CPU variant; a foreign one runs under qemu-user, riscv32-ami on a simulator, and wasm32 in wazero")
	addGrantFlags(cmd, &o.grants, "program")
	flags.IntVarP(&o.optLevel, "optimize", "O", cli.DefaultOptLevel(), "translate a pexe that is in no bundle at `LEVEL` 0 to 3")
	flags.StringVar(&o.program, "program", "", "run the bundle's program `NAME`")
	addTrustFlag(cmd, &o.trust)
	flags.BoolVar(&o.forget, "forget", false, "run what the URL offers, even if a newer release or another program ran from it before")
	flags.BoolVar(&o.noFallback, "no-fallback", false, "fail rather than run the last release, if the server is down or an update is not whole")
	o.networkTimeout = defaultNetworkTimeout
	flags.Var((*timeLimit)(&o.networkTimeout), "network-timeout", "give up on a server that stalls for `TIME`")
}

// addGrantFlags adds the grants and limits of a program or a library.
func addGrantFlags(cmd *cobra.Command, grants *launch.Grants, what string) {
	flags := cmd.Flags()
	flags.StringArrayVar(&grants.Dirs, "dir", nil, "let the "+what+" read and write under `DIR`; DIR=/PATH shows it as /PATH")
	flags.StringArrayVar(&grants.ReadOnlyDirs, "read-only-dir", nil, "let the "+what+" only read under `DIR`")
	flags.StringArrayVar(&grants.Connect, "connect", nil, "let the "+what+" reach `HOST:PORT` by TCP and UDP; either part may be '*'")
	flags.StringArrayVar(&grants.Listen, "listen", nil, "let the "+what+" serve TCP and UDP at `ADDR:PORT`")
	flags.StringArrayVar(&grants.Env, "env", nil, "pass the variable `NAME`, or set NAME=VALUE; '*' passes all")
	flags.Var((*byteCount)(&grants.MaxMemory), "max-memory", "let the "+what+" have at most `SIZE` bytes, as in 64M")
	flags.Var((*timeLimit)(&grants.Timeout), "timeout", "stop the "+what+", with status 124, after `TIME`, as in 1.5s")
}

// addUnvalidated is for the commands that watch a nexe as it runs, which so cannot be started directly.
func (o *runOptions) addUnvalidated(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.unvalidated, "unvalidated", false, "take a nexe of release 0.1.0, which then runs with all your rights")
}

// prepare finds, fetches or translates the nexe for name.
func (s *session) prepare(ctx context.Context, o *runOptions, name string) (program *launch.Program, err error) {
	client := &launch.Client{
		OptLevel: o.optLevel, Program: o.program, Timeout: o.networkTimeout,
		HistoryDir: launch.HistoryDir(), Forget: o.forget, NoFallback: o.noFallback, Unvalidated: o.unvalidated, ForThisCPU: o.forThisCPU,
		Toolchain: s.translatorIdentity, Translate: s.translateProgram,
		Warnf: s.Logf, Tracef: func(string, ...any) {},
	}
	if s.Verbose {
		client.Tracef = s.Logf
	}
	if o.mayPostpone {
		client.Postpone = translateInBackground
	}
	if o.optLevel < 0 || o.optLevel > 3 {
		return nil, fmt.Errorf("-O%d: the levels are 0 to 3", o.optLevel)
	}
	if o.arch != "host" {
		if client.Target, err = isa.Lookup(o.arch); err != nil {
			return nil, err
		}
	}
	if client.Trust, err = readTrust(o.trust); err != nil {
		return nil, err
	}
	client.Cache, _ = cache.Open() // without one, each run does all its work again
	return client.Prepare(ctx, name)
}

func (s *session) translateProgram(ctx context.Context, t bundle.Translation) ([]byte, error) {
	options := translateOptions(t)
	options.FramePointers = launch.UnderPerf()
	result, err := s.TranslateProgram(ctx, t.Pexe, options)
	if errors.Is(err, cli.ErrLibrary) {
		err = launch.LibraryError(t.Program)
	}
	return result, err
}

func (s *session) translateForBundle(ctx context.Context, t bundle.Translation) ([]byte, error) {
	return s.Translate(ctx, t.Pexe, translateOptions(t))
}

func translateOptions(t bundle.Translation) translator.Config {
	return translator.Config{Arch: t.Target.Label(), OptLevel: t.OptLevel, Name: t.Program}
}

// translatorIdentity changes whenever a translation might. It is empty with a prebuilt sysroot, which rules out a cache.
func (s *session) translatorIdentity() (string, error) {
	tc, err := s.Toolchain()
	if err != nil || cache.Of(tc) == nil {
		return "", err
	}
	return fmt.Sprint(cli.Version, " ", tc.LLVM.Version, " ", cache.ThisProgram(), " ", launch.UnderPerf()), nil
}

// A byteCount is a flag such as 64M, 64MiB or 65536.
type byteCount uint64

func (b *byteCount) Type() string   { return "size" }
func (b *byteCount) String() string { return strconv.FormatUint(uint64(*b), 10) }

func (b *byteCount) Set(text string) error {
	unit := strings.TrimLeft(text, "0123456789")
	number, err := strconv.ParseUint(strings.TrimSuffix(text, unit), 10, 33)
	shift, known := map[string]int{"": 0, "K": 10, "M": 20, "G": 30}[strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(unit), "B"), "I")]
	if err != nil || !known || number == 0 {
		return errors.New("give a positive whole number of bytes, or of K, M or G, as in 64M")
	}
	*b = byteCount(number << shift)
	return nil
}

// A timeLimit is a flag such as 500ms or 2m. A bare number counts seconds.
type timeLimit time.Duration

func (t *timeLimit) Type() string { return "duration" }

func (t *timeLimit) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

func (t *timeLimit) Set(text string) error {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return errors.New("give a positive time, as in 10s, 500ms or 2m")
	}
	*t = timeLimit(duration)
	return nil
}
