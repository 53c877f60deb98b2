// Package bazel is the driver's half of the Bazel rules: it runs their build actions, and starts
// their programs and tests from the runfiles.
package bazel

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// ExpandLines replaces each --lines=FILE by the lines of FILE. Bazel's other formats for long
// command lines do not quote as a response file does, and would lose a backslash.
func ExpandLines(args []string) ([]string, error) {
	var expanded []string
	for _, arg := range args {
		path, isFile := strings.CutPrefix(arg, "--lines=")
		if !isFile {
			expanded = append(expanded, arg)
			continue
		}
		lines, err := readLines(path)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, lines...)
	}
	return expanded, nil
}

func readLines(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n"), err
}

// HeaderCheck compares what a compilation read with what its rule declared.
type HeaderCheck struct {
	Declared  string   // a file that lists the source, and then the headers that it may read
	Unused    string   // receives the list of those that it did not read
	Toolchain []string // folders whose files need no declaring

	// If the source is a folder, its files that have these extensions are compiled into the folder Objects.
	Extensions []string
	Objects    string
}

// Run calls compile with the flags that make clang list what it reads, and checks the list.
func (h HeaderCheck) Run(compile func(flags ...string) error) error {
	declared, err := readLines(h.Declared)
	if err != nil {
		return err
	} else if h.Objects != "" {
		return h.runOnFolder(declared[0], declared[1:], compile)
	}
	// The dependency file takes the place of the list that is made from it.
	unused, err := h.check(declared, h.Unused, compile)
	if err != nil {
		return err
	}
	return os.WriteFile(h.Unused, []byte(strings.Join(unused, "\n")), 0o666)
}

func (h HeaderCheck) runOnFolder(folder string, headers []string, compile func(flags ...string) error) error {
	for _, source := range headers { // the rule lists the folder's own files among them
		name, inside := strings.CutPrefix(source, folder+"/")
		if !inside || !slices.Contains(h.Extensions, strings.TrimPrefix(filepath.Ext(name), ".")) {
			continue
		}
		object := filepath.Join(h.Objects, name+".o")
		if err := os.MkdirAll(filepath.Dir(object), 0o777); err != nil {
			return err
		}
		if _, err := h.check(append([]string{source}, headers...), object+".d", compile, "-c", source, "-o", object); err != nil {
			return err
		}
		if err := os.RemoveAll(object + ".d"); err != nil {
			return err
		}
	}
	return nil
}

func (h HeaderCheck) check(declared []string, depFile string, compile func(flags ...string) error, flags ...string) (unused []string, err error) {
	if err := compile(append(flags, "-MD", "-MF", depFile, "-MT", "object")...); err != nil {
		return nil, err
	}
	rule, err := os.ReadFile(depFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // LLVM IR includes nothing
		return nil, err
	}
	return h.compare(declared, prerequisites(string(rule)))
}

func (h HeaderCheck) compare(declared, read []string) (unused []string, err error) {
	source := declared[0]
	wasRead := map[string]bool{}
	for _, path := range declared {
		wasRead[path] = path == source
	}
	for _, path := range read {
		path = filepath.Clean(path)
		inside := func(dir string) bool { return strings.HasPrefix(path, dir+"/") }
		if _, isDeclared := wasRead[path]; isDeclared {
			wasRead[path] = true
		} else if !slices.ContainsFunc(h.Toolchain, inside) {
			return nil, diag.Errorf(diag.Pos{}, "%s includes %s, which its rule does not declare", source, path).
				Note("add the header to srcs or hdrs, or add the library that has it to deps")
		}
	}
	return slices.DeleteFunc(declared, func(path string) bool { return wasRead[path] }), nil
}

// prerequisites returns the files in the first rule of a Makefile that clang wrote.
func prerequisites(makefile string) []string {
	const space = "\x00"
	makefile = strings.NewReplacer("\\\n", " ", `\ `, space, `\#`, "#", "$$", "$").Replace(makefile)
	rule, _, _ := strings.Cut(makefile, "\n")
	_, list, _ := strings.Cut(rule, ":")
	files := strings.FieldsFunc(list, func(r rune) bool { return r == ' ' })
	for i, file := range files {
		files[i] = strings.ReplaceAll(file, space, " ")
	}
	return files
}
