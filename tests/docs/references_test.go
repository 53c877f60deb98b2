package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func matches(pattern, text string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
}

// eachPage runs a check from the top of the checkout.
func eachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	t.Chdir(testenv.Root(t))
	for _, path := range append(glob(t, "docs/*.md"), "README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, path, read(t, path)) })
	}
}

func prose(page string) string { return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, "") }

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, heading := range matches(`(?m)^#+ (.*)`, prose(page)) {
		name := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestLinks(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, link := range matches(`\]\(([^):#]*)(?:#([^)]*))?\)`, prose(text)) {
			target, anchor := path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Error(err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s has no heading #%s", target, anchor)
			}
		}
	})
}

func TestPaths(t *testing.T) {
	const folders = "cmd|docs|driver|examples|host|internal|linker|rules|scripts|tests|toolchain|translator"
	placeholder := regexp.MustCompile(`\b[A-Z]{3,}\b|\.\.\.`)
	eachPage(t, func(t *testing.T, _, text string) {
		for _, path := range matches("(?m)(?:^|[` ]|[` ]\\./)((?:"+folders+`)/[\w./*-]*[\w*])`, text) {
			if len(glob(t, placeholder.ReplaceAllString(path[1], "*"))) == 0 {
				t.Errorf("there is no %s", path[1])
			}
		}
	})
}

// A pattern that matches no test would pass in silence.
func TestTestCommands(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, command := range matches(`go test (\./\S+) (?:-run (?:NONE|'\^\$') )?-(run|bench) '?([^\s'`+"`]+)", text) {
			dir, kind := command[1], map[string]string{"run": "Test", "bench": "Benchmark"}[command[2]]
			function, script, _ := strings.Cut(strings.ReplaceAll(command[3], `\|`, "|"), "/")
			if !slices.ContainsFunc(glob(t, dir+"/*_test.go"), func(file string) bool {
				return matches(`func `+kind+`\w*`+function, read(t, file)) != nil
			}) {
				t.Errorf("%s runs nothing", command[0])
			}
			if function == "Script" && matches(script, strings.Join(glob(t, "tests/testdata/script/*"), " ")) == nil {
				t.Errorf("%s runs no script", command[0])
			}
		}
		for _, command := range matches("`make ([a-z-]+)", text) {
			// The page on porting also names the targets of other projects.
			if !strings.HasSuffix(t.Name(), "porting.md") && !strings.Contains(read(t, "Makefile"), "\n"+command[1]+":") {
				t.Errorf("the Makefile has no target %s", command[1])
			}
		}
	})
}

func TestListsAreWhole(t *testing.T) {
	t.Chdir(testenv.Root(t))
	readme, runtime := read(t, "README.md"), read(t, "docs/runtime.md")
	for _, page := range glob(t, "docs/*.md") {
		if !strings.Contains(readme, "("+page+")") {
			t.Errorf("README.md does not list %s", page)
		}
	}
	for _, service := range abi.Services {
		if name := strings.TrimPrefix(service.Name, "__pnacl_"); !strings.Contains(runtime, "`"+name+"`") {
			t.Errorf("docs/runtime.md does not list the service %s", name)
		}
	}
}
