package cache

import (
	"errors"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// held has the folder entries that this process uses, by path. Each is open, with a shared lock
// that keeps others from removing it. The kernel drops the locks however the process ends.
var held = struct {
	sync.Mutex
	folders map[string]*os.File
}{folders: map[string]*os.File{}}

// hold keeps the folder at path until this process ends. It reports whether there is one.
func hold(path string) bool {
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	// This waits only for a removal. A file system without locks leaves folderGrace.
	for errors.Is(unix.Flock(int(folder.Fd()), unix.LOCK_SH), unix.EINTR) {
	}
	locked, lockedErr := folder.Stat()
	current, currentErr := os.Stat(path)
	if lockedErr != nil || currentErr != nil || !os.SameFile(locked, current) {
		_ = folder.Close()
		return false
	}
	held.Lock()
	defer held.Unlock()
	if earlier := held.folders[path]; earlier != nil {
		_ = earlier.Close()
	}
	held.folders[path] = folder
	return true
}

// HoldAcrossExec keeps the entry that path lies in for the program that replaces this process.
func HoldAcrossExec(path string) error {
	held.Lock()
	defer held.Unlock()
	for entry, folder := range held.folders {
		if strings.HasPrefix(path+"/", entry+"/") {
			_, err := unix.FcntlInt(folder.Fd(), unix.F_SETFD, 0)
			return err
		}
	}
	return nil
}

var errInUse = errors.New("the entry is in use")

// removeUnlessHeld deletes the file or folder at path, or returns errInUse.
func removeUnlessHeld(path string) error {
	if folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0); err == nil {
		defer func() { _ = folder.Close() }()
		if errors.Is(unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			return errInUse
		}
	}
	return os.RemoveAll(path)
}
