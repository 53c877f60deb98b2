package wasi

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tetratelabs/wazero/experimental/sys"
	"pgregory.net/rapid"
)

func openFolder(t testing.TB, dir string, writable bool) *folder {
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = root.Close() })
	shared := &files{claims: map[inode]*claim{}}
	shared.Lock()
	return &folder{files: shared, root: root, writable: writable}
}

// snapshot describes everything under dir but the granted folder.
func snapshot(t rapid.TB, dir string) map[string]any {
	all := map[string]any{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if entry.Name() == "granted" {
			return fs.SkipDir
		}
		info, _ := entry.Info()
		data, _ := os.ReadFile(path)
		all[path] = []any{string(data), info.ModTime(), reflect.ValueOf(info.Sys()).Elem().FieldByName("Nlink").Uint()}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// A module need not use our runtime, so the folder may be given any path, and may hold any link.
func TestNothingOutsideAFolderIsSeenOrChanged(t *testing.T) {
	const secret = "the secret"
	rapid.Check(t, func(r *rapid.T) {
		top := t.TempDir()
		granted := filepath.Join(top, "granted")
		for _, err := range []error{
			os.MkdirAll(filepath.Join(granted, "a"), 0o777), os.WriteFile(filepath.Join(top, "secret"), []byte(secret), 0o666),
			os.Symlink("..", filepath.Join(granted, "up")), os.Symlink(filepath.Join(top, "secret"), filepath.Join(granted, "b")),
		} {
			if err != nil {
				r.Fatal(err)
			}
		}
		d, before := openFolder(t, granted, true), snapshot(r, top)
		path := func() string {
			parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "up", "secret", "..", ".", "", top}), 1, 3).Draw(r, "path")
			return strings.Join(parts, "/")
		}
		for range 40 {
			switch rapid.IntRange(0, 7).Draw(r, "call") {
			case 0:
				_ = d.Symlink(path(), path())
			case 1:
				_, _ = d.Rename(path(), path()), d.Link(path(), path())
			case 2:
				_, _, _ = d.Mkdir(path(), 0o700), d.Rmdir(path()), d.Unlink(path())
			case 3:
				_ = d.Utimens(path(), 1, 1)
			case 4:
				if s, errno := d.Stat(path()); errno == 0 && s.Mode.IsRegular() && s.Size == int64(len(secret)) {
					r.Fatal("it sees the secret's size")
				}
			default:
				flags := rapid.SampledFrom([]sys.Oflag{sys.O_RDONLY, sys.O_RDWR | sys.O_CREAT, sys.O_RDWR | sys.O_TRUNC}).Draw(r, "flags")
				if f, errno := d.OpenFile(path(), flags, 0o600); errno == 0 {
					text := make([]byte, 20)
					if n, _ := f.Read(text); string(text[:n]) == secret {
						r.Fatal("it reads the secret")
					}
					_ = f.Close()
				}
			}
		}
		if diff := cmp.Diff(before, snapshot(r, top)); diff != "" {
			r.Fatal(diff)
		}
	})
}

func TestReadOnlyFolderRefusesEveryChange(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a"), []byte("a"), 0o666); err != nil {
		t.Fatal(err)
	}
	d := openFolder(t, dir, false)
	f, errno := d.OpenFile("a", sys.O_RDONLY, 0)
	if errno != 0 {
		t.Fatal(errno)
	}
	results := []sys.Errno{d.Mkdir("b", 0), d.Rmdir("a"), d.Unlink("a"), d.Rename("a", "b"), d.Link("a", "b"), d.Symlink("a", "b"), d.Utimens("a", 1, 1), f.Utimens(1, 1)}
	for _, flags := range []sys.Oflag{sys.O_WRONLY, sys.O_RDWR, sys.O_TRUNC, sys.O_CREAT} {
		_, errno := d.OpenFile("a", flags, 0)
		results = append(results, errno)
	}
	for i, errno := range results {
		if errno != sys.EROFS {
			t.Errorf("change %d gave %v", i, errno)
		}
	}
	if f.Truncate(0) == 0 {
		t.Error("the file was truncated")
	}
}

func TestFilesOfProcStayClosed(t *testing.T) {
	if _, errno := openFolder(t, "/proc", false).OpenFile("self/status", sys.O_RDONLY, 0); errno != sys.EACCES {
		t.Error("opening gave ", errno)
	}
}

func FuzzReadSettings(f *testing.F) {
	f.Add(`a\:b=/c:d`, "64M", "0.5")
	f.Fuzz(func(t *testing.T, dir, memory, seconds string) {
		escaped := strings.NewReplacer(`\`, `\\`, ":", `\:`, "=", `\=`).Replace(dir)
		s, err := readSettings([]string{"PNACL_DIRS=" + escaped, "PNACL_READONLY_DIRS=" + dir, "PNACL_MEMORY_LIMIT=" + memory, "PNACL_TIME_LIMIT=" + seconds})
		if dir != "" && (len(s.dirs) != 1 || s.dirs[0].given != dir) {
			t.Errorf("%q became %v", dir, s.dirs)
		}
		if err == nil && (memory != "" && s.memoryLimit == 0 || seconds != "" && s.timeLimit <= 0) {
			t.Error("a limit was dropped")
		}
	})
}
