package driver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/bind/golang"
	"github.com/rules-pnacl/pnacl/internal/bind/js"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// A bindLanguage is a value of --lang.
type bindLanguage struct {
	checkName func(name string) error // runs before the slow translations
	generate  func(*session, context.Context, *bind.Library) (*bind.Output, error)
	arches    []string // where its hosts run
}

var bindLanguages = map[string]bindLanguage{
	"c":  bindC,
	"go": {golang.CheckName, func(_ *session, _ context.Context, l *bind.Library) (*bind.Output, error) { return golang.Generate(l) }, isa.Names()},
	"js": {js.CheckName, func(_ *session, _ context.Context, l *bind.Library) (*bind.Output, error) { return js.Generate(l) }, []string{"wasm32"}},
}

type bindOptions struct {
	language, name, dir string
	arches, notices     []string
	modules             []string
	optLevel            int
	bundled             bundledLibrary
}

func newBindCommand(s *session) *cobra.Command {
	var o bindOptions
	cmd := &cobra.Command{
		Use:   "bind --lang LANGUAGE [--package NAME] -o DIR FILE",
		Short: "Write typed bindings for a library pexe or bundle, with its machine code",
		Example: `  pnacl bind --lang go --package zlib -o zlib zlib.pexe
  pnacl bind --lang c --arch host -o sandbox zlib.pexe
  pnacl bind --lang js --package zlib-wasm@1.3.1 -o zlib zlib.pexe`,
		Args: cobra.MatchAll(needArguments("the library pexe or bundle to bind"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error { return s.bind(cmd.Context(), &o, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.language, "lang", "", "the host's `LANGUAGE`: "+bindLanguageNames())
	flags.StringVar(&o.name, "package", "", "the `NAME` of the Go or npm package, or the prefix of the C names (default FILE's name)")
	flags.StringVarP(&o.dir, "output", "o", "", "write into the folder `DIR`")
	flags.StringSliceVar(&o.arches, "arch", nil, "translate only for these `ISAS` (default all where the language's hosts run)")
	flags.StringArrayVar(&o.notices, "notice", nil, "put the library's licence `FILE` under licenses/, beside that of libc")
	flags.IntVarP(&o.optLevel, "optimize", "O", cli.DefaultOptLevel(), "translate a pexe that is in no bundle at `LEVEL` 0 to 3")
	flags.StringArrayVar(&o.modules, "module", nil, "for the Bazel rules: take the module `FILE` in place of translating")
	flags.Lookup("module").Hidden = true
	o.bundled.addFlags(cmd)
	s.addBuildFlags(cmd)
	return cmd
}

func bindLanguageNames() string {
	names := slices.Sorted(maps.Keys(bindLanguages))
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

func (s *session) bind(ctx context.Context, o *bindOptions, input string) error {
	language, known := bindLanguages[o.language]
	switch {
	case !known:
		return fmt.Errorf("choose the host's language with --lang: %s", bindLanguageNames())
	case o.dir == "" || o.dir == cli.StandardStream:
		return errors.New("name the folder for the bindings with -o")
	case o.optLevel < 0 || o.optLevel > 3:
		return fmt.Errorf("-O%d: the levels are 0 to 3", o.optLevel)
	}
	targets, err := language.targets(o.arches)
	if err != nil {
		return err
	}
	read := s.readPexeToBind
	if launch.IsBundle(input) {
		read = s.readBundleToBind
	}
	library, notices, err := read(ctx, o, input, targets)
	if err != nil {
		return err
	}
	output, err := language.generate(s, ctx, library)
	if err != nil {
		return fmt.Errorf("%s: %w", launch.Describe(input), err)
	}
	for name, text := range notices {
		output.Files[path.Join("licenses", name)] = text
	}
	for _, name := range slices.AppendSeq(slices.Clone(output.Stale), maps.Keys(output.Files)) {
		if err := cli.RefuseOverwrite(filepath.Join(o.dir, name), input); err != nil {
			return err
		}
	}
	for _, unbound := range output.Unbound {
		s.Logf("pnacl: warning: cannot bind %s", unbound)
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return output.Write(o.dir)
}

// targets has at most one CPU of each ISA, in the order of isa.All.
func (l bindLanguage) targets(names []string) (targets []*isa.Target, err error) {
	if names == nil {
		names = l.arches
	}
	chosen := map[string]*isa.Target{}
	for _, name := range names {
		target, err := isa.Lookup(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(l.arches, target.Name) || target.WasmThreads {
			return nil, fmt.Errorf("--arch %s: no host runs on it in this language, only on %s", name, strings.Join(l.arches, ", "))
		}
		if other := chosen[target.Name]; other != nil && other.Label() != target.Label() {
			return nil, fmt.Errorf("--arch names both %s and %s, and bindings hold one module for each ISA", other.Label(), target.Label())
		}
		chosen[target.Name] = target
	}
	for _, name := range l.arches {
		if chosen[name] != nil {
			targets = append(targets, chosen[name])
		}
	}
	if len(targets) == 0 {
		return nil, errors.New("--arch names no ISA")
	}
	return targets, nil
}
