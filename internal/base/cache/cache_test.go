package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var content = bytes.Repeat([]byte("result\n"), 10000)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *Cache {
	return &Cache{root: filepath.Join(t.TempDir(), "a caché"), limit: DefaultLimit}
}

func fill(dir string) error {
	return errors.Join(os.Mkdir(filepath.Join(dir, "sub"), 0o777), os.WriteFile(filepath.Join(dir, "sub", "a file"), content, 0o777))
}

// use asks for one entry of each sort, checks them, and says how many it had to build.
func use(t *testing.T, c *Cache) (built int) {
	t.Helper()
	data, err := c.Bytes(t.Context(), "file", "key", func() ([]byte, error) { built++; return content, nil })
	must(t, err)
	dir, err := c.Dir(t.Context(), "folder", "key", func(dir string) error { built++; return fill(dir) })
	must(t, err)
	stored, err := os.ReadFile(filepath.Join(dir, "sub", "a file"))
	must(t, err)
	if !bytes.Equal(data, content) || !bytes.Equal(stored, content) {
		t.Fatal("the cache returned something other than what was built")
	}
	return built
}

func wantBuilds(t *testing.T, c *Cache, counts ...int) {
	t.Helper()
	for i, want := range counts {
		if got := use(t, c); got != want {
			t.Fatalf("use %d built %d entries, want %d", i+1, got, want)
		}
	}
}

func wantNoLeftovers(t *testing.T, c *Cache) {
	t.Helper()
	if names, _ := filepath.Glob(c.path("*", "*.*")); len(names) > 0 {
		t.Errorf("left behind: %q", names)
	}
}

func TestKeyKeepsBoundaries(t *testing.T) {
	if Key([]byte("ab"), []byte("c")) == Key([]byte("a"), []byte("bc")) {
		t.Error("different parts have the same key")
	}
}

func TestNilCacheBuildsEachTime(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	wantBuilds(t, nil, 2, 2)
}

func TestVersion1Entries(t *testing.T) {
	c := open(t)
	must(t, os.CopyFS(c.root, os.DirFS("testdata")))
	if data, ok := c.Get("file", "key"); !ok || string(data) != "frozen\n" {
		t.Errorf("the stored file is %q, %v", data, ok)
	}
	if !c.HasDir("folder", "key") {
		t.Error("the stored folder is not accepted")
	}
}

func TestDamagedEntriesAreRebuilt(t *testing.T) {
	damages := map[string]func(path string) error{
		"removed":                        os.Remove,
		"emptied":                        func(path string) error { return os.Truncate(path, 0) },
		"shortened":                      func(path string) error { return os.Truncate(path, 45) },
		"a folder":                       func(path string) error { return errors.Join(os.Remove(path), os.Mkdir(path, 0o777)) },
		"zeroed, with its size and date": zero,
		"one bit": func(path string) error {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			data[len(data)-2] ^= 1
			return os.WriteFile(path, data, 0o666)
		},
	}
	for name, damage := range damages {
		for _, file := range []string{"file/key", "folder/key/sub/a file", "folder/key/" + manifestName} {
			t.Run(name+" "+file, func(t *testing.T) {
				c := open(t)
				wantBuilds(t, c, 2, 0)
				must(t, damage(c.path(file, "")))
				wantBuilds(t, c, 1, 0)
				wantNoLeftovers(t, c)
			})
		}
	}
}

func TestFailedBuildStoresNothing(t *testing.T) {
	c, failure := open(t), errors.New("failure")
	_, fileErr := c.Bytes(t.Context(), "file", "key", func() ([]byte, error) { return []byte("part"), failure })
	_, dirErr := c.Dir(t.Context(), "folder", "key", func(dir string) error { return errors.Join(fill(dir), failure) })
	if !errors.Is(fileErr, failure) || !errors.Is(dirErr, failure) {
		t.Errorf("the errors are %v and %v", fileErr, dirErr)
	}
	wantNoLeftovers(t, c)
	wantBuilds(t, c, 2, 0)
}

func TestWaitingCanBeCancelled(t *testing.T) {
	c := open(t)
	unlock, err := lock(t.Context(), c.path("folder", "key"))
	must(t, err)
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := c.Dir(ctx, "folder", "key", fill); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the error is %v", err)
	}
}

