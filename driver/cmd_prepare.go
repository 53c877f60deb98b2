package driver

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/memexec"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func newPrepareCommand(s *session) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "prepare --arch ARCH -O LEVEL",
		Short: "Translate the pexe on the standard input, so that 'pnacl run' finds it in the cache",
		Args:  cobra.NoArgs, Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			closeInherited()
			_, err := s.prepare(cmd.Context(), &o, "/proc/self/fd/0")
			return err
		},
	}
	cmd.Flags().StringVar(&o.arch, "arch", "host", "the `ISA` or CPU variant")
	cmd.Flags().IntVarP(&o.optLevel, "optimize", "O", 2, "the `LEVEL`")
	return cmd
}

// closeInherited spares whoever reads from a pipe of the program's the wait for this process. Go's own descriptors all have FD_CLOEXEC.
func closeInherited() {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags == 0 {
			_ = unix.Close(fd)
		}
	}
}

// translateInBackground starts a process that may outlive the program. It yields the CPU to that.
func translateInBackground(t bundle.Translation) error {
	pexe, err := memexec.File("pexe", t.Pexe)
	if err != nil {
		return err
	}
	defer func() { _ = pexe.Close() }()
	cmd := exec.Command("/proc/self/exe", "prepare", "--arch", t.Target.Label(), fmt.Sprint("-O", t.OptLevel))
	cmd.Args[0], cmd.Stdin, cmd.SysProcAttr = "pnacl", pexe, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	const lowest = 19
	_ = unix.Setpriority(unix.PRIO_PGRP, cmd.Process.Pid, lowest)
	return cmd.Process.Release()
}
