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

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/linker"
	"github.com/rules-pnacl/pnacl/translator"
)

// libtool builds only static libraries when the linker says that it is like
// GNU's and its help lists no ELF target.
const (
	ldVersion = "pnacl ld " + version + " (compatible with GNU linkers)"
	ldHelp    = `

It takes the command line of GNU ld, and adds libc unless given -nostdlib.
Options for ELF files and dynamic linking are accepted and do nothing.

  -o FILE, -l NAME, -L DIR   the output; libNAME.a; where to look for it
  --whole-archive            take every member, until --no-whole-archive
  -u SYMBOL                  take and keep SYMBOL, used or not
  --wrap=SYMBOL              send calls of SYMBOL to __wrap_SYMBOL
  --defsym=NAME=SYMBOL       give SYMBOL another name
  --gc-sections              allow undefined symbols in code that is never reached
  --stack-roots              keep pointers on the stack, for a collector that scans it
  --fatal-warnings           fail if the link warns of anything
  -z muldefs                 keep the first of two definitions
  -r                         write one merged object, not a pexe
  --library                  write a library, which has no main
  --export=SYMBOL            export a function or variable of the library
  --import=SYMBOL            leave a function to the library's host
  --export-header=FILE       export what FILE declares and the link defines
  --import-header=FILE       leave the rest of FILE's functions to the host
  -S, -s                     drop debug information; drop names too
  --lto-O0 ... --lto-O3      how much to optimize (default 2)
  -Map=FILE, -M              write what the link took, and from where
  --why-live=SYMBOL          say what keeps SYMBOL in the program
  --arch=ARCH                write a nexe for ARCH`
)

// The libraries that other toolchains need for what is built in here.
var builtInLibraries = []string{"gcc", "gcc_s", "gcc_eh", "atomic", "ssp"}

// The names under which builds ask for the C++ library.
var cxxLibraries = []string{"c++", "c++abi", "stdc++", "supc++", "c++fs", "stdc++fs"}

func newLDCommand(s *session) *cobra.Command {
	return rawCommand("ld [OPTION...] FILE...", "Link objects and archives", ldHelp, func(ctx context.Context, args []string) error {
		line, err := s.parseLink(slices.Concat([]string{"-o", "a.out"}, args), defaultOptLevel())
		if err != nil {
			return err
		}
		if err := refuseClashes([]string{line.output, line.mapFile}, responseFiles(args)); err != nil {
			return err
		}
		var g graph
		if err := s.planLinkLine(&g, line, nil); err != nil {
			return err
		}
		return s.runGraph(ctx, g)
	})
}

// planLinkLine adds the link, after all jobs in g, and the translation if there
// is one. Those jobs fill compiled, which stands in for the files of its keys.
func (s *session) planLinkLine(g *graph, line *linkLine, compiled map[string]*[]byte) error {
	if line.showVersion {
		if _, err := fmt.Fprintln(s.stdout, ldVersion); err != nil || len(line.inputs) == 0 || line.onlyVersion {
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
	if err := refuseClashes([]string{line.output, line.mapFile}, slices.Concat(paths, line.config.ExportHeaders, line.config.ImportHeaders)); err != nil {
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
	last := g.add(fmt.Sprintf("link -O%d %s", line.config.OptLevel, llvm.Quote(names)), func(ctx context.Context) (err error) {
		result, linkMap, err = s.link(ctx, line, compiled)
		return err
	}, *g...)
	perm := dataFile
	if target != nil {
		if !line.config.Library {
			perm = executableFile
		}
		options := translator.Config{Arch: target.Label(), OptLevel: line.config.OptLevel, Name: line.output}
		last = g.add(translationTitle(options), func(ctx context.Context) (err error) {
			result, err = s.translate(ctx, result, options)
			return err
		}, last)
	}
	g.add("write "+llvm.Quote([]string{line.output}), func(context.Context) error {
		if line.mapFile != "" {
			if err := s.writeOutput(line.mapFile, linkMap, dataFile); err != nil {
				return err
			}
		}
		return s.writeOutput(line.output, result, perm)
	}, last)
	return nil
}

func (s *session) link(ctx context.Context, line *linkLine, compiled map[string]*[]byte) (result, linkMap []byte, err error) {
	config := line.config
	config.Log = s.stderr
	var mapText bytes.Buffer
	if line.mapFile != "" {
		config.Map = &mapText
	}
	if config.Toolchain, err = s.toolchain(); err != nil {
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
			if loaded.Name, err = s.findLibrary(ctx, input.name, line.searchDirs); err == nil {
				loaded.Data, err = s.readInput(loaded.Name)
			}
		case compiled[input.name] != nil:
			loaded.Name, loaded.Data = withSuffix(input.name, ".o"), *compiled[input.name]
			loaded.TypesOnly = line.typesOnly
		default:
			loaded.Data, err = s.readInput(input.name)
		}
		if err == nil && compiled[input.name] == nil {
			err = refuseOverwritingMembers(loaded.Name, loaded.Data, line.output, line.mapFile)
		}
		if err != nil {
			return nil, nil, err
		}
		config.Inputs = append(config.Inputs, loaded)
	}
	if cxx {
		library, err := s.libcxxInput(ctx)
		if err != nil {
			return nil, nil, err
		}
		config.Inputs = append(config.Inputs, library)
	}
	result, err = linker.Link(ctx, config)
	return result, mapText.Bytes(), err
}

func (s *session) libcxxInput(ctx context.Context) (linker.Input, error) {
	dir, err := s.libcxxDir(ctx)
	if err != nil {
		return linker.Input{}, err
	}
	data, err := s.readInput(filepath.Join(dir, "lib", "libc++.a"))
	return linker.Input{Name: "libc++.a", Data: data}, err
}

// findLibrary resolves -lNAME, or -l:FILE.
func (s *session) findLibrary(ctx context.Context, name string, dirs []string) (string, error) {
	file, exact := strings.CutPrefix(name, ":")
	if !exact {
		file = "lib" + name + ".a"
	}
	sysroot, err := s.sysrootDir(ctx)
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
		if _, err := os.Stat(withSuffix(path, ".so")); err == nil {
			notFound = notFound.Note("%s is a native shared library, which cannot be linked", withSuffix(path, ".so"))
		}
	}
	return "", notFound.Note("looked for %s in %s", file, strings.Join(dirs, ", ")).
		Note("build the library with 'pnacl cc' and 'pnacl ar', and name its folder with -L")
}
