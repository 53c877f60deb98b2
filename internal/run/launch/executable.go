package launch

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/memexec"
	"github.com/rules-pnacl/pnacl/internal/target/embedded"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// A start is all that runs of a nexe.
type start struct {
	executable []byte
	header     *validate.Header // nil for a nexe of version 1, which is its own executable
}

// validated joins the nexe's image, if that is valid, with our own runtime. Every way to start a program goes through here.
func (p *Program) validated() (*start, error) {
	if p.start != nil {
		return p.start, nil
	} else if p.Target.IsWasm() {
		return p.outlined()
	}
	file, err := nexe.Open(p.Nexe)
	switch {
	case err != nil:
		return nil, err
	case file.IsModule():
		return nil, fmt.Errorf("it is a library's module, but %s is a program", p.Name)
	case file.Target.Name != p.Target.Name:
		return nil, fmt.Errorf("it is a nexe for %s, not for %s", file.Target.Name, p.Target.Name)
	}
	image, err := file.ValidImage()
	if errors.Is(err, nexe.ErrNoImage) && p.vouchedFor {
		return &start{executable: p.Nexe}, nil
	} else if err != nil {
		return nil, err
	}
	runtime, err := embedded.ForPrograms(p.Target.Name)
	if err != nil {
		return nil, err
	}
	header, _ := validate.ReadHeader(image) // it is valid
	executable, err := file.Join(runtime, image)
	if err != nil {
		return nil, err
	}
	return &start{executable, header}, nil
}

// executable returns a path from which the program can be started. A copy without a name
// is the very bytes that were checked. The caller may close it once the path has served.
func (p *Program) executable() (path string, closeCopy func(), err error) {
	start, err := p.validated()
	if err != nil {
		return "", nil, fmt.Errorf("cannot start %s: %w", p.Name, err)
	}
	file, err := namelessCopy(start.executable)
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a copy of %s to start: %w", p.Name, err)
	}
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0); err != nil { // qemu opens the path after the exec
		return "", nil, errors.Join(err, file.Close())
	}
	return memexec.Path(file), func() { _ = file.Close() }, nil
}

func namelessCopy(executable []byte) (*os.File, error) {
	store, err := cache.Open()
	if err != nil {
		return memexec.File("nexe", executable)
	}
	if UnderPerf() {
		if file, err := copyForPerf(store, executable); err == nil { // or else the program runs, and perf lacks its names
			return file, nil
		}
	}
	return memexec.File("nexe", executable, store.Root())
}
