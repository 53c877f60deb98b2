package cc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/driver/internal/jobs"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/linker"
	"github.com/rules-pnacl/pnacl/translator"
)

// libtool builds only static libraries when the linker says that it is like GNU's.
const ldVersion = "pnacl ld " + cli.Version + " (compatible with GNU linkers)"

// The libraries that other toolchains need for what is built in here.
var builtInLibraries = []string{"gcc", "gcc_s", "gcc_eh", "atomic", "ssp"}

// The names under which builds ask for the C++ library.
var cxxLibraries = []string{"c++", "c++abi", "stdc++", "supc++", "c++fs", "stdc++fs"}

// Link runs a command line of GNU ld.
func Link(ctx context.Context, s *cli.Session, args []string) error {
	line, err := parseLink(s, slices.Concat([]string{"-o", "a.out"}, args), cli.DefaultOptLevel())
	if err != nil {
		return err
	}
	if err := cli.RefuseClashes([]string{line.output, line.mapFile}, cli.ResponseFiles(args)); err != nil {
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
	if err := cli.RefuseClashes([]string{line.output, line.mapFile}, slices.Concat(paths, line.config.ExportHeaders, line.config.ImportHeaders)); err != nil {
		return err
	}
	var target *isa.Target
	if line.arch != "" && !line.config.Relocatable {
		var err error
		if target, err = isa.Lookup(line.arch); err != nil {
			return err
		}
	}

	var result, linkMap []byte
	last := g.Add(fmt.Sprintf("link -O%d %s", line.config.OptLevel, llvm.Quote(names)), func(ctx context.Context) (err error) {
		result, linkMap, err = runLinker(ctx, s, line, compiled)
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
			if err := s.WriteOutput(line.mapFile, linkMap, cli.DataFile); err != nil {
				return err
			}
		}
		return s.WriteOutput(line.output, result, perm)
	}, last)
	return nil
}

func runLinker(ctx context.Context, s *cli.Session, line *linkLine, compiled map[string]*[]byte) (result, linkMap []byte, err error) {
	config := line.config
	config.Log = s.Stderr
	var mapText bytes.Buffer
	if line.mapFile != "" {
		config.Map = &mapText
	}
	if config.Toolchain, err = s.Toolchain(); err != nil {
		return nil, nil, err
	}
	cxx := line.cxx && !config.Relocatable
	for _, input := range line.inputs {
		loaded := linker.Input{Name: input.name, WholeArchive: input.wholeArchive}
		switch {
		case input.library && slices.Contains(builtInLibraries, input.name):
			continue
		case input.library && slices.Contains(cxxLibraries, input.name):
			cxx = true
			continue
		case input.library && input.name == "c":
			config.NoLibc = false
			continue
		case input.library:
			if loaded.Name, err = findLibrary(ctx, s, input.name, line.searchDirs); err == nil {
				loaded.Data, err = s.ReadInput(loaded.Name)
			}
		case compiled[input.name] != nil:
			loaded.Name, loaded.Data = cli.WithSuffix(input.name, ".o"), *compiled[input.name]
			loaded.TypesOnly = line.typesOnly
		default:
			loaded.Data, err = s.ReadInput(input.name)
		}
		if err == nil && compiled[input.name] == nil {
			err = cli.RefuseOverwritingMembers(loaded.Name, loaded.Data, line.output, line.mapFile)
		}
		if err != nil {
			return nil, nil, err
		}
		config.Inputs = append(config.Inputs, loaded)
	}
	if cxx {
		library, err := libcxxInput(ctx, s)
		if err != nil {
			return nil, nil, err
		}
		config.Inputs = append(config.Inputs, library)
	}
	result, err = linker.Link(ctx, config)
	return result, mapText.Bytes(), err
}

func libcxxInput(ctx context.Context, s *cli.Session) (linker.Input, error) {
	dir, err := s.LibCXXDir(ctx)
	if err != nil {
		return linker.Input{}, err
	}
	data, err := s.ReadInput(filepath.Join(dir, "lib", "libc++.a"))
	return linker.Input{Name: "libc++.a", Data: data}, err
}

// findLibrary resolves -lNAME, or -l:FILE.
func findLibrary(ctx context.Context, s *cli.Session, name string, dirs []string) (string, error) {
	file, exact := strings.CutPrefix(name, ":")
	if !exact {
		file = "lib" + name + ".a"
	}
	sysroot, err := s.SysrootDir(ctx)
	if err != nil {
		return "", err
	}
	notFound := diag.Errorf(diag.Pos{}, "cannot find -l%s", name)
	dirs = slices.Concat(dirs, []string{filepath.Join(sysroot, "lib")})
	for _, dir := range dirs {
		path := strings.TrimSuffix(dir, "/") + "/" + file
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		}
		if _, err := os.Stat(cli.WithSuffix(path, ".so")); err == nil {
			notFound = notFound.Note("%s is a native shared library, which cannot be linked", cli.WithSuffix(path, ".so"))
		}
	}
	return "", notFound.Note("looked for %s in %s", file, strings.Join(dirs, ", ")).
		Note("build the library with 'pnacl cc' and 'pnacl ar', and name its folder with -L")
}
