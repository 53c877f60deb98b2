package bazel

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Where a program finds things, whatever the machine and the ISA.
const (
	runfilesMount = "/runfiles"
	dataMount     = "/data" // as in a bundle
	tmpMount      = "/tmp"
	outputsMount  = "/outputs"
	reportsMount  = "/reports"  // a test's files for Bazel
	countsMount   = "/coverage" // the rules compile this path into the program
)

// Run runs the plan's program, and returns its exit status. The program sees its data, what PNACL_DIRS
// and its kin grant, and, as the tool of a build action, that action's inputs and outputs.
func (p *Plan) Run(ctx context.Context, args []string, streams Streams) (status int, err error) {
	scratch, err := os.MkdirTemp("", "pnacl-run-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	flags, dir, err := p.stage(scratch)
	if err != nil {
		return 0, err
	}
	here, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	inRunfiles := sameFile(here, filepath.Join(p.root, p.Workspace))
	if userDir := os.Getenv("BUILD_WORKING_DIRECTORY"); userDir != "" {
		if here = userDir; inRunfiles && filepath.Base(p.root) == p.name+".runfiles" { // `bazel run` of this very target
			args = slices.Concat(p.Args, args)
		}
	} else if !inRunfiles {
		dir = here // as the tool of a build action, whose paths are relative
	}
	var readable, writable []string
	for _, grant := range [][2]string{{"PNACL_DIRS", "--dir="}, {"PNACL_READONLY_DIRS", "--read-only-dir="}} {
		for _, folder := range filepath.SplitList(os.Getenv(grant[0])) {
			if !filepath.IsAbs(folder) {
				folder = filepath.Join(here, folder)
			}
			if showsData(folder) {
				flags = slices.DeleteFunc(flags, func(flag string) bool { return flag == dataGrant(scratch) })
			}
			flags, readable = append(flags, grant[1]+folder), append(readable, folder)
			if grant[0] == "PNACL_DIRS" {
				writable = append(writable, folder)
			}
		}
	}
	if execroot := p.execroot(here); execroot != "" {
		view := &actionView{execroot: execroot, scratch: scratch, readable: readable, writable: writable}
		grants, viewErr := view.open(here, args)
		if viewErr != nil {
			return 0, viewErr
		}
		flags = append(flags, grants...)
		defer func() { err = errors.Join(err, view.deliver()) }()
	}
	for _, grant := range [][2]string{{"PNACL_CONNECT", "--connect="}, {"PNACL_LISTEN", "--listen="}} {
		for address := range strings.FieldsFuncSeq(os.Getenv(grant[0]), func(r rune) bool { return r == ',' }) {
			flags = append(flags, grant[1]+address)
		}
	}
	for _, name := range slices.Concat(p.Env, strings.FieldsFunc(os.Getenv("PNACL_ENV"), isListSeparator)) {
		flags = append(flags, "--env="+name)
	}
	if p.become != nil {
		return 0, p.launch(flags, args, dir, scratch)
	}
	return p.start(ctx, "run", p.Nexes[0], flags, args, dir, streams)
}

// showsData reports whether a user's grant puts something of their own at /data.
func showsData(grant string) bool {
	grant = filepath.Clean(grant)
	if grant == "/" {
		_, err := os.Stat(dataMount)
		return err == nil
	}
	return grant == dataMount || strings.HasSuffix(grant, "="+dataMount)
}

func isListSeparator(r rune) bool { return r == filepath.ListSeparator }

func sameFile(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}

func (p *Plan) start(ctx context.Context, command string, nexe Nexe, flags, args []string, dir string, streams Streams) (int, error) {
	env := []string{"GCOV_PREFIX="} // `bazel coverage` sets it for native programs
	if p.Qemu != "" {
		env = append(env, "PATH="+p.locate(p.Qemu))
	}
	words := slices.Concat([]string{command, "--arch=" + nexe.Arch}, flags, []string{p.locate(nexe.Path)}, args)
	return runDriver(ctx, words, dir, env, streams)
}

// stage copies the data files under scratch, and returns the flags that grant them and the folder
// to start in. Runfiles are symbolic links out of their folder, which the sandbox would not follow.
func (p *Plan) stage(scratch string) (flags []string, dir string, err error) {
	root := filepath.Join(scratch, "runfiles")
	dir = filepath.Join(root, p.Workspace)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, "", err
	}
	for _, path := range p.Data {
		copied := filepath.Join(root, path)
		if err := copyTree(p.locate(path), copied); err != nil {
			return nil, "", err
		}
		inBundle, own := strings.CutPrefix(path, p.Workspace+"/")
		if !own {
			inBundle = "external/" + path
		}
		if err := linkTree(copied, filepath.Join(scratch, "data", inBundle)); err != nil {
			return nil, "", err
		}
	}
	// With this table, Bazel's runfiles library finds a repository by the name that the program knows.
	if err := copyTree(filepath.Join(p.root, "_repo_mapping"), filepath.Join(root, "_repo_mapping")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	flags = []string{"--dir=" + root + "=" + runfilesMount, "--env=RUNFILES_DIR=" + runfilesMount}
	if len(p.Data) > 0 {
		flags = append(flags, dataGrant(scratch))
	}
	return flags, dir, nil
}

// dataGrant shows the data where the program's bundle has it.
func dataGrant(scratch string) string {
	return "--read-only-dir=" + filepath.Join(scratch, "data") + "=" + dataMount
}

// linkTree gives a file, or each file in a folder, a second name.
func linkTree(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := to + strings.TrimPrefix(path, from)
		if entry.IsDir() {
			return os.MkdirAll(target, 0o777)
		}
		// A file may be listed both by itself and in its folder.
		if err := os.Link(path, target); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

// copyTree copies a file or a folder, following symbolic links.
func copyTree(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if names, err := source.Readdirnames(0); err == nil {
		err = os.MkdirAll(to, 0o777)
		for _, name := range names {
			err = errors.Join(err, copyTree(filepath.Join(from, name), filepath.Join(to, name)))
		}
		return err
	}
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