func TestLeastRecentlyUsedEntriesGo(t *testing.T) {
	c := open(t)
	wantBuilds(t, c, 2)
	letGo(t, c)
	c.limit = 1 << 20
	long := time.Now().Add(-time.Hour / 2)
	must(t, os.Chtimes(c.path("folder", "key"), long, long.Add(-time.Minute)))
	for i := range 40 {
		key := fmt.Sprint(i)
		must(t, c.Put(t.Context(), "many", key, content))
		must(t, os.Chtimes(c.path("many", key), long, long.Add(time.Duration(i)*time.Second)))
		if _, ok := c.Get("many", "0"); !ok {
			t.Fatalf("an entry in constant use was gone after %d others", i)
		}
		if size := diskSize(c.root); size > c.limit+diskSize(c.path("folder", "")) {
			t.Fatalf("the cache holds %d bytes", size)
		}
	}
	_, oldest := c.Get("many", "1")
	_, newest := c.Get("many", "39")
	if inUse := c.HasDir("folder", "key"); oldest || !newest || !inUse {
		t.Errorf("kept: the oldest %v, the newest %v, a folder that may be in use %v", oldest, newest, inUse)
	}
}

func TestUsageAndClear(t *testing.T) {
	c := open(t)
	wantCleared(t, c, 0)
	wantBuilds(t, c, 2)
	usage, err := c.Usage()
	must(t, err)
	if diff := cmp.Diff([]Usage{{"file", 1, 18 * blockSize}, {"folder", 1, 19 * blockSize}}, usage); diff != "" {
		t.Error(diff)
	}
	wantCleared(t, c, 1, "folder")
	wantBuilds(t, c, 0)
	letGo(t, c)
	wantCleared(t, c, 0, "folder")
	wantBuilds(t, c, 1)
	letGo(t, c)
	wantCleared(t, c, 0)
	wantNoLeftovers(t, c)
	wantBuilds(t, c, 2)
}

// child runs the calling test again in another process, where childCache returns c.
func child(t *testing.T, c *Cache) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "CHILD_CACHE="+c.root)
	return cmd
}

func childCache() *Cache {
	if root := os.Getenv("CHILD_CACHE"); root != "" {
		return &Cache{root: root, limit: DefaultLimit}
	}
	return nil
}

func TestSixteenProcessesBuildOnce(t *testing.T) {
	if c := childCache(); c != nil {
		_, err := c.Dir(t.Context(), "folder", "key", func(dir string) error {
			fmt.Println("built")
			time.Sleep(200 * time.Millisecond) // lets the others arrive
			return fill(dir)
		})
		must(t, err)
		fmt.Print(strings.Repeat("built\n", use(t, c)))
		return
	}
	c := open(t)
	var outputs [16]bytes.Buffer
	var children []*exec.Cmd
	for i := range outputs {
		cmd := child(t, c)
		cmd.Stdout = &outputs[i]
		must(t, cmd.Start())
		children = append(children, cmd)
	}
	builds := 0
	for i, cmd := range children {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v\n%s", err, &outputs[i])
		}
		builds += strings.Count(outputs[i].String(), "built")
	}
	if builds != 2 {
		t.Errorf("two entries were built %d times in all", builds)
	}
	wantNoLeftovers(t, c)
}

func TestKillInMidWrite(t *testing.T) {
	if c := childCache(); c != nil {
		_, err := c.Dir(t.Context(), "folder", "key", func(dir string) error {
			return replace(c.path("file", "key"), func(temp string) error {
				must(t, errors.Join(fill(dir), os.MkdirAll(filepath.Dir(temp), 0o777), os.WriteFile(temp, content[:9], 0o666)))
				return syscall.Kill(os.Getpid(), syscall.SIGKILL)
			})
		})
		must(t, err)
	}
	c := open(t)
	if out, err := child(t, c).CombinedOutput(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("the child ended with %v\n%s", err, out)
	}
	wantBuilds(t, c, 2, 0)
	wantNoLeftovers(t, c)
}

// A limit on file size makes writes stop part of the way, as a full disk does, and needs no privilege.
func TestFullDisk(t *testing.T) {
	if c := childCache(); c != nil {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: 1000}))
		data, err := c.Bytes(t.Context(), "file", "key", func() ([]byte, error) { return content, nil })
		if err != nil || !bytes.Equal(data, content) {
			t.Errorf("a result that cannot be stored was lost: %v", err)
		}
		if _, err := c.Dir(t.Context(), "folder", "key", fill); !errors.Is(err, syscall.EFBIG) {
			t.Errorf("the error for a folder is %v", err)
		}
		return
	}
	c := open(t)
	if out, err := child(t, c).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantNoLeftovers(t, c)
	wantBuilds(t, c, 2, 0)
}
