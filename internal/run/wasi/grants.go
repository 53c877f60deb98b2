package wasi

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/experimental/sysfs"
	wazerosys "github.com/tetratelabs/wazero/sys"
)

const (
	zonesPath = "/usr/share/zoneinfo"
	maxGrants = 248
)

type grant struct {
	given, seenAs string // as the user wrote them; seenAs may be empty
	real, path    string // the host's path without links, and the program's
	writable      bool
}

// below returns the rest of an absolute path that lies at or below top.
func below(path, top string) (rest string, ok bool) {
	return strings.CutPrefix(path+"/", strings.TrimSuffix(top, "/")+"/")
}

func holds(top, path string) bool {
	_, ok := below(path, top)
	return ok
}

// locate returns the grant, and another for the path as it was spelled, if that goes through a link.
func (g grant) locate(here string) ([]grant, error) {
	full := g.given
	if !path.IsAbs(full) && here != "" {
		full = here + "/" + full
	}
	var err error
	if g.real, err = filepath.EvalSymlinks(full); err != nil {
		return nil, fmt.Errorf("cannot grant the directory %s: %w", g.given, err)
	}
	hasDots := func(p string) bool { return slices.Contains(strings.Split(p, "/"), "..") }
	if g.seenAs != "" && (!path.IsAbs(g.seenAs) || hasDots(g.seenAs)) {
		return nil, fmt.Errorf("cannot show %s as %s: give an absolute path without ..", g.given, g.seenAs) //nolint:staticcheck // those dots are a path
	}
	if g.path = g.real; g.seenAs != "" {
		g.path = path.Clean(g.seenAs)
	} else if alias := g; path.IsAbs(g.given) && !hasDots(g.given) && path.Clean(g.given) != g.real {
		alias.path = path.Clean(g.given)
		return []grant{g, alias}, nil
	}
	return []grant{g}, nil
}

func locateAll(writable, readOnly []grant, here string) (all []grant, err error) {
	for i, g := range slices.Concat(writable, readOnly) {
		g.writable = i < len(writable)
		found, err := g.locate(here)
		if all = append(all, found...); err != nil {
			return nil, err
		} else if len(all) > maxGrants {
			return nil, errors.New("too many directories are granted: grant one that holds them")
		}
	}
	var needed []grant
	for _, inner := range all {
		isRedundant := slices.ContainsFunc(needed, func(g grant) bool { return g.path == inner.path })
		for _, outer := range all {
			if inner.path != inner.real || !holds(outer.real, inner.real) {
				continue
			}
			if outer.writable && !inner.writable { // the program could rename a directory above it
				return nil, fmt.Errorf("the read-only directory %s/ lies in the writable %s/: grant only the parts that may change as writable", inner.real, outer.real)
			}
			isRedundant = isRedundant || outer.path == outer.real && outer.real != inner.real && outer.writable == inner.writable
		}
		if !isRedundant {
			needed = append(needed, inner)
		}
	}
	return needed, nil
}

// grant preopens each folder under the program's path for it.
func (f *files) grant(writable, readOnly []grant) (wazero.FSConfig, error) {
	here, _ := syscall.Getwd() // without links; empty if it has been removed
	grants, err := locateAll(writable, readOnly, here)
	if err != nil {
		return nil, err
	}
	config := wazero.NewFSConfig()
	mount := func(dir sys.FS, path string, writable bool) {
		config, f.writable = config.(sysfs.FSConfig).WithSysFSMount(dir, path), append(f.writable, writable)
	}
	start, showsZones := "/", false
	if len(grants) > 0 {
		start = here
	}
	for _, g := range slices.Backward(grants) {
		if rest, ok := below(here, g.real); ok {
			start = path.Join(g.path, rest)
		}
	}
	for _, g := range grants {
		root, err := os.OpenRoot(g.real)
		if err != nil {
			return nil, fmt.Errorf("cannot grant the directory %s: %w", g.given, errors.Unwrap(err))
		}
		mount(&folder{files: f, root: root, writable: g.writable}, g.path, g.writable)
		if g.path == g.real && holds(g.real, here) {
			start = here
		}
		if rest, ok := below(zonesPath, g.path); ok && !showsZones {
			_, err := root.Stat(rest + ".")
			showsZones = err == nil
		}
	}
	if root, err := os.OpenRoot(zonesPath); err == nil && !showsZones {
		mount(&folder{files: f, root: root, hidden: "localtime"}, zonesPath, false) // the host's own zone
	}
	if start != "/" && here != "" {
		mount(place{}, start+"/.", false)
	}
	return config, nil
}

// A place is a preopened directory that only tells the runtime, by the "/." that ends its name, where the program starts.
type place struct{ sys.UnimplementedFS }

func (place) Lstat(string) (wazerosys.Stat_t, sys.Errno) { return wazerosys.Stat_t{}, sys.EACCES }

// OpenFile is for wazero, which asks whether it is a directory.
func (place) OpenFile(string, sys.Oflag, fs.FileMode) (sys.File, sys.Errno) { return openPlace{}, 0 }

type openPlace struct{ sys.UnimplementedFile }

func (openPlace) IsDir() (bool, sys.Errno) { return true, 0 }
