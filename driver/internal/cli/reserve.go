package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/memexec"
)

// ReserveOutput is WriteOutput in two steps, between which a program may change where path leads. It holds on to the
// folder or the stream that path names now. Call write at most once.
func (s *Session) ReserveOutput(path string, perm fs.FileMode) (write func([]byte) error, err error) {
	if path == StandardStream {
		return func(data []byte) error { return s.WriteOutput(path, data, perm) }, nil
	}
	explain := func(err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("cannot write %s: %w", path, WithoutPath(err))
	}
	old, err := os.Stat(path)
	if err == nil && old.IsDir() {
		return nil, explain(unix.EISDIR)
	} else if err == nil {
		perm &= widestAfter(old)
	}
	place, name := filepath.Split(path)
	isStream := IsStream(path)
	if isStream {
		place = path
	}
	held, err := os.OpenFile(cmp.Or(place, "."), unix.O_PATH, 0)
	if err != nil {
		return nil, explain(err)
	}
	if err := unix.Access(memexec.Path(held), unix.W_OK); err != nil { // now, and not after a long run
		_ = held.Close()
		return nil, explain(err)
	}
	return func(data []byte) error {
		defer func() { _ = held.Close() }()
		if isStream {
			return explain(os.WriteFile(memexec.Path(held), data, perm))
		}
		return explain(writePending(filepath.Join(memexec.Path(held), name), data, old, renameio.WithPermissions(perm)))
	}, nil
}
