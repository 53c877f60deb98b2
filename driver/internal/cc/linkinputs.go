package cc

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/linker"
)

// The libraries that other toolchains need for what is built in here.
var builtInLibraries = []string{"gcc", "gcc_s", "gcc_eh", "gcov", "atomic", "ssp"}

// The names under which builds ask for the C++ library.
var cxxLibraries = []string{"c++", "c++abi", "stdc++", "supc++", "c++fs", "stdc++fs"}

// linkInputs are the inputs of a link, found and read.
type linkInputs struct {
	static    []linker.Input
	libraries [][]sharedObject // the members of each shared library
	shared    []sharedObject   // each of those once
	files     []string         // all that were read
	cxx, libc bool             // whether a library that no file stands for is asked for
}

// loadInputs reads the line's inputs. compiled stands in for the files of its keys.
func loadInputs(ctx context.Context, s *cli.Session, line *linkLine, compiled map[string]*[]byte) (*linkInputs, error) {
	in := &linkInputs{cxx: line.cxx && !line.config.Relocatable}
	for _, input := range line.inputs {
		var err error
		switch {
		case input.library && slices.Contains(builtInLibraries, input.name):
		case input.library && slices.Contains(cxxLibraries, input.name):
			in.cxx = true
		case input.library && input.name == "c":
			in.libc = true
		case input.library:
			if input.name, err = findLibrary(ctx, s, input, line); err == nil {
				err = in.read(s, line, input)
			}
		case compiled[input.name] != nil:
			in.static = append(in.static, linker.Input{Name: cli.WithSuffix(input.name, ".o"), Data: *compiled[input.name], TypesOnly: line.typesOnly})
		default:
			err = in.read(s, line, input)
		}
		if err != nil {
			return nil, err
		}
	}
	in.shared = inStartOrder(in.libraries)
	in.cxx = in.cxx || slices.ContainsFunc(in.shared, func(o sharedObject) bool { return o.cxx })
	return in, nil
}

func (in *linkInputs) read(s *cli.Session, line *linkLine, input linkInput) error {
	data, err := s.ReadInput(input.name)
	if err == nil {
		err = cli.RefuseOverwritingMembers(input.name, data, line.outputs()...)
	}
	if err != nil {
		return err
	}
	in.files = append(in.files, input.name)
	if input.binary {
		data, err = embedFile(input.name, data)
	} else if input.lazy && !archive.Is(data) {
		data, err = (&archive.Archive{Members: []archive.Member{{Name: filepath.Base(input.name), Data: data}}}).Bytes()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", input.name, err)
	}
	shared, err := readShared(input.name, data)
	switch {
	case shared == nil:
		in.static = append(in.static, linker.Input{Name: input.name, Data: data, WholeArchive: input.wholeArchive})
		return err
	case line.config.Relocatable:
		return fmt.Errorf("%s is a shared library, which -r cannot merge; name it in the final link", input.name)
	}
	for i := range shared {
		shared[i].number, shared[i].lazy = math.MaxInt, input.asNeeded
	}
	shared[0].place, shared[0].number = len(in.static), len(in.libraries)
	in.libraries = append(in.libraries, shared)
	return nil
}

// forProgram puts each shared library where the line names it, and those that it does not name at the end.
func (in *linkInputs) forProgram() (inputs []linker.Input, err error) {
	shared := slices.Clone(in.shared)
	slices.SortStableFunc(shared, func(a, b sharedObject) int { return cmp.Compare(a.number, b.number) })
	taken := 0
	for _, o := range shared {
		if !o.direct {
			o.place = len(in.static)
		}
		input, err := o.input()
		if err != nil {
			return nil, err
		}
		inputs, taken = append(append(inputs, in.static[taken:o.place]...), input), o.place
	}
	return append(inputs, in.static[taken:]...), nil
}

