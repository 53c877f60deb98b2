package bazel

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// With --run_under=gdb, the rule's executable must be a native file that has the program's symbols, and the program must run in
// the process that gdb has started. So in the mode dbg it is no script, but a launcher: this driver, joined with the nexe as
// a runtime would be. It prepares what the program sees, and then becomes the program.

// Launcher returns the launcher of a nexe. It is nil if this driver cannot be one, as when it needs a dynamic loader.
func Launcher(program []byte) ([]byte, error) {
	self, err := ownFile()
	if err != nil {
		return nil, err
	}
	driver, noDriver := nexe.OpenELF(self)
	file, noNexe := nexe.Open(program)
	if err := errors.Join(noDriver, noNexe); err != nil || !driver.IsExecutable() || driver.HasSection(".interp") || driver.Target != file.Target {
		return nil, err
	}
	image, err := file.ValidImage()
	if err != nil {
		return nil, err
	}
	return file.Join(self, image)
}

func ownFile() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// IsLauncher reports whether this process, which was started as path, is a launcher.
func IsLauncher(path string) bool {
	if _, err := os.Stat(path + planSuffix); err != nil {
		return false
	}
	self, _ := ownFile()
	_, err := nexe.Open(self)
	return err == nil
}

const planSuffix = ".plan.json"

// A Launch is what a launcher needs to become its program.
type Launch struct {
	Args      []string // for "pnacl run": the flags, the nexe, and the program's arguments
	Dir       string   // to start in
	Scratch   string   // a private folder, which goes when this process ends
	SourceDir string   // Bazel's execution root
}

// ReadLauncherPlan reads the plan of the launcher at path. Its Run calls become, which returns only if it fails.
func ReadLauncherPlan(path string, become func(Launch) error) (*Plan, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path + ".runfiles"); err == nil { // or else it is among those of another program
		if err := os.Setenv("RUNFILES_DIR", path+".runfiles"); err != nil {
			return nil, err
		}
	}
	p, err := ReadPlan(path + planSuffix)
	if err == nil {
		p.become = become
	}
	return p, err
}

func (p *Plan) launch(flags, args []string, dir, scratch string) error {
	if err := removeAtExit(scratch); err != nil {
		return err
	}
	root, _ := filepath.EvalSymlinks(p.root)
	root, _, _ = strings.Cut(root, "/bazel-out/")
	return p.become(Launch{slices.Concat(flags, []string{"--arch=" + p.Nexes[0].Arch, "--", p.locate(p.Nexes[0].Path)}, args), dir, scratch, root})
}

// removeAtExit leaves a shell behind, which waits for the end of a pipe that stays open in this process, also across an exec.
func removeAtExit(dir string) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	shell := exec.Command("/bin/sh", "-c", `read -r _; rm -rf -- "$0"`, dir)
	shell.Stdin, shell.SysProcAttr = reader, &syscall.SysProcAttr{Setsid: true}
	if err = shell.Start(); err == nil {
		_, err = syscall.Dup(int(writer.Fd()))
	}
	return errors.Join(err, reader.Close(), writer.Close())
}
