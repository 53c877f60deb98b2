package cache

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockPollInterval = 10 * time.Millisecond

// lock waits until the caller alone may change the entry at path.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	for {
		if unlock, err := tryLock(path); unlock != nil || err != nil {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPollInterval):
		}
	}
}

// tryLock returns a nil function if somebody else holds the lock.
func tryLock(path string) (unlock func(), err error) {
	file := flock.New(path+lockSuffix, flock.SetPermissions(0o666))
	if locked, err := file.TryLock(); !locked {
		return nil, err
	}
	// Holders remove the file as they leave, so the one we locked may be gone.
	held, heldErr := file.Stat()
	current, currentErr := os.Stat(file.Path())
	if heldErr != nil || currentErr != nil || !os.SameFile(held, current) {
		return nil, file.Unlock()
	}
	return func() {
		_ = os.Remove(file.Path())
		_ = file.Unlock()
	}, nil
}
