package driver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/sdk"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

type bundleOptions struct {
	config                        bundle.Config // as the flags set it
	signing                       signingOptions
	configFile, output            string
	data, globbedData, components []string
	nexes, addArch, stamps        []string
}

func newBundleCommand(s *session) *cobra.Command {
	var o bundleOptions
	cmd := &cobra.Command{
		Use:   "bundle [--arch A,B...] -o OUT [[NAME=]PEXE...]",
		Short: "Translate pexes for every ISA, and pack them for release",
		Long: `Translate pexes for every ISA, and pack them for release.

OUT is a folder that any static web server can serve, or a .tar.gz or .zip file. With no
PEXE, the settings come from ./pnacl.yaml. Flags override that file's values and lists.
A program gets a nexe for each ISA, and a library gets a module.
With wasm32 among the ISAs, a browser can open OUT too.`,
		Example: `  pnacl bundle -o dist app.pexe
  pnacl bundle --version 1.10 --variant x86-64-v3 --data assets --sign release.key -o app.tar.gz app.pexe
  pnacl bundle --arch wasm32,x86-64 --page site -o dist app.pexe
  pnacl bundle --add-arch riscv64 dist`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("add-arch") {
				return s.extendBundle(cmd, &o, args)
			}
			return s.makeBundle(cmd, &o, args)
		},
	}
	var variants []string
	for _, v := range isa.Variants {
		variants = append(variants, v.Label())
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.output, "output", "o", "", "write the bundle to `OUT`")
	flags.StringVar(&o.configFile, "config", "", "read the settings from `FILE`")
	flags.StringVar(&o.config.Name, "name", "", "the bundle's `NAME` (default: the first program's)")
	flags.StringVar(&o.config.Version, "version", "", "the bundle's `VERSION`")
	flags.StringSliceVar(&o.config.ISAs, "arch", nil, "translate for these `ISAS` (default "+strings.Join(isa.Names(), ",")+"; wasm32 and riscv32-ami only if named)")
	flags.StringSliceVar(&o.config.Variants, "variant", nil, "also translate for these `CPUS`: "+strings.Join(variants, ", "))
	flags.IntVarP(&o.config.Optimization, "optimize", "O", cli.DefaultOptLevel(), "translate at `LEVEL` 0 to 3")
	flags.StringVar(&o.config.Hardening, "hardening", "", "require that secrets were linked with -fsecret=`MODE`")
	flags.StringArrayVar(&o.data, "data", nil, "ship the file or folder `[TO=]PATH`, which programs read as /data/TO")
	flags.BoolVar(&o.config.Loader, "web", true, "with wasm32, ship a loader and a page for browsers")
	flags.StringVar(&o.config.Page, "page", "", "ship the files of `DIR` as that page")
	flags.StringArrayVar(&o.config.Notices, "notice", nil, "ship `FILE` under licenses/")
	flags.BoolVar(&o.config.LibcNotices, "libc-notices", true, "ship the licence notices of libc")
	flags.BoolVar(&o.config.SplitDebug, "split-debug", false, "move the nexes' debug information to debug/.build-id/")
	flags.StringVar(&o.config.DebugOutput, "debug-output", "", "ship no debug information, and keep it in `DIR`")
	flags.StringArrayVar(&o.components, "component", nil, "describe a library for the SPDX list, as `[ARCHIVE=]NAME[,VERSION[,LICENSE]]`")
	flags.StringArrayVar(&o.stamps, "stamp", nil, "replace {KEY} in the version by what follows KEY on a line of `FILE`")
	o.signing.addFlags(cmd, "sign")
	flags.StringArrayVar(&o.globbedData, "globbed-data", nil, "like --data, for the Bazel rules: a private `TO=PATH` is left out")
	flags.Lookup("globbed-data").Hidden = true
	flags.StringSliceVar(&o.addArch, "add-arch", nil, "add these `ISAS` or variants to an existing bundle")
	flags.StringArrayVar(&o.nexes, "nexe", nil, "take `PROGRAM/TARGET=FILE`, from pnacl translate, in place of translating")
	s.addBuildFlags(cmd)
	return cmd
}

