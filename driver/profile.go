package driver

import (
	"fmt"
	"time"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/run/profile"
)

// runProfiled is `pnacl run --profile`. However the program ends, its profile is written, and its status is ours.
func (s *session) runProfiled(program *launch.Program, args []string, grants launch.Grants, path string) error {
	write, err := s.ReserveOutput(path, cli.DataFile)
	if err != nil {
		return err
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
	if recorder.Overflowed() {
		s.Logf("pnacl: warning: the profile reached its limit of %d MiB, so stacks that were new after that count as %s", profile.MostBytes>>20, profile.OtherStacks)
	}
	data, err := recorder.Finish(start)
	if err == nil {
		err = write(data)
	}
	if err != nil || status == 0 {
		return err
	}
	return cli.ExitStatus(status)
}
