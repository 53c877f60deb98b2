package bundle

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A fileList maps paths in the bundle to the files that they are copied from.
type fileList map[string]string

func (l fileList) add(to, from string) error {
	if other, taken := l[to]; taken && other != from {
		return fmt.Errorf("%s and %s would both be %s in the bundle", other, from, to)
	}
	if len(l) == maxFiles {
		return fmt.Errorf("%s: a bundle holds at most %d files", from, maxFiles)
	}
	l[to] = from
	return nil
}

// RuntimeNoticePath has the licence of the runtime, which every nexe holds.
const RuntimeNoticePath = noticeFolder + "/pnacl.txt"

//go:embed pnacl.txt
var runtimeNotice []byte

// addNotices stages the licences, and the list of what the programs hold.
func (b *Builder) addNotices(ctx context.Context, s stage, c *Config, m *Manifest, programs []linked) ([]File, error) {
	var components []abi.Component
	for _, p := range programs {
		components = append(components, p.components...)
	}
	files, err := b.Notices(ctx, c.LibcNotices, components, c.Notices)
	if err != nil {
		return nil, err
	}
	list := fileList{SPDXPath: "the list of components"}
	for _, file := range files {
		if err := list.add(path.Join(noticeFolder, filepath.Base(file)), file); err != nil {
			return nil, err
		}
	}
	delete(list, SPDXPath)
	notices, err := s.addFiles(ctx, list)
	if err = cmp.Or(err, describeComponents(programs, c.Components)); err != nil {
		return nil, err
	}
	if _, given := list[RuntimeNoticePath]; !given {
		notice, err := s.put(RuntimeNoticePath, runtimeNotice)
		if err != nil {
			return nil, err
		}
		notices = append(notices, notice)
	}
	text, err := spdxText(m, programs)
	if err != nil {
		return nil, err
	}
	spdx, err := s.put(SPDXPath, text)
	return append(notices, spdx), err
}

// A dataWalk lists data files, without the private ones that nobody named.
type dataWalk struct {
	list    fileList
	leftOut []string
}

func listData(entries []DataConfig, logf func(string, ...any)) (fileList, error) {
	w, named, advice := dataWalk{list: fileList{}}, map[string]bool{}, "name it as data by itself"
	for _, d := range entries {
		to := path.Clean(cmp.Or(d.To, filepath.Base(d.From)))
		if to != "." {
			if err := CheckPath(to); err != nil {
				return nil, err
			}
		}
		if d.Globbed {
			advice = "list it in private_data"
			if hasPrivatePart(to) {
				w.leftOut = append(w.leftOut, d.From)
				continue
			}
		}
		named[filepath.Clean(d.From)] = true
		if err := w.addTree(path.Join(DataFolder, to), d.From, nil); err != nil {
			return nil, err
		}
	}
	leftOut := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(w.leftOut))), func(from string) bool { return named[from] })
	if len(leftOut) > 0 {
		logf("pnacl: note: left out as private: %s\n  to ship one, %s", abridge(leftOut), advice)
	}
	return w.list, nil
}

func abridge(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprint(strings.Join(names[:shown], ", "), ", and ", len(names)-shown, " more")
	}
	return strings.Join(names, ", ")
}

// refuseOutput catches a folder of data that holds an earlier output.
func (l fileList) refuseOutput(out string) error {
	for _, file := range []string{out, filepath.Join(out, ManifestName)} {
		outInfo, err := os.Stat(file)
		if err != nil {
			continue
		}
		for _, from := range l {
			if info, err := os.Stat(from); err == nil && os.SameFile(info, outInfo) {
				return fmt.Errorf("the data would include an earlier output, %s; keep that in another folder", file)
			}
		}
	}
	return nil
}

// addTree follows links: the bundle holds copies of what they lead to.
func (w *dataWalk) addTree(to, from string, parents []fs.FileInfo) error {
	info, err := os.Stat(from)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return w.list.add(to, from)
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder", from)
	case slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		return fmt.Errorf("%s is a link to a folder that holds it", from)
	}
	entries, err := os.ReadDir(from)
	for _, e := range entries {
		if isPrivate(from, e) {
			w.leftOut = append(w.leftOut, filepath.Join(from, e.Name()))
		} else if err == nil {
			err = w.addTree(path.Join(to, e.Name()), filepath.Join(from, e.Name()), append(parents, info))
		}
	}
	return err
}

func (s stage) addFiles(ctx context.Context, list fileList) ([]File, error) {
	var files []File
	for _, to := range slices.Sorted(maps.Keys(list)) {
		if info, err := os.Stat(list[to]); err == nil && info.Size() > MaxFileSize {
			return nil, fmt.Errorf("%s is larger than the limit of %d GiB for one file", list[to], MaxFileSize>>30)
		}
		file, err := s.putStream(to, list[to], func(w io.Writer) (File, error) {
			source, err := os.Open(list[to])
			if err != nil {
				return File{}, err
			}
			defer func() { _ = source.Close() }()
			return CopyAtMost(ctx, w, source, MaxFileSize)
		})
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}
