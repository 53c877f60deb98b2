package bazel

// What a program sees as the tool of a build action: the action's inputs, and a place for its outputs.
//
// Bazel lays inputs out as symbolic links that lead out of the action's folder, the execroot. That folder is granted
// read-only, and a copy of each input is shown where its link leads. The tool writes into a stand-in for bazel-out,
// from which its new files are delivered afterwards. So it can change no input, and leave no link to anything else.

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const outputTree = "bazel-out"

// execroot returns the folder of the action that runs the program in the folder here, or "" if no action does.
func (p *Plan) execroot(here string) string {
	end := strings.LastIndex(p.root, "/"+outputTree+"/")
	if !p.Tool || end <= 0 || os.Getenv("BUILD_WORKING_DIRECTORY") != "" || os.Getenv("TEST_SRCDIR") != "" {
		return ""
	}
	root := resolved(p.root[:end])
	// In a user's workspace, it is a link.
	if !isDir(filepath.Join(root, outputTree)) || !within(resolved(here), root) {
		return ""
	}
	return root
}

func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func within(path, dir string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

type actionView struct {
	execroot, scratch  string
	readable, writable []string // the user's own grants

	direct bool            // whether the user's grants let the tool write into bazel-out itself
	staged map[string]bool // the files in the stand-in, and whether each may be changed
}

// Each file that is staged has this date, so a later one shows a change.
var stagingDate = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func (v *actionView) inputs() string  { return filepath.Join(v.scratch, "inputs") }
func (v *actionView) outputs() string { return filepath.Join(v.scratch, outputTree) }

func covers(grants []string, path string) bool {
	return slices.ContainsFunc(grants, func(grant string) bool { return within(path, grant) || within(path, resolved(grant)) })
}

// open stages the action's files, and returns the flags that grant them.
func (v *actionView) open(here string, args []string) (flags []string, err error) {
	realOutputs := filepath.Join(v.execroot, outputTree)
	v.direct, v.staged = covers(v.writable, realOutputs), map[string]bool{}
	if err := errors.Join(os.MkdirAll(v.inputs(), 0o777), os.MkdirAll(v.outputs(), 0o777)); err != nil {
		return nil, err
	}
	// Without Bazel's sandbox, all actions share one execroot, which leads to the whole workspace.
	if _, statErr := os.Stat(filepath.Join(v.execroot, "../../DO_NOT_BUILD_HERE")); statErr == nil {
		err = v.stageNamed(resolved(here), args)
	} else {
		err = v.stageTree(".")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot give the tool its inputs: %w", err)
	}
	if !covers(v.readable, v.execroot) {
		flags = append(flags, "--read-only-dir="+v.execroot)
	}
	if !v.direct {
		flags = append(flags, "--dir="+v.outputs()+"="+realOutputs)
	}
	tops, err := os.ReadDir(v.inputs())
	for _, top := range tops {
		mount := v.descend("/" + top.Name())
		if !covers(v.readable, mount) {
			flags = append(flags, "--read-only-dir="+v.inputs()+mount+"="+mount)
		}
	}
	// The folders above the execroot must be seen to exist.
	return flags, errors.Join(err, os.MkdirAll(v.inputs()+v.execroot, 0o777))
}

// descend skips folders that hold just one other, so that a copy hides as little as it can.
func (v *actionView) descend(mount string) string {
	for {
		entries, _ := os.ReadDir(v.inputs() + mount)
		if len(entries) != 1 || !entries[0].IsDir() {
			return mount
		}
		mount = filepath.Join(mount, entries[0].Name())
	}
}

// stageTree stages all under a folder of the execroot, but for the runfiles of tools.
func (v *actionView) stageTree(folder string) error {
	return fs.WalkDir(os.DirFS(v.execroot), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if path := filepath.Join(v.execroot, name); entry.IsDir() && (strings.HasSuffix(name, ".runfiles") || path == resolved(v.scratch)) {
			return fs.SkipDir
		}
		return v.stage(name)
	})
}