// configFlags gives, for each flag that stands for a key of pnacl.yaml, the way to set that key.
var configFlags = []struct {
	name string
	set  func(c, flags *bundle.Config)
}{
	{"name", func(c, f *bundle.Config) { c.Name = f.Name }},
	{"version", func(c, f *bundle.Config) { c.Version = f.Version }},
	{"arch", func(c, f *bundle.Config) { c.ISAs = f.ISAs }},
	{"variant", func(c, f *bundle.Config) { c.Variants = f.Variants }},
	{"optimize", func(c, f *bundle.Config) { c.Optimization = f.Optimization }},
	{"hardening", func(c, f *bundle.Config) { c.Hardening = f.Hardening }},
	{"data", func(c, f *bundle.Config) { c.Data = f.Data }},
	{"web", func(c, f *bundle.Config) { c.Loader = f.Loader }},
	{"page", func(c, f *bundle.Config) { c.Page = f.Page }},
	{"notice", func(c, f *bundle.Config) { c.Notices = f.Notices }},
	{"libc-notices", func(c, f *bundle.Config) { c.LibcNotices = f.LibcNotices }},
	{"split-debug", func(c, f *bundle.Config) { c.SplitDebug = f.SplitDebug }},
	{"debug-output", func(c, f *bundle.Config) { c.DebugOutput = f.DebugOutput }},
	{"component", func(c, f *bundle.Config) { c.Components = f.Components }},
}

func (o *bundleOptions) resolveConfig(cmd *cobra.Command, pexes []string) (*bundle.Config, error) {
	c := &bundle.Config{Optimization: cli.DefaultOptLevel(), LibcNotices: true, WebOptions: bundle.WebOptions{Loader: true}}
	if _, err := os.Stat(bundle.ConfigName); err == nil && len(pexes) == 0 {
		o.configFile = cmp.Or(o.configFile, bundle.ConfigName)
	}
	if o.configFile != "" {
		if err := c.Load(o.configFile); err != nil {
			return nil, err
		}
	}
	for _, arg := range o.data {
		to, from := splitNamedPath(arg)
		o.config.Data = append(o.config.Data, bundle.DataConfig{From: from, To: to})
	}
	for _, arg := range o.components {
		component, err := bundle.ParseComponent(arg)
		if err != nil {
			return nil, err
		}
		o.config.Components = append(o.config.Components, component)
	}
	for _, flag := range configFlags {
		if cmd.Flags().Changed(flag.name) {
			flag.set(c, &o.config)
		}
	}
	for _, arg := range o.globbedData {
		to, from := splitNamedPath(arg)
		c.Data = append(c.Data, bundle.DataConfig{From: from, To: to, Globbed: true})
	}
	if len(pexes) > 0 {
		c.Programs = nil
	}
	for _, arg := range pexes {
		name, pexe := splitNamedPath(arg)
		c.Programs = append(c.Programs, bundle.ProgramConfig{Name: name, Pexe: pexe})
	}
	if len(o.stamps) > 0 {
		return c, c.Stamp(o.stamps)
	}
	return c, nil
}

// splitNamedPath splits NAME=PATH at the first "=" that leaves the path of something. A path needs no name.
func splitNamedPath(arg string) (name, path string) {
	for start := 0; ; {
		if _, err := os.Stat(arg[start:]); err == nil {
			return arg[:max(start-1, 0)], arg[start:]
		}
		next := strings.IndexByte(arg[start:], '=')
		if next < 0 {
			return arg[:max(start-1, 0)], arg[start:]
		}
		start += next + 1
	}
}

