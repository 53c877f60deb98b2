package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// firstCommands run before gdb reads the program. gdb trusts the scripts in its folder of debug files, which may be a
// stranger's bundle's. The runtime interrupts its threads with signal 33.
const firstCommands = `set auto-load off
handle SIG33 nostop noprint
`

// GDB runs gdb on the program, with these flags, and returns its exit status. Its commands run, start and starti
// start the program with its arguments and grants, on any ISA.
func (p *Program) GDB(ctx context.Context, run Invocation, flags []string) (status int, err error) {
	gdb, err := p.findGDB()
	if err != nil {
		return 0, err
	}
	env, err := p.Environment(run.Grants)
	if err != nil {
		return 0, err
	}
	temp, safe := run.Grants.tempDir()
	if !safe && !run.Grants.writes("/") { // a program that has all files has nothing more to gain
		return 0, diag.Errorf(diag.Pos{}, "--gdb needs a temporary folder that the program cannot write to").
			Note("set TMPDIR to a folder that no --dir holds")
	}
	private, err := os.MkdirTemp(temp, "pnacl-gdb-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(private) }()
	path, err := p.saveExecutable(private)
	if err != nil {
		return 0, err
	}
	script, commands := filepath.Join(private, "commands"), firstCommands
	cmd := exec.CommandContext(ctx, gdb, "-q", "-ix", script)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = run.Streams[0], run.Streams[1], run.Streams[2]
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if p.Target.RunsHere() {
		p.startDirectly(cmd, env, run.Grants)
	} else {
		stop, err := p.startThroughStub(ctx, cmd, run, private)
		if err != nil {
			return 0, err
		}
		defer stop()
		commands += fmt.Sprintf(stubCommands, socketIn(3))
	}
	if err := os.WriteFile(script, []byte(commands), 0o600); err != nil {
		return 0, err
	}
	cmd.Args = slices.Concat(cmd.Args, flags, []string{"--args", path}, run.Args)
	return exitStatus(ctx, cmd.Run())
}

func (p *Program) findGDB() (string, error) {
	if p.Target.Simulated {
		return "", p.noDebugger()
	}
	if path, err := exec.LookPath("gdb-multiarch"); err == nil {
		return path, nil
	}
	path, err := exec.LookPath("gdb")
	if err != nil {
		return "", diag.Errorf(diag.Pos{}, "--gdb needs gdb").Note("install the package gdb-multiarch, or a gdb that knows %s", p.Target.Name)
	}
	return path, nil
}

// unsafeInName is what a shell or env might act on. gdb hands them the program's path, and does not always quote it.
var unsafeInName = lazy.MustCompile(`[^\pL\pN._+-]`)

// saveExecutable writes what would run to a file with a name, which a debugger can open. Only the user may reach the folder.
func (p *Program) saveExecutable(private string) (path string, err error) {
	start, err := p.validated()
	if err != nil {
		return "", fmt.Errorf("cannot start %s: %w", p.Name, err)
	}
	path = filepath.Join(private, unsafeInName.ReplaceAllString(strings.TrimSuffix(filepath.Base(p.Name), ".nexe"), "_")+".nexe")
	return path, os.WriteFile(path, start.executable, 0o700)
}

// ExecForDebugger is Exec for a process that a debugger may be watching. The program starts from a file in the private folder,
// which says that its sources are under sourceDir.
func (p *Program) ExecForDebugger(args []string, grants Grants, private, sourceDir string) error {
	env, err := p.Environment(grants)
	if err != nil {
		return err
	}
	file, err := nexe.Open(p.Nexe)
	if err != nil {
		return err
	}
	if p.Nexe, err = file.WithSourceDir(sourceDir); err != nil {
		return err
	}
	p.start = nil // it has the old DWARF
	path, err := p.saveExecutable(private)
	if err != nil {
		return err
	}
	return fmt.Errorf("cannot start %s: %w", p.Name, syscall.Exec(path, slices.Concat([]string{p.Name}, args), env))
}

// startDirectly gives the program its own environment, and none of gdb's. The values reach gdb's shell as variables, so they stay text.
func (p *Program) startDirectly(gdb *exec.Cmd, env []string, grants Grants) {
	wrapper := "set exec-wrapper env -i --"
	gdb.Env = os.Environ()
	for i, entry := range env {
		name := fmt.Sprint("PNACL_GDB_", i)
		gdb.Env, wrapper = append(gdb.Env, name+"="+entry), wrapper+` "$`+name+`"`
	}
	gdb.Args = append(gdb.Args, "-iex", "set startup-with-shell on", "-iex", wrapper, "-iex", "set cwd "+p.startFolder(grants))
}

// stubCommands stand in for those that gdb lacks with a remote target.
const stubCommands = `set confirm off
set can-use-hw-watchpoints 0
set remote query-attached-packet off
define starti
  if $_thread
    kill
  end
  target remote %s
end
define run
  if $argc
    echo Give the program's arguments to pnacl run.\n
  else
    starti
    continue
  end
end
define start
  tbreak -qualified main
  run
end
set confirm on
`

// startThroughStub starts the program under qemu each time that gdb connects to a socket in the private folder.
func (p *Program) startThroughStub(ctx context.Context, gdb *exec.Cmd, run Invocation, private string) (stop func(), err error) {
	if _, err := p.Qemu(); err != nil {
		return nil, err
	}
	dir, err := os.Open(private)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", socketIn(dir.Fd()))
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	gdb.ExtraFiles = []*os.File{dir}

	ctx, kill := context.WithCancel(ctx)
	var runs sync.WaitGroup
	runs.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			runs.Go(func() { p.relay(ctx, run, conn) })
		}
	})
	return func() {
		_ = listener.Close()
		kill()
		runs.Wait()
		_ = dir.Close()
	}, nil
}

func (p *Program) relay(ctx context.Context, run Invocation, gdb net.Conn) {
	defer func() { _ = gdb.Close() }()
	_, err := p.withStub(ctx, run, func(stub net.Conn) error {
		go func() { _, _ = io.Copy(stub, gdb) }()
		_, _ = io.Copy(gdb, stub) // either side may just leave
		return nil
	})
	if err != nil && ctx.Err() == nil {
		_, _ = fmt.Fprintln(run.Streams[2], "pnacl: error:", err)
	}
}
