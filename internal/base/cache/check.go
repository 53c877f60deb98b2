package cache

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Reading the whole sysroot would add a fifth to the time of a small compilation. So a folder is
// read only if that may find something new: if an inode has changed since the last reading, which
// no program can hide; if the machine has started again, perhaps after losing writes; or if
// recheckInterval has passed, for a disk that decays.
const (
	// manifestName is a file entry, inside a folder entry, that lists its files' checksums.
	manifestName = ".manifest"
	// checkedName is an empty file beside it, whose date is that of the last reading.
	checkedName     = ".checked"
	recheckInterval = 10 * time.Minute
	// clockSlack covers file systems that round their times down.
	clockSlack = 2 * time.Second
)

// storedTime is the date of every file in a folder entry, so that rebuilding it outdates no user's objects.
var storedTime = time.Unix(1e9, 0)

func writeManifest(dir string) error {
	var manifest []byte
	var sums checksummer
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		sum, err := sums.file(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		manifest = fmt.Appendf(manifest, "%s %s\x00", sum, name)
		return os.Chtimes(filepath.Join(dir, name), storedTime, storedTime)
	})
	if err != nil {
		return err
	}
	return writeFileEntry(filepath.Join(dir, manifestName), manifest)
}

// readManifest returns the checksum of each file of dir, by path.
func readManifest(dir string) (map[string]string, bool) {
	manifest, ok := readFileEntry(filepath.Join(dir, manifestName))
	sums := map[string]string{}
	for record := range strings.FieldsFuncSeq(string(manifest), func(r rune) bool { return r == 0 }) {
		sum, name, _ := strings.Cut(record, " ")
		sums[dir+"/"+name] = sum
	}
	return sums, ok
}

// intact reports whether dir holds every file that it was stored with, unchanged.
func intact(dir string) bool {
	sums, ok := readManifest(dir)
	if !ok || !checkedLately(dir, sums) && !checkFiles(dir, sums) {
		return false
	}
	touch(dir)
	return true
}

// checkedLately reports whether the last reading of dir still stands.
func checkedLately(dir string, sums map[string]string) bool {
	mark, err := os.Stat(filepath.Join(dir, checkedName))
	var uptime unix.Timespec
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return false
	}
	checked := mark.ModTime()
	if age := time.Since(checked); age < 0 || age > min(recheckInterval, time.Duration(uptime.Nano())) {
		return false
	}
	for path := range sums {
		var status unix.Stat_t
		if unix.Stat(path, &status) != nil || status.Ctim.Nano() >= checked.UnixNano() {
			return false
		}
	}
	return true
}

// checkFiles reads every file of dir, and records when they were found sound. A read-only cache does without.
func checkFiles(dir string, sums map[string]string) bool {
	began, mark := time.Now().Add(-clockSlack), filepath.Join(dir, checkedName)
	_ = os.Remove(mark)
	var checksum checksummer
	for path, want := range sums {
		if sum, err := checksum.file(path); err != nil || sum != want {
			return false
		}
	}
	if os.WriteFile(mark, nil, 0o666) == nil {
		_ = os.Chtimes(mark, began, began)
	}
	return true
}

// Check reads all that the cache holds, and returns the damaged entries as KIND/KEY. It removes
// those that are not in use. The next use of each builds it again.
func (c *Cache) Check() (damaged []string, err error) {
	entries, err := c.entries()
	for _, e := range entries {
		if e.unfinished || e.sound() {
			continue
		}
		if _, gone := os.Lstat(e.path); gone != nil {
			continue
		}
		damaged = append(damaged, e.kind+"/"+filepath.Base(e.path))
		if failure := e.remove(); !errors.Is(failure, errInUse) {
			err = errors.Join(err, failure)
		}
	}
	return damaged, err
}

// sound reads e, which does not count as a use.
func (e entry) sound() bool {
	if !e.folder {
		_, ok := unseal(e.path)
		return ok
	}
	defer func() { _ = os.Chtimes(e.path, time.Time{}, e.used) }()
	sums, ok := readManifest(e.path)
	return ok && checkFiles(e.path, sums)
}

// A checksummer gives a file's size and CRC as one number.
type checksummer struct{ buffer [64 << 10]byte }

func (c *checksummer) file(path string) (string, error) {
	// Unlike os.Open, this does not try to register the file with the poller.
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	file := os.NewFile(uintptr(fd), path)
	defer func() { _ = file.Close() }()
	sum := crc32.NewIEEE()
	size, err := io.CopyBuffer(sum, struct{ io.Reader }{file}, c.buffer[:])
	return strconv.FormatUint(uint64(size)<<32|uint64(sum.Sum32()), 16), err
}
