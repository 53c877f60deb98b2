package launch

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/memexec"
)

// executable returns a path from which the nexe can be started. A copy without a name
// is the very bytes that were checked. The caller may close it once the path has served.
func (p *Program) executable() (path string, closeCopy func(), err error) {
	if info, err := os.Stat(p.Path); err == nil && info.Mode().IsRegular() && unix.Access(p.Path, unix.X_OK) == nil {
		return p.Path, func() {}, nil
	}
	var spare []string
	if store, err := cache.Open(); err == nil {
		spare = append(spare, store.Root())
	}
	file, err := memexec.File("nexe", p.Nexe, spare...)
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a copy of %s to start: %w", p.Name, err)
	}
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0); err != nil { // qemu opens the path after the exec
		return "", nil, errors.Join(err, file.Close())
	}
	return memexec.Path(file), func() { _ = file.Close() }, nil
}
