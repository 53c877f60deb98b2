// Package sources finds a program's source files for a debugger. Debug information does not say in which folder a file was
// compiled, so that a build gives the same bytes everywhere.
package sources

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Of lists the files that a nexe's line tables name. What is damaged is left for the debugger to report.
func Of(data []byte) []string {
	file, err := nexe.Open(data)
	if err != nil {
		return nil
	}
	info, err := file.DWARF()
	if err != nil {
		return nil
	}
	names := map[string]bool{}
	for units := info.Reader(); ; units.SkipChildren() {
		unit, _ := units.Next()
		if unit == nil {
			return slices.Sorted(maps.Keys(names))
		}
		if lines, _ := info.LineReader(unit); lines != nil {
			for _, f := range lines.Files() {
				if f != nil {
					names[filepath.Clean(f.Name)] = true
				}
			}
		}
	}
}

// Exists reports whether there is a file or a folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// mostEntries bounds a search that starts in a home folder.
const mostEntries = 200_000

// Folders returns the folders in which the files that are missing here must have been compiled. It searches under the roots. A file
// that is found in two places counts as not found, since no source is better than the wrong one.
func Folders(files []string, roots ...string) []string {
	missing := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return filepath.IsAbs(file) || Exists(file) })
	if len(missing) == 0 {
		return nil
	}
	byName, subfolders := index(roots)
	folders := map[string]bool{}
	for _, file := range missing {
		var found []string
		// In ../src/a.c, the folder is any that lies one level below the one that holds src.
		inner, levels := file, 0
		for ; strings.HasPrefix(inner, "../"); levels++ {
			inner = inner[len("../"):]
		}
		for path := range byName[filepath.Base(file)] {
			if top, fits := strings.CutSuffix(path, "/"+inner); fits {
				found = append(found, below(top, levels, subfolders)...)
			}
		}
		if i := slices.IndexFunc(roots, func(root string) bool { return Exists(root + "/" + file) }); i >= 0 {
			root, _ := filepath.Abs(roots[i])
			found = []string{root}
		}
		if len(found) == 1 {
			folders[found[0]] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// below returns one folder that many levels under top, or none.
func below(top string, levels int, subfolders map[string][]string) []string {
	if levels == 0 {
		return []string{top}
	}
	for _, folder := range subfolders[top] {
		if found := below(folder, levels-1, subfolders); found != nil {
			return found
		}
	}
	return nil
}

func index(roots []string) (byName map[string]map[string]bool, subfolders map[string][]string) {
	byName, subfolders = map[string]map[string]bool{}, map[string][]string{}
	for _, root := range roots {
		root, _ = filepath.Abs(root)
		root, _ = filepath.EvalSymlinks(root)
		entries := 0
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch entries++; {
			case entries > mostEntries:
				return fs.SkipAll
			case err != nil, path == root:
			case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case entry.IsDir():
				subfolders[filepath.Dir(path)] = append(subfolders[filepath.Dir(path)], path)
			case byName[entry.Name()] == nil:
				byName[entry.Name()] = map[string]bool{path: true}
			default:
				byName[entry.Name()][path] = true
			}
			return nil
		})
	}
	return byName, subfolders
}
