package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/annotation/gdbremote"
	"github.com/rules-pnacl/pnacl/internal/annotation/monitor"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
)

func newCheckCommand(s *session) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "check [--arch ARCH] [--dir DIR]... FILE [ARG...]",
		Short: "Run a program, and evaluate its annotations",
		Long: `Run a program under qemu-user's debugger interface, and evaluate the annotations in its
nexe's DWARF. After the program's own output, each is reported as held, violated or never reached.

The exit status is 0 if none was violated, whatever the program's was; 1 if one was; and 2 for an error.`,
		Example: `  pnacl check lock.nexe 1234
  pnacl check --arch arm lock.pexe 0000`,
		Args: needArguments("the program to run"),
		RunE: func(cmd *cobra.Command, args []string) error { return s.check(cmd.Context(), &o, args[0], args[1:]) },
	}
	cmd.Flags().SetInterspersed(false)
	o.addUnvalidated(cmd)
	o.addFlags(cmd)
	s.addBuildFlags(cmd)
	return s.judging(cmd)
}

func (s *session) check(ctx context.Context, o *runOptions, name string, args []string) error {
	program, err := s.prepare(ctx, o, name)
	if err == nil {
		err = program.RefuseWasm("check")
	}
	if err != nil {
		return err
	}
	name = launch.Describe(name)
	list, err := readAnnotations(program.Nexe)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	} else if len(list) == 0 {
		return diag.Errorf(diag.Pos{File: name}, "it has no annotation to check").Note("write one with PNACL_ANNOT of <pnacl.h>, and do not strip with --strip-annotations")
	}
	m, err := monitor.New(list)
	if err != nil {
		return err
	}
	run := launch.Invocation{Args: args, Grants: o.grants, Streams: [3]*os.File{os.Stdin, os.Stdout, os.Stderr}}
	status, err := program.Debug(ctx, run, m.Watch)
	if errors.Is(err, gdbremote.ErrOutOfStep) {
		return diag.Errorf(diag.Pos{File: name}, "%v", err).Note("check a run in which one thread at a time is in annotated code")
	} else if err != nil {
		return err
	}
	for _, outcome := range m.Outcomes {
		_, _ = fmt.Fprint(s.Stdout, describeOutcome(outcome))
	}
	if status != 0 {
		s.Logf("pnacl: warning: the program ended with status %d", status)
	}
	if slices.ContainsFunc(m.Outcomes, func(o *monitor.Outcome) bool { return o.Verdict() == monitor.Violated }) {
		return foundFault
	}
	return nil
}

func describeOutcome(o *monitor.Outcome) string {
	lines := []string{fmt.Sprintf("%-14s %v: %s", o.Verdict(), o.Pos(), o.Entity())}
	if v := o.First; v != nil {
		lines[0] += fmt.Sprintf(" (%d of %d evaluations)", o.Violations, o.Evaluations)
		if lines = append(lines, v.Clause); len(v.Values) > 0 {
			lines = append(lines, "with "+strings.Join(v.Values, ", "))
		}
		if v.Fault != nil {
			lines = append(lines, "it has no value: "+v.Fault.Error())
		}
	} else if o.Evaluations > 0 {
		lines[0] += fmt.Sprintf(" (%d of %[1]d evaluations)", o.Evaluations)
	}
	for i := range lines {
		lines[i] = printable(lines[i])
	}
	return strings.Join(lines, "\n    ") + "\n"
}
