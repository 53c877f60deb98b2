package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// zero overwrites a file as a crash may, and leaves its size and date.
func zero(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, make([]byte, info.Size()), 0o666), os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// letGo does what the end of the process would.
func letGo(t *testing.T, c *Cache) {
	held.Lock()
	defer held.Unlock()
	must(t, held.folders[c.path("folder", "key")].Close())
}

func wantCleared(t *testing.T, c *Cache, wantInUse int, kinds ...string) {
	t.Helper()
	if inUse, err := c.Clear(kinds...); err != nil || inUse != wantInUse {
		t.Fatalf("clearing left %d entries, want %d (%v)", inUse, wantInUse, err)
	}
}

// markChecked dates the last reading of the folder after all changes so far.
func markChecked(t *testing.T, c *Cache) {
	mark := c.path("folder/key", checkedName)
	must(t, os.WriteFile(mark, nil, 0o666))
	must(t, os.Chtimes(mark, time.Now(), time.Now()))
	time.Sleep(20 * time.Millisecond) // lets the kernel's coarse clock pass that date
}

func TestWhenAFolderIsRead(t *testing.T) {
	c := open(t)
	file := c.path("folder/key", "sub/a file")
	wantBuilds(t, c, 2)
	markChecked(t, c)
	must(t, zero(file))
	wantBuilds(t, c, 1, 0)

	// A disk that decays changes no inode.
	must(t, zero(file))
	markChecked(t, c)
	if !c.HasDir("folder", "key") {
		t.Error("a folder that was just checked was read again")
	}
	past := time.Now().Add(-recheckInterval - time.Second)
	must(t, os.Chtimes(c.path("folder/key", checkedName), past, past))
	if checkedLately(c.path("folder", "key"), nil) {
		t.Error("an old check still stands")
	}
	wantBuilds(t, c, 1, 0)
}

func TestCheckReadsEverything(t *testing.T) {
	c := open(t)
	wantBuilds(t, c, 2)
	wantDamaged := func(want ...string) {
		t.Helper()
		if got, err := c.Check(); err != nil || !slices.Equal(got, want) {
			t.Errorf("damaged: %q, want %q (%v)", got, want, err)
		}
	}
	wantDamaged()
	must(t, errors.Join(zero(c.path("file", "key")), zero(c.path("folder/key", "sub/a file"))))
	markChecked(t, c)
	wantDamaged("file/key", "folder/key")
	wantBuilds(t, c, 2, 0)
	wantDamaged()
}

func TestRepairKeepsTheFolderForItsUsers(t *testing.T) {
	c := open(t)
	wantBuilds(t, c, 2)
	sub := c.path("folder/key", "sub")
	user, err := os.OpenRoot(sub)
	must(t, err)
	defer func() { _ = user.Close() }()
	must(t, errors.Join(zero(filepath.Join(sub, "a file")), os.WriteFile(filepath.Join(sub, "stray"), nil, 0o666)))
	wantBuilds(t, c, 1, 0)
	if data, err := user.ReadFile("a file"); err != nil || !slices.Equal(data, content) {
		t.Errorf("the open folder lacks the repaired file (%v)", err)
	}
	if _, err := user.Stat("stray"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the stray file: %v", err)
	}
}

func TestTrimmingSparesAFolderInUse(t *testing.T) {
	c := open(t)
	wantBuilds(t, c, 2)
	c.limit = 1
	survives := func() bool {
		past := time.Now().Add(-2 * folderGrace)
		must(t, os.Chtimes(c.path("folder", "key"), past, past))
		c.trim()
		return c.HasDir("folder", "key")
	}
	if !survives() {
		t.Error("a folder in use was trimmed")
	}
	if letGo(t, c); survives() {
		t.Error("a folder that is no longer in use was kept")
	}
}
