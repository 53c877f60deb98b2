package cc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/driver/internal/jobs"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/linker"
	"github.com/rules-pnacl/pnacl/translator"
)

// libtool builds only static libraries when the linker says that it is like GNU's.
const ldVersion = "pnacl ld " + cli.Version + " (compatible with GNU linkers)"

// Link runs a command line of GNU ld.
func Link(ctx context.Context, s *cli.Session, args []string) error {
	line, err := parseLink(s, slices.Concat([]string{"-o", "a.out"}, args), cli.DefaultOptLevel())
	if err != nil {
		return err
	}
	if err := cli.RefuseClashes(line.outputs(), cli.ResponseFiles(args)); err != nil {
		return err
	}
	var g jobs.Graph
	if err := planLinkLine(s, &g, line, nil); err != nil {
		return err
	}
	return s.RunGraph(ctx, g)
}

// planLinkLine adds the link, after all jobs in g, and the translation if there
// is one. Those jobs fill compiled, which stands in for the files of its keys.
func planLinkLine(s *cli.Session, g *jobs.Graph, line *linkLine, compiled map[string]*[]byte) error {
	if line.showVersion {
		if _, err := fmt.Fprintln(s.Stdout, ldVersion); err != nil || len(line.inputs) == 0 || line.onlyVersion {
			*g = nil
			return err
		}
	}
	if len(line.inputs) == 0 {
		return errors.New("no input files")
	}
	var paths, names []string
	for _, input := range line.inputs {
		if input.library {
			names = append(names, "-l"+input.name)
		} else {
			paths, names = append(paths, input.name), append(names, input.name)
		}
	}
	if err := cli.RefuseClashes(line.outputs(), slices.Concat(paths, line.config.ExportHeaders, line.config.ImportHeaders, line.shared.versionScripts)); err != nil {
		return err
	}
	if err := line.check(s); err != nil {
		return err
	}
	var target *isa.Target
	if line.arch != "" && !line.config.Relocatable && !line.isShared {
		var err error
		if target, err = isa.Lookup(line.arch); err != nil {
			return err
		}
	}

	var result []byte
	var reports linkReports
	last := g.Add(fmt.Sprintf("link -O%d %s", line.config.OptLevel, llvm.Quote(names)), func(ctx context.Context) (err error) {
		result, err = runLinker(ctx, s, line, compiled, &reports)
		return err
	}, *g...)
	perm := cli.DataFile
	if target != nil {
		if !line.config.Library {
			perm = cli.ExecutableFile
		}
		options := translator.Config{Arch: target.Label(), OptLevel: line.config.OptLevel, Name: line.output}
		last = g.Add(cli.TranslationTitle(options), func(ctx context.Context) (err error) {
			result, err = s.Translate(ctx, result, options)
			return err
		}, last)
	}
	g.Add("write "+llvm.Quote([]string{line.output}), func(context.Context) error {
		if line.mapFile != "" {
			if err := s.WriteOutput(line.mapFile, reports.linkMap.Bytes(), cli.DataFile); err != nil {
				return err
			}
		}
		if line.depFile != "" {
			if err := s.WriteOutput(line.depFile, dependencyRules(line.output, reports.files), cli.DataFile); err != nil {
				return err
			}
		}
		if line.wantsLauncher() {
			result, perm = append([]byte(launcher), result...), cli.ExecutableFile
		}
		return s.WriteOutput(line.output, result, perm)
	}, last)
	return nil
}

// linkReports is what a link has to tell besides its result.
type linkReports struct {
	linkMap bytes.Buffer
	files   []string // that it read
}

func runLinker(ctx context.Context, s *cli.Session, line *linkLine, compiled map[string]*[]byte, reports *linkReports) ([]byte, error) {
	in, err := loadInputs(ctx, s, line, compiled)
	if err != nil {
		return nil, err
	}
	reports.files = slices.Concat(in.files, line.config.ExportHeaders, line.config.ImportHeaders)
	if line.trace {
		_, _ = fmt.Fprintln(s.Stdout, strings.Join(in.files, "\n"))
	}
	config := line.config
	config.NoLibc = config.NoLibc && !in.libc
	if !line.noWarnings {
		config.Log = s.Stderr
	}
	if line.mapFile != "" {
		config.Map = &reports.linkMap
	}
	if config.Toolchain, err = s.Toolchain(); err != nil {
		return nil, err
	}
	matches, err := symbolsMatching(line.undefinedGlobs, in.static)
	if err != nil {
		return nil, err
	}
	config.Undefined = slices.Concat(config.Undefined, matches)
	if line.isShared {
		reports.files = append(reports.files, line.shared.versionScripts...)
		config.Inputs, config.Relocatable = in.static, true
		merged, err := linker.Link(ctx, config)
		if err != nil {
			return nil, err
		}
		return packShared(line, in, merged)
	}
	if config.Inputs, err = in.forProgram(); err != nil {
		return nil, err
	}
	if !config.Relocatable && !config.NoLibc {
		cxx, err := addRuntimes(ctx, s, &config, withProfileLibrary(line.runtimes, config.Inputs))
		if err != nil {
			return nil, err
		}
		in.cxx = in.cxx || cxx
	}
	if in.cxx {
		library, err := libcxxInput(ctx, s)
		if err != nil {
			return nil, err
		}
		config.Inputs = append(config.Inputs, library)
	}
	if line.stackSize > usualStack && line.isProgram() {
		config.Inputs, config.Undefined = append(config.Inputs, stackSizeInput(line.stackSize)), append(config.Undefined, largeStackHook)
	}
	if line.sarifFile == "" || config.Relocatable {
		return linker.Link(ctx, config)
	}
	var sarif bytes.Buffer
	config.SecretSARIF = &sarif
	result, err := linker.Link(ctx, config)
	if sarif.Len() > 0 { // a link that fails for its leaks has most to report
		err = errors.Join(err, s.WriteOutput(line.sarifFile, sarif.Bytes(), cli.DataFile))
	}
	return result, err
}

func libcxxInput(ctx context.Context, s *cli.Session) (linker.Input, error) {
	dir, err := s.LibCXXDir(ctx)
	if err != nil {
		return linker.Input{}, err
	}
	data, err := s.ReadInput(filepath.Join(dir, "lib", "libc++.a"))
	return linker.Input{Name: "libc++.a", Data: data}, err
}

// The main stack of -z stack-size. libc moves to a larger one than usual, if the link takes largeStackHook from it.
const (
	usualStack, largestStack = 8 << 20, 768 << 20
	largeStackHook           = "__move_to_large_stack"
)

func stackSizeInput(size uint64) linker.Input {
	return linker.Input{Name: "stack-size.ll", Data: fmt.Appendf(nil, "@__pnacl_main_stack_size = constant i32 %d\n", size)}
}
