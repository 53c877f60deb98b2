package driver

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/run/profile"
)

// runProfiled is `pnacl run --profile`. However the program ends, its profile is written, and its status is ours.
func (s *session) runProfiled(program *launch.Program, args []string, grants launch.Grants, path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: %w", path, unix.EISDIR)
	}
	if err := unix.Access(filepath.Dir(path), unix.W_OK); err != nil && !cli.IsStream(path) { // now, and not after a long run
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	recorder, err := profile.New(program.Name, program.Nexe)
	if err != nil {
		return fmt.Errorf("cannot profile %s: %w", program.Name, err)
	}
	start := time.Now()
	status, err := program.Sample(args, grants, recorder.Read)
	if err != nil {
		return err
	}
	data, err := recorder.Finish(start)
	if err == nil {
		err = s.WriteOutput(path, data, cli.DataFile)
	}
	if err != nil || status == 0 {
		return err
	}
	return cli.ExitStatus(status)
}
