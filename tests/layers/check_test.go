package layers

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/rules-pnacl/pnacl/"

// A tree maps each package's folder to its files for all ISAs, without the tests.
type tree map[string][]*ast.File

// readTree parses the files itself. Were go list to read them, go test would not see that they have changed.
func readTree(t *testing.T, root fs.FS) tree {
	packages := tree{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (base[0] == '.' || base == "testdata" || name == "build" || name == "dist"):
			return fs.SkipDir
		case !strings.HasSuffix(base, ".go") || strings.HasSuffix(base, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

// pathOf spells our own packages as folders.
func pathOf(spec *ast.ImportSpec) (imported string, isOurs bool) {
	return strings.CutPrefix(strings.Trim(spec.Path.Value, "\"`"), module)
}

// imports maps what a package imports to whether that is ours.
func (t tree) imports(name string) map[string]bool {
	all := map[string]bool{}
	for _, file := range t[name] {
		for _, spec := range file.Imports {
			imported, isOurs := pathOf(spec)
			all[imported] = isOurs
		}
	}
	return all
}

// chainTo returns a chain of imports from name to a package that matches, or nil.
func (t tree) chainTo(name, patterns string, seen map[string]bool) []string {
	if matches(name, patterns) {
		return []string{name}
	}
	seen[name] = true
	imports := t.imports(name)
	for _, next := range slices.Sorted(maps.Keys(imports)) {
		if imports[next] && !seen[next] {
			if chain := t.chainTo(next, patterns, seen); chain != nil {
				return append([]string{name}, chain...)
			}
		}
	}
	return nil
}

// matches takes patterns as go list does, with spaces between them.
func matches(name, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		folder, below := strings.CutSuffix(pattern, "/...")
		return name == folder || below && strings.HasPrefix(name, folder+"/")
	})
}

type separation struct{ from, why, to string }

type ruleSet struct {
	layers         string
	neverReaches   []separation
	onlyImportedBy map[string]string
	public         string
}

// allowed maps each line of the table to the patterns of what it may import.
func (r ruleSet) allowed() (allowed map[string]string, faults []string) {
	allowed = map[string]string{}
	layer, visible := "", map[string][]string{}
	for line := range strings.Lines(r.layers) {
		switch words := strings.Fields(line); {
		case len(words) == 0:
		case strings.HasSuffix(words[0], ":"):
			layer = strings.TrimSuffix(words[0], ":")
			for _, used := range words[1:] {
				if visible[used] == nil {
					faults = append(faults, fmt.Sprintf("the layer %s uses %s, which is not listed before it", layer, used))
				}
				visible[layer] = append(visible[layer], visible[used]...)
			}
		case allowed[words[0]] != "" || len(words) > 1 && !slices.Equal(words[1:], []string{"trusted"}):
			faults = append(faults, fmt.Sprintf("the table's line for %s is repeated or misspelled", words[0]))
		default:
			visible[layer] = append(visible[layer], words[0])
			allowed[words[0]] = strings.Join(visible[layer], " ")
		}
	}
	return allowed, faults
}

func (r ruleSet) check(packages tree) []string {
	allowed, faults := r.allowed()
	fail := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	unused := maps.Clone(allowed)
	for name := range packages {
		mayImport := ""
		for pattern, patterns := range allowed {
			if matches(name, pattern) {
				mayImport = patterns
				delete(unused, pattern)
			}
		}
		if mayImport == "" {
			fail("%s is in no layer: add it to the table in tests/layers/layers_test.go", name)
			continue
		}
		for imported, isOurs := range packages.imports(name) {
			if isOurs && !matches(imported, mayImport) {
				fail("%s imports %s, which its layer does not use", name, imported)
			}
			for reserved, importers := range r.onlyImportedBy {
				if matches(imported, reserved+"/...") && !matches(name, importers) {
					fail("%s imports %s, which is only for %s", name, imported, importers)
				}
			}
		}
		if matches(name, r.public) {
			for _, leak := range internalsInAPI(packages[name]) {
				fail("%s.%s", name, leak)
			}
		}
	}
	for pattern := range unused {
		fail("the table lists %s, which does not exist", pattern)
	}
	for _, s := range r.neverReaches {
		if chain := packages.chainTo(s.from, s.to, map[string]bool{}); chain != nil {
			fail("%s, but %s", strings.Join(chain, " imports "), s.why)
		}
	}
	slices.Sort(faults)
	return faults
}