func (s *session) makeBundle(cmd *cobra.Command, o *bundleOptions, pexes []string) error {
	config, err := o.resolveConfig(cmd, pexes)
	if err != nil {
		return err
	}
	if o.output == "" {
		return errors.New("say where the bundle goes: -o DIR, -o FILE.tar.gz or -o FILE.zip")
	}
	return s.withBuilder(cmd.Context(), o, func(b *bundle.Builder, out bundle.Output) error {
		return b.Build(cmd.Context(), config, out)
	})
}

func (s *session) extendBundle(cmd *cobra.Command, o *bundleOptions, args []string) error {
	for _, flag := range configFlags {
		if cmd.Flags().Changed(flag.name) && !slices.Contains([]string{"debug-output", "web", "page"}, flag.name) {
			return fmt.Errorf("--add-arch keeps the bundle's settings, so it takes no --%s", flag.name)
		}
	}
	if len(args) == 0 && o.output != "" {
		args = []string{o.output}
	}
	if len(args) != 1 || !bundle.Is(args[0]) || o.configFile != "" || len(o.stamps) > 0 {
		return errors.New("--add-arch takes one existing bundle, and no --config or --stamp: pnacl bundle --add-arch ISA BUNDLE")
	}
	return s.withBuilder(cmd.Context(), o, func(b *bundle.Builder, out bundle.Output) error {
		b.DebugDir, b.Web = o.config.DebugOutput, o.config.WebOptions
		return b.AddTargets(cmd.Context(), args[0], o.addArch, out)
	})
}

func (s *session) withBuilder(ctx context.Context, o *bundleOptions, use func(*bundle.Builder, bundle.Output) error) error {
	builder, err := s.newBuilder(ctx)
	if err != nil {
		return err
	}
	for _, arg := range o.nexes {
		label, file := splitNamedPath(arg)
		if !strings.Contains(label, "/") || builder.Translated[label] != "" {
			return fmt.Errorf("--nexe %s: give PROGRAM/TARGET=FILE, once for each nexe", arg)
		}
		builder.Translated[label] = file
	}
	// Held back until the lines of progress are finished.
	var messages []string
	defer func() {
		for _, message := range messages {
			s.Logf("%s", message)
		}
	}()
	out, err := s.signedOutput(ctx, &o.signing, o.output)
	if err != nil {
		return err
	}
	out.Logf = func(format string, args ...any) { messages = append(messages, fmt.Sprintf(format, args...)) }
	defer s.showProgress(builder)()
	return use(builder, out)
}

func (s *session) newBuilder(ctx context.Context) (*bundle.Builder, error) {
	tc, err := s.Toolchain()
	if err != nil {
		return nil, err
	}
	downloads := sdk.Dir("npm")
	if downloads == "" && tc.CacheDir() != "" {
		downloads = filepath.Join(tc.CacheDir(), "downloads")
	}
	release, err := fullVersion(ctx, llvm.At(tc.LLVM))
	return &bundle.Builder{
		Toolchain: bundle.Toolchain{PNaCl: cli.Version, LLVM: release}, LLVM: llvm.At(tc.LLVM),
		Translate: s.translateForBundle, Translated: map[string]string{}, Notices: s.listNotices,
		Downloads: downloads,
	}, err
}

// fullVersion asks an LLVM that came with a prebuilt sysroot, of which only the major version is known.
func fullVersion(ctx context.Context, tools *llvm.Tools) (string, error) {
	if strings.Contains(tools.Version, ".") {
		return tools.Version, nil
	}
	banner, err := tools.Filter(ctx, llvm.Command{Tool: "llc", Args: []string{"--version"}}, nil)
	if err != nil {
		return "", err
	}
	match := regexp.MustCompile(`LLVM version (\d+\.\d+\.\d+)`).FindSubmatch(banner)
	if match == nil {
		return "", fmt.Errorf("%s prints no LLVM version, but: %s", tools.Path("llc"), bytes.TrimSpace(banner))
	}
	return string(match[1]), nil
}
