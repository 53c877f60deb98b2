package cc

// Nothing loads code at run time, so a shared library is linked into each program that names it. The file is an
// archive. Its first member is the library's own code, merged into one object, and the others are the same of the
// shared libraries that it needs, in the order in which they start.
// A member is named SONAME.shared1.o, or SONAME.c++.shared1.o if it needs libc++.
// The 1 is the format's version.

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/linker"
)

const sharedVersion = "1"

var sharedMemberName = lazy.MustCompile(`^(.+?)(\.c\+\+)?\.shared(\d+)\.o$`)

// sharedOptions are those of a link with -shared.
type sharedOptions struct {
	soname         string
	versionScripts []string
	excludedLibs   []string // whose symbols the library does not export, or "ALL"
	symbolic       bool     // the library must get its own definitions
}

// A sharedObject is a member of a shared library.
type sharedObject struct {
	archive.Member
	soname string
	cxx    bool
	file   string // the input that brought it
	place  int    // how many static inputs precede that one
	number int    // of that input among the shared ones; the largest if this is not the input itself
	direct bool   // the link names this library itself
	rank   int    // in the order of constructors, from 1
	lazy   bool   // it is left out unless it defines something that is needed
}

// readShared returns the members of a shared library, or none if data is something else.
func readShared(path string, data []byte) ([]sharedObject, error) {
	if !archive.Is(data) {
		return nil, nil
	}
	a, err := archive.Parse(data)
	if err != nil || a.Thin || !a.Indexed {
		return nil, nil // the link reports the damage
	}
	var objects []sharedObject
	for i, m := range a.Members {
		match := sharedMemberName.FindStringSubmatch(m.Name)
		if match == nil {
			return nil, nil
		} else if match[3] != sharedVersion {
			return nil, fmt.Errorf("%s is a shared library of version %s, and this toolchain reads version %s; build it again", path, match[3], sharedVersion)
		}
		objects = append(objects, sharedObject{Member: m, soname: match[1], cxx: match[2] != "", file: path, direct: i == 0})
	}
	return objects, nil
}

// startsLikeArchive tells our shared libraries from native ones.
func startsLikeArchive(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 8))
	return archive.Is(start)
}

// HideSharedFromLoader takes each folder that holds one of our shared libraries out of LD_LIBRARY_PATH. Test suites put
// theirs there, and LLVM or qemu would then fail to load a port's libz.so.1 as their own.
func HideSharedFromLoader() {
	const variable = "LD_LIBRARY_PATH"
	dirs := filepath.SplitList(os.Getenv(variable))
	kept := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		entries, _ := os.ReadDir(filepath.Clean(dir)) // an empty name is the current folder
		return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			return strings.Contains(entry.Name(), ".so") && startsLikeArchive(filepath.Join(dir, entry.Name()))
		})
	})
	if len(kept) < len(dirs) {
		_ = os.Setenv(variable, strings.Join(kept, ":"))
	}
}

// inStartOrder keeps one copy of each library, and puts it after those that it needs, as a loader would. One that
// the link names beats the copies within others.
func inStartOrder(libraries [][]sharedObject) (kept []sharedObject) {
	for _, members := range slices.Backward(libraries) {
		for _, o := range slices.Concat(members[1:], members[:1]) {
			same := slices.IndexFunc(kept, func(k sharedObject) bool {
				return k.soname == o.soname && (!k.direct || !o.direct || bytes.Equal(k.Data, o.Data))
			})
			if same < 0 {
				o.rank = len(kept) + 1
				kept = append(kept, o)
				continue
			}
			k := &kept[same]
			if k.lazy = k.lazy && o.lazy; o.direct {
				o.rank, o.lazy = k.rank, k.lazy
				*k = o
			}
		}
	}
	return kept
}

func (o sharedObject) input() (linker.Input, error) {
	if o.lazy {
		data, err := (&archive.Archive{Members: []archive.Member{o.Member}, Indexed: true}).Bytes()
		return linker.Input{Name: o.file, Data: data, SharedRank: o.rank}, err
	}
	name := o.file
	if !o.direct {
		name += "(" + o.soname + ")"
	}
	return linker.Input{Name: name, Data: o.Data, SharedRank: o.rank}, nil
}

// packShared makes a shared library of merged, which is the result of a relocatable link of in.
func packShared(line *linkLine, in *linkInputs, merged []byte) ([]byte, error) {
	script, err := readVersionScripts(line.shared.versionScripts)
	if err != nil {
		return nil, err
	}
	excluded, err := excludedSymbols(line.shared.excludedLibs, in.static)
	if err != nil {
		return nil, err
	}
	m, err := bitcode.Read(merged)
	if err != nil {
		return nil, err
	}
	for _, g := range m.Globals {
		switch {
		case g.IsDeclaration() || g.Comdat != nil || !slices.Contains([]ir.Linkage{ir.External, ir.WeakAny, ir.Common}, g.Linkage):
		case strings.HasPrefix(g.Name, "__main_"): // clang hides its own names for main
			g.Linkage = ir.WeakAny
		case g.Visibility == ir.Hidden || excluded[g.Name] || script.hides(g.Name):
			g.Linkage, g.Visibility, g.DSOLocal = ir.Internal, 0, true
		case g.Linkage == ir.External && g.Visibility != ir.Protected && !line.shared.symbolic:
			g.Linkage = ir.WeakAny // the program, or an earlier library, may replace it
		}
	}
	own := archive.Member{Name: filepath.Base(line.output)}
	if line.shared.soname != "" {
		own.Name = filepath.Base(line.shared.soname)
	}
	needed := slices.DeleteFunc(in.shared, func(o sharedObject) bool { return o.soname == own.Name })
	if in.cxx {
		own.Name += ".c++"
	}
	own.Name += ".shared" + sharedVersion + ".o"
	if own.Data, err = bitcode.Write(m); err != nil {
		return nil, err
	}
	library := &archive.Archive{Members: []archive.Member{own}}
	if err := library.Index(); err != nil {
		return nil, err
	}
	for _, o := range needed {
		library.Members = append(library.Members, o.Member)
	}
	return library.Bytes()
}

// excludedSymbols finds what the archives that --exclude-libs names define, and no other input does.
func excludedSymbols(names []string, inputs []linker.Input) (map[string]bool, error) {
	excluded := map[string]bool{}
	for _, in := range inputs {
		if len(names) == 0 {
			break
		}
		symbols, err := definedBy(in)
		if err != nil {
			return nil, err
		}
		isNamed := archive.Is(in.Data) && (slices.Contains(names, "ALL") || slices.Contains(names, filepath.Base(in.Name)))
		for _, name := range symbols {
			before, seen := excluded[name]
			excluded[name] = isNamed && (before || !seen)
		}
	}
	return excluded, nil
}
