package cc

// Coverage, and profiles for optimization. clang instruments the code, and the link adds compiler-rt's library.

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/linker"
)

var profileLibrary = runtimeLibrary{name: "profile", system: true}

// isOn reports whether the last of -fNAME, -fNAME=VALUE and -fno-NAME turns a feature on.
func (l *ccLine) isOn(name string) bool {
	for _, flag := range slices.Backward(l.compile) {
		if flag, _, _ = strings.Cut(flag, "="); flag == "-f"+name || flag == "-fno-"+name {
			return flag == "-f"+name
		}
	}
	return false
}

// gcovFiles says whether the line asks for .gcno files, and for .gcda files.
func (l *ccLine) gcovFiles() (notes, data bool) {
	both := slices.Contains(l.compile, "--coverage") || slices.Contains(l.compile, "-coverage")
	return both || l.isOn("test-coverage"), both || l.isOn("profile-arcs")
}

// counts reports whether the code is to count what it runs.
func (l *ccLine) counts() bool {
	_, data := l.gcovFiles()
	return data || slices.ContainsFunc([]string{"profile-instr-generate", "profile-generate", "cs-profile-generate"}, l.isOn)
}

func (l *ccLine) coverageRuntimes() []runtimeLibrary {
	if !l.counts() {
		return nil
	}
	return []runtimeLibrary{profileLibrary}
}

// withProfileLibrary adds the library if an input names its entry points. Natively a shared library has its own copy,
// so builds do not always repeat the flag for the program.
func withProfileLibrary(libraries []runtimeLibrary, inputs []linker.Input) []runtimeLibrary {
	hasCounters := func(in linker.Input) bool {
		return bytes.Contains(in.Data, []byte("llvm_gcov_init")) || bytes.Contains(in.Data, []byte("__llvm_profile_runtime_user"))
	}
	isProfile := func(library runtimeLibrary) bool { return library.name == profileLibrary.name }
	if slices.ContainsFunc(libraries, isProfile) || !slices.ContainsFunc(inputs, hasCounters) {
		return libraries
	}
	return append(slices.Clip(libraries), profileLibrary)
}

// coverageFlags precede the user's, which may so overrule them.
func (l *ccLine) coverageFlags(src source) (flags []string) {
	if l.stage == stageFrontEnd {
		return nil
	}
	if l.counts() {
		// Otherwise threads lose counts. The link makes the additions plain in a program with one thread.
		flags = append(flags, "-fprofile-update=atomic")
	}
	if l.isOn("profile-continuous") {
		flags = append(flags, "-mllvm", "-runtime-counter-relocation")
	}
	notes, data := l.gcovFiles()
	if !notes && !data {
		return flags
	}
	stem := l.gcovStem(src)
	if notes {
		flags = append(flags, "-Xclang", "-coverage-notes-file="+stem+".gcno")
	}
	if dirs := flagValues(l.compile, "-fprofile-dir="); dirs != nil {
		stem = filepath.Join(dirs[len(dirs)-1], stem)
	}
	if data {
		flags = append(flags, "-Xclang", "-coverage-data-file="+stem+".gcda")
	}
	// Our own headers go by paths that no tool could open.
	excluded := append(flagValues(l.compile, "-fprofile-exclude-files="), "^/pnacl/")
	return append(flags, "-Xclang", "-fprofile-exclude-files="+strings.Join(excluded[max(len(excluded)-2, 0):], ";"))
}

// gcovStem names the files of src as clang does, which here does not always see the name of the output.
func (l *ccLine) gcovStem(src source) string {
	path := cmp.Or(src.origin, src.path)
	name := cli.WithSuffix(filepath.Base(path), "")
	switch prefixes := flagValues(l.compile, "-dumpdir"); {
	case prefixes != nil:
		name = prefixes[len(prefixes)-1] + name
	case l.stage == stageLink:
		if slices.ContainsFunc(l.sources, func(s source) bool { return s.path != path && cli.WithSuffix(filepath.Base(s.path), "") == name }) {
			name = strings.ReplaceAll(path, "/", "#")
		}
		if name = "-" + name; l.output == "" || cli.IsStream(l.output) {
			name = "a" + name
		} else {
			name = l.output + name
		}
	case l.output != "" && !cli.IsStream(l.output):
		name = cli.WithSuffix(l.output, "")
	}
	// A sandboxed program cannot follow a link that lies outside its grants.
	if here, err := os.Getwd(); err == nil && !filepath.IsAbs(name) {
		name = here + "/" + name
	}
	dir, file := filepath.Split(name)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, file)
}
