package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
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

func (b *Builder) listNotices(ctx context.Context, c *Config) (fileList, error) {
	files := c.Notices
	if c.LibcNotices {
		libc, err := b.LibcNotices(ctx)
		if err != nil {
			return nil, err
		}
		files = slices.Concat(libc, files)
	}
	list := fileList{}
	for _, file := range files {
		if err := list.add(path.Join(noticeFolder, filepath.Base(file)), file); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func listData(entries []DataConfig) (fileList, error) {
	list := fileList{}
	for _, d := range entries {
		to := path.Clean(cmp.Or(d.To, filepath.Base(d.From)))
		if to != "." {
			if err := CheckPath(to); err != nil {
				return nil, err
			}
		}
		if err := list.addTree(path.Join(DataFolder, to), d.From, nil); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// refuseOwnFiles catches a folder of data that holds the signing key, or an earlier output.
func (l fileList) refuseOwnFiles(out Output) error {
	own := map[string]string{out.Path: "an earlier output", filepath.Join(out.Path, ManifestName): "an earlier output"}
	if out.Key != nil {
		own[out.Key.path] = "the secret key"
	}
	for _, file := range slices.Sorted(maps.Keys(own)) {
		ownInfo, err := os.Stat(file)
		if err != nil {
			continue
		}
		for _, from := range l {
			if info, err := os.Stat(from); err == nil && os.SameFile(info, ownInfo) {
				return fmt.Errorf("the data would include %s, %s; keep that in another folder", own[file], file)
			}
		}
	}
	return nil
}

// addTree follows links: the bundle holds copies of what they lead to.
func (l fileList) addTree(to, from string, parents []fs.FileInfo) error {
	info, err := os.Stat(from)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return l.add(to, from)
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder", from)
	case slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		return fmt.Errorf("%s is a link to a folder that holds it", from)
	}
	entries, err := os.ReadDir(from)
	for _, e := range entries {
		if err == nil {
			err = l.addTree(path.Join(to, e.Name()), filepath.Join(from, e.Name()), append(parents, info))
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
		data, err := os.ReadFile(list[to])
		if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		file, err := s.put(to, data)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}
