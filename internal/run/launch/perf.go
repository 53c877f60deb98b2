package launch

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/memexec"
)

// UnderPerf reports whether Linux's perf started this process. It sets that variable for what it runs.
func UnderPerf() bool { return os.Getenv("PERF_BUILDID_DIR") != "" }

// copyForPerf is memexec.File for a program whose symbols perf must find after it has ended. perf looks under the path that the
// kernel shows, which for a file that never had a name is "FOLDER/#INODE (deleted)". So a second copy is put there.
func copyForPerf(store *cache.Cache, executable []byte) (file *os.File, err error) {
	_, err = store.Dir(context.Background(), "perf", cache.Key([]byte(rand.Text())), func(dir string) error {
		writer, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE|os.O_EXCL, 0o500)
		if err != nil {
			return err
		}
		defer func() { _ = writer.Close() }() // a file that is open for writing cannot be executed
		_, unwritten := writer.Write(executable)
		shown, err := os.Readlink(memexec.Path(writer))
		if err = errors.Join(err, unwritten, unix.Access(memexec.Path(writer), unix.X_OK)); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(shown)), executable, 0o600); err != nil {
			return err
		}
		file, err = os.Open(memexec.Path(writer))
		return err
	})
	return file, err
}
