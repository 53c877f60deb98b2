package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// script runs a command on a terminal of its own, as util-linux's does. Debian's busybox lacks it.
func script(args []string) (status int) {
	if len(args) != 3 || args[0] != "-qec" || args[2] != os.DevNull {
		log.Fatal("usage: script -qec COMMAND /dev/null")
	}
	master := must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))
	must(0, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number := must(unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN))
	terminal := must(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0))
	cmd := exec.Command("sh", "-c", args[1])
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(0, cmd.Start())
	must(0, terminal.Close())
	_, _ = io.Copy(os.Stdout, master) // it ends with EIO
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}