// definedBy lists the symbols of an object or an archive.
func definedBy(in linker.Input) (symbols []string, err error) {
	a := &archive.Archive{Members: []archive.Member{{Name: in.Name, Data: in.Data}}}
	if archive.Is(in.Data) {
		if a, err = archive.Parse(in.Data); err == nil {
			err = a.LoadThin(filepath.Dir(in.Name))
		}
	}
	if err == nil && !a.Indexed {
		err = a.Index()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	for _, m := range a.Members {
		symbols = append(symbols, m.Symbols...)
	}
	return symbols, nil
}

// symbolsMatching serves --undefined-glob.
func symbolsMatching(patterns []string, inputs []linker.Input) (matches []string, err error) {
	for _, pattern := range patterns {
		for _, in := range inputs {
			symbols, err := definedBy(in)
			if err != nil {
				return nil, err
			}
			for _, name := range symbols {
				if ok, err := path.Match(pattern, name); err != nil {
					return nil, fmt.Errorf("--undefined-glob=%s: %w", pattern, err)
				} else if ok {
					matches = append(matches, name)
				}
			}
		}
	}
	return matches, nil
}

var notInSymbol = lazy.MustCompile(`[^A-Za-z0-9]`)

// embedFile serves --format=binary, which puts a file between _binary_NAME_start and _binary_NAME_end.
func embedFile(name string, data []byte) ([]byte, error) {
	stem := "_binary_" + notInSymbol.ReplaceAllStringFunc(name, func(s string) string { return strings.Repeat("_", len(s)) })
	m := &ir.Module{}
	start := m.Add(ir.NewGlobal(ir.Variable, stem+"_start", ir.Array(uint64(len(data)), ir.I8)))
	start.Init, start.Align = ir.Bytes(data), 16
	m.Add(ir.NewGlobal(ir.Alias, stem+"_end", ir.I8)).Init = ir.ConstOffset(start.Ref(), int64(len(data)))
	return bitcode.Write(m)
}

// findLibrary resolves -lNAME, or -l:FILE. As natively, a shared library beats a static one in the same folder.
func findLibrary(ctx context.Context, s *cli.Session, input linkInput, line *linkLine) (string, error) {
	file, exact := strings.CutPrefix(input.name, ":")
	if !exact {
		file = "lib" + input.name + ".a"
	}
	sysroot, err := s.SysrootDir(ctx)
	if err != nil {
		return "", err
	}
	notFound := diag.Errorf(diag.Pos{}, "cannot find -l%s", input.name)
	dirs := slices.Concat(line.searchDirs, libraryDirs(sysroot))
	for _, dir := range dirs {
		path := strings.TrimSuffix(dir, "/") + "/" + file
		shared := cli.WithSuffix(path, ".so")
		isOurs := startsLikeArchive(shared)
		if isOurs && !exact && !input.static && !line.config.Relocatable {
			return shared, nil
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		}
		if isOurs {
			notFound = notFound.Note("%s is a shared library, which -static, -Bstatic and -r pass over", shared)
		} else if _, err := os.Stat(shared); err == nil {
			notFound = notFound.Note("%s is a native shared library, which cannot be linked", shared)
		}
	}
	return "", notFound.Note("looked for %s in %s", file, strings.Join(dirs, ", ")).
		Note("build the library with 'pnacl cc' and 'pnacl ar', and name its folder with -L")
}

// libraryDirs lists the folders that are searched after those of -L.
func libraryDirs(sysroot string) (dirs []string) {
	if prefix := cli.PortPrefix(); prefix != "" {
		dirs = append(dirs, filepath.Join(prefix, "lib"))
	}
	return append(dirs, filepath.Join(sysroot, "lib"))
}

var escapeForMake = strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$").Replace

// dependencyRules serves --dependency-file. The empty rules let make go on when an input is gone.
func dependencyRules(output string, files []string) []byte {
	seen := map[string]bool{cli.StandardStream: true}
	var rules, empties strings.Builder
	rules.WriteString(escapeForMake(output) + ":")
	for _, file := range files {
		if !seen[file] {
			seen[file] = true
			rules.WriteString(" \\\n " + escapeForMake(file))
			empties.WriteString("\n" + escapeForMake(file) + ":\n")
		}
	}
	return []byte(rules.String() + "\n" + empties.String())
}