// stageNamed stages the files that the arguments name, also as in --out=FILE and @FILE.
func (v *actionView) stageNamed(here string, args []string) error {
	words := []string{"."}
	for _, arg := range args {
		words = append(append(words, arg), strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune("=,:@", r) })...)
		if i := strings.Index(arg, outputTree+"/"); i > 0 && arg[0] == '-' {
			words = append(words, arg[i:])
		}
	}
	for _, path := range words {
		if !filepath.IsAbs(path) {
			path = filepath.Join(here, path)
		}
		name, err := filepath.Rel(v.execroot, path)
		if err != nil || !filepath.IsLocal(name) {
			continue
		}
		switch info, statErr := os.Stat(path); {
		case statErr != nil && within(name, outputTree) && isDir(filepath.Dir(path)):
			err = v.stage(filepath.Dir(name)) // an output, whose folder Bazel has made
		case statErr != nil, info.IsDir() && !within(name, outputTree):
		case info.IsDir() && info.Mode()&0o200 == 0: // another action's output
			err = v.stageTree(name)
		default:
			err = v.stage(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stage makes one name in the execroot mean to the tool what it means to a native one.
func (v *actionView) stage(name string) error {
	path := filepath.Join(v.execroot, name)
	if target := v.throughFirstLink(name); target != "" && filepath.Dir(target) != "/" {
		if err := mirror(path, v.inputs()+target); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	inner, isGenerated := strings.CutPrefix(name, outputTree+"/")
	if _, done := v.staged[inner]; !isGenerated || v.direct || done {
		return nil
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	standIn := filepath.Join(v.outputs(), inner)
	if info.IsDir() {
		return os.MkdirAll(standIn, 0o777)
	} else if err := os.MkdirAll(filepath.Dir(standIn), 0o777); err != nil {
		return err
	}
	switch v.staged[inner] = info.Mode().IsRegular() && info.Mode()&0o200 != 0; {
	case info.Mode().IsRegular():
		return errors.Join(copyTree(path, standIn), os.Chmod(standIn, info.Mode().Perm()), os.Chtimes(standIn, stagingDate, stagingDate))
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return errors.Join(err, os.Symlink(target, standIn))
	}
	return nil
}

// throughFirstLink returns the path that a name becomes at the first absolute link in it, or "" if it has none.
func (v *actionView) throughFirstLink(name string) string {
	parts := strings.Split(name, "/")
	for i := range parts {
		if target, _ := os.Readlink(filepath.Join(v.execroot, filepath.Join(parts[:i+1]...))); filepath.IsAbs(target) {
			return filepath.Join(target, filepath.Join(parts[i+1:]...))
		}
	}
	return ""
}

// mirror is copyTree for a copy that is only read.
func mirror(from, to string) error {
	if isRegular(to) {
		return nil // it may be a second name of the input itself, which a copy would empty
	} else if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	real := resolved(from)
	if isRegular(real) && os.Link(real, to) == nil {
		return nil
	}
	names, err := os.ReadDir(real)
	if err != nil {
		return copyTree(from, to)
	}
	err = os.MkdirAll(to, 0o777)
	for _, entry := range names {
		err = errors.Join(err, mirror(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}

// deliver moves what the tool has written into the real bazel-out.
func (v *actionView) deliver() error {
	if v.direct {
		return nil
	}
	real, err := os.OpenRoot(filepath.Join(v.execroot, outputTree))
	if err != nil {
		return err
	}
	defer func() { _ = real.Close() }()
	return fs.WalkDir(os.DirFS(v.outputs()), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() {
			return real.MkdirAll(name, 0o777)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		from := filepath.Join(v.outputs(), name)
		target, _ := os.Readlink(from)
		oldTarget, _ := real.Readlink(name)
		mayChange, wasStaged := v.staged[name]
		switch _, absent := real.Lstat(name); {
		case wasStaged && (info.ModTime().Equal(stagingDate) || target != "" && target == oldTarget):
			return nil
		case absent == nil && !mayChange:
			return fmt.Errorf("the tool wrote %s/%s, which is not an output of its action", outputTree, name)
		case info.Mode().IsRegular():
			return deliverFile(real, name, from, info.Mode().Perm())
		case filepath.IsLocal(target) && !strings.Contains(target, ".."):
			return real.Symlink(target, name)
		}
		return fmt.Errorf("the tool made %s/%s, which is neither a file nor a link into its own folder", outputTree, name)
	})
}

func deliverFile(real *os.Root, name, from string, perm fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	output, err := real.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(output, source)
	return errors.Join(err, output.Close())
}
