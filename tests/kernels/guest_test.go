//go:build large

package kernels

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// A guest is a running kernel, with testdata/init on its console.
type guest struct {
	kernel
	keyboard io.Writer
	screen   *bufio.Reader
	log      string
	stop     func()
}

// machine has one CPU, whose clock counts instructions. So the load outside does not make a test miss a deadline inside.
const machine = "-m 2560 -accel tcg -icount shift=2 -nodefaults -nic none -display none -no-reboot -serial stdio " +
	"-chardev socket,id=relay,fd=3 -device virtio-serial-device -device virtserialport,chardev=relay"

func boot(t *testing.T, k kernel) *guest {
	work, err := os.MkdirTemp("", "k") // short, for the paths of sockets
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(work)) })
	debian := k.unpack(t)
	initramfs := k.initramfs(t, debian, work)

	logs := filepath.Join(testenv.Root(t), "build", "kernels")
	must(t, os.MkdirAll(logs, 0o777))
	log, err := os.Create(filepath.Join(logs, k.name+".log"))
	must(t, err)
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	must(t, err)
	ours, theirs := os.NewFile(uintptr(ends[0]), "relay"), os.NewFile(uintptr(ends[1]), "relay")

	ctx, stop := context.WithCancel(t.Context())
	words := append(strings.Fields(k.qemu+" "+machine),
		"-kernel", filepath.Join(debian, "kernel"), "-initrd", initramfs, "-append", "quiet panic=-1 cryptomgr.notests console="+k.console)
	cmd := exec.CommandContext(ctx, testenv.Tool(t, words[0]), words[1:]...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirs}, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	keyboard, err := cmd.StdinPipe()
	must(t, err)
	screen, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	must(t, theirs.Close())

	served, s := make(chan struct{}), newServer(t, k, work)
	go func() {
		defer close(served)
		if err := s.serve(ctx, ours); ctx.Err() == nil {
			t.Errorf("serving the guest: %v", err)
			stop()
		}
	}()
	t.Cleanup(func() {
		_ = cmd.Wait()
		<-served
		_, _ = ours.Close(), log.Close()
	})
	g := &guest{k, keyboard, bufio.NewReader(io.TeeReader(screen, log)), log.Name(), stop}
	g.await(t)
	g.run(t, fmt.Sprint("date -s @", time.Now().Unix()))
	return g
}

// run has the guest's shell run a line, which must succeed, and returns what it printed.
func (g *guest) run(t *testing.T, line string) string {
	t.Helper()
	_, err := fmt.Fprintln(g.keyboard, line)
	must(t, err)
	return g.await(t)
}

// trouble matches what a test, qemu or the kernel says of a failure. Scripts print far too much to show it all.
var trouble = regexp.MustCompile(`(?m)^.*(\bFAIL:|_test\.go:|panic|qemu-system|syscall=).*\n`)

func (g *guest) await(t *testing.T) string {
	t.Helper()
	defer time.AfterFunc(time.Hour, g.stop).Stop()
	var said strings.Builder
	for {
		line, err := g.screen.ReadString('\n')
		if err != nil {
			t.Fatalf("the guest ended, or took over an hour; see %s\n%s", g.log, strings.Join(trouble.FindAllString(said.String(), 100), ""))
		}
		if _, status, ended := strings.Cut(strings.TrimSpace(line), "guest: status "); ended {
			if status != "0" {
				t.Errorf("status %s; see %s\n%s", status, g.log, strings.Join(trouble.FindAllString(said.String(), 100), ""))
			}
			return said.String()
		}
		said.WriteString(line)
	}
}
