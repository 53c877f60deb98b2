package release

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func (u *user) manifest(dir string) *bundle.Manifest {
	m, err := bundle.ParseManifest(dir, []byte(u.read(dir+"/manifest.yaml")))
	u.check(err)
	return m
}

func (u *user) decode(text string, value any) {
	u.Helper()
	u.check(json.Unmarshal([]byte(text), value))
}

func TestBundleLayout(t *testing.T) {
	u := newUser(t)
	files := slices.DeleteFunc(u.files("dist"), func(name string) bool { return strings.HasPrefix(name, "licenses/") })
	u.equal([]string{
		"SHA256SUMS", "arm/probe.nexe", "data/assets/naïve #1.txt", "manifest.yaml", "manifest.yaml.minisig",
		"probe.nmf", "probe.pexe", "x86-64/probe.nexe", "x86-64-v3/probe.nexe",
	}, files)
	if !strings.Contains(u.read("dist/licenses/musl.txt"), "Permission is hereby granted") {
		t.Error("musl's notice is missing")
	}
	u.tool("cmp", "dist/licenses/pnacl.txt", testenv.Root(t)+"/LICENSE").succeeds()
	sums := u.tool("sh", "-c", "cd dist && sha256sum --strict -c SHA256SUMS").succeeds()
	u.equal(len(u.files("dist"))-2, strings.Count(sums.stdout, ": OK\n"))
	var got, want any
	u.decode(u.read("dist/probe.nmf"), &got)
	u.decode(`{"program": {"portable": {"pnacl-translate": {"url": "probe.pexe", "optlevel": 2}},
		"x86-64": {"url": "x86-64/probe.nexe"}, "arm": {"url": "arm/probe.nexe"}}}`, &want)
	u.equal(want, got)
	u.run(u.command(u.path("dist/x86-64/probe.nexe"))).prints("hello\n")
}

func TestBundleIsTheSameHoweverItIsMade(t *testing.T) {
	u := newUser(t)
	u.check(os.Remove(u.path("dist/manifest.yaml.minisig")))

	for _, jobs := range []string{"-j1", "-j8"} {
		u.bundle("jobs"+jobs, jobs).prints("")
		u.sameFolders("dist", "jobs"+jobs)
	}

	u.write("elsewhere/pnacl.yaml", "\ufeff# a release\r\nversion: 1.10\r\nprograms: [../probe.pexe]\r\n"+
		"data: [../assets]\r\nisas: [arm, x86-64]\r\nvariants: [x86-64-v3]\r\n")
	cmd := u.command(u.driver, "bundle", "-o", "../configured")
	cmd.Dir = u.path("elsewhere")
	u.run(cmd).prints("")
	u.sameFolders("dist", "configured")

	var given []string
	for _, target := range []string{"x86-64", "arm", "x86-64-v3"} {
		u.pnacl("translate", "--arch", target, "-o", target+".out", "probe.pexe").succeeds()
		given = append(given, "--nexe", "probe/"+target+"="+target+".out")
	}
	u.check(os.Mkdir(u.path("assembled"), 0o777))
	u.bundle("assembled", append(given, "-v")...).prints("")
	u.sameFolders("dist", "assembled")
	u.bundle("bad", "--nexe", "probe/arm=x86-64.out").fails("x86-64.out: it is a nexe for x86-64, not for arm")
	u.bundle("bad", "--nexe", "probe/riscv64=arm.out").fails("probe/riscv64, which is no PROGRAM/TARGET")

	u.pnacl("bundle", "--config", "elsewhere/pnacl.yaml", "--arch", "arm", "--variant=", "--sign", "release.key", "-o", "grown").prints("")
	u.pnacl("bundle", "--add-arch", "x86-64-v3,x86-64", "grown").succeeds().says("not signed")
	u.sameFolders("dist", "grown")
	u.pnacl("bundle", "--add-arch", "arm", "grown").fails("already has")
	u.flip("grown/arm/probe.nexe")
	u.pnacl("bundle", "--add-arch", "riscv64", "grown").fails("grown/arm/probe.nexe: its SHA-256")
}

func TestBundleForAllISAs(t *testing.T) {
	testenv.Long(t)
	u := newUser(t)
	u.withNewCache().pnacl("bundle", "-j1", "--libc-notices=false", "-o", "a", "probe.pexe", "second=probe.pexe").prints("")
	u.pnacl("bundle", "-j8", "--libc-notices=false", "-o", "b", "probe.pexe", "second=probe.pexe").prints("")
	u.sameFolders("a", "b")
	u.equal(5, len(u.manifest("a").Programs[1].Nexes))
	u.pnacl("verify", "a").succeeds()
	u.pnacl("run", "--program", "second", "a", "args").prints("second\nargs\n")
	u.pnacl("run", "a/second.nmf", "args").prints("second\nargs\n")
	u.pnacl("run", "--program", "third", "a").fails("it has probe, second")
}

func TestArchives(t *testing.T) {
	u := newUser(t)
	for name, unpack := range map[string][]string{"a.tar.gz": {"tar", "xf"}, "a.zip": {"unzip", "-q"}} {
		u.bundle(name, "--sign", "release.key").prints("")
		again := u.command("sh", "-c", `umask 077 && TZ=Asia/Tokyo "$0" sign --key release.key -o "$1" dist`, u.driver, "again/"+name)
		u.run(again).prints("")
		u.sameFiles(name, "again/"+name)
		u.with("LC_ALL=C.UTF-8").tool(unpack[0], unpack[1], name).succeeds()
		u.sameFolders("dist", "probe-1.10")
		u.run(u.command(u.path("probe-1.10/x86-64/probe.nexe"))).prints("hello\n")
		u.check(os.RemoveAll(u.path("probe-1.10")))
		u.pnacl("verify", "--trust", "release.pub", name).succeeds()
	}
	u.tool("tar", "czf", "by-tar.tgz", "-C", "dist", ".").succeeds()
	u.pnacl("verify", "--trust", "release.pub", "by-tar.tgz").succeeds()
}

func TestSplitDebug(t *testing.T) {
	u := newUser(t)
	u.bundle("split", "--split-debug").prints("")
	u.pnacl("verify", "--retranslate", "split").succeeds()
	u.pnacl("run", "split/arm/probe.nexe").prints("hello\n")
	line := func(flags ...string) result {
		return u.tool("gdb-multiarch", append(flags, "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "info sources", "split/x86-64/probe.nexe")...)
	}
	line("-iex", "set debug-file-directory "+u.path("split/debug")).says("probe.c")
	if without := line(); strings.Contains(without.stdout, "probe.c") {
		t.Errorf("the nexe still has its debug information: %v", without)
	}
}

func TestBundleLosesNothing(t *testing.T) {
	u := newUser(t)
	u.bundle("assets").fails("will not replace the folder assets")
	u.write("dist/index.html", "mine")
	u.bundle("dist").fails("it holds index.html")
	u.check(os.Remove(u.path("dist/index.html")))
	u.pnacl("bundle", "--arch", "arm", "--libc-notices=false", "-o", "dist/", "dist/probe.pexe").prints("")
	u.equal([]string{"SHA256SUMS", "arm/probe.nexe", "licenses/pnacl.txt", "licenses/sbom.spdx.json", "manifest.yaml", "probe.nmf", "probe.pexe"}, u.files("dist"))

	u.write("cut.pexe", u.read("probe.pexe")[:200])
	u.pnacl("bundle", "-o", "dist", "cut.pexe").fails("cut.pexe")
	u.pnacl("bundle", "-o", "dist", "dist/arm/probe.nexe").fails("is native code")
	u.pnacl("bundle", "-o", "dist", "probe.pexe", "dist/probe.pexe").fails("would both be named probe")
	u.bundle("dist", "--data", "../up=assets").fails("leaves the bundle")
	u.bundle("dist", "--data", ".").fails("would include an earlier output")
	u.bundle("new", "--data", ".", "--sign", "release.key").fails("would include the secret key")
	u.pnacl("verify", "dist").succeeds()
}

// withLLC gives the user an LLVM whose llc is a shell script.
func (u *user) withLLC(script string) *user {
	dir, real := u.TempDir(), filepath.Dir(testenv.Tool(u, "llc"))
	for _, tool := range []string{"clang", "opt", "llvm-mc", "ld.lld"} {
		u.check(os.Symlink(filepath.Join(real, tool), filepath.Join(dir, tool)))
	}
	u.check(os.WriteFile(filepath.Join(dir, "llc"), []byte("#!/bin/sh\n"+script), 0o777))
	return u.withNewCache().with("PNACL_LLVM=" + dir)
}

func (u *user) wantEmpty(dir string) {
	u.Helper()
	entries, err := os.ReadDir(u.path(dir))
	if err != nil || len(entries) > 0 {
		u.Errorf("%s holds %v (%v)", dir, entries, err)
	}
}

// The ISAs that do not fail would take an hour, if they were not cancelled.
func TestFirstFailureCancelsTheRest(t *testing.T) {
	u := newUser(t).withLLC(`case "$*" in *vfp3d16*) echo "planted fault" >&2; exit 1;; esac; exec sleep 3600`)
	u.bundle("out/dist", "-j8", "--libc-notices=false").fails("planted fault", "while translating for arm")
	u.wantEmpty("out")
}

func TestInterruptLeavesNothing(t *testing.T) {
	u := newUser(t).withLLC(`exec sleep 3600`)
	// A script starts its background jobs, and so perhaps this test, with SIGINT ignored.
	cmd := u.command("env", "--default-signal=INT", u.driver, "bundle", "-v", "--libc-notices=false", "-o", "out/dist.zip", "probe.pexe")
	log, err := cmd.StderrPipe()
	u.check(err)
	u.check(cmd.Start())
	interrupt := sync.OnceFunc(func() { u.check(cmd.Process.Signal(os.Interrupt)) })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "/llc ") {
			interrupt()
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("the driver ended with %v", err)
	}
	u.wantEmpty("out")
}

func TestProgressOnATerminal(t *testing.T) {
	u := newUser(t)
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	u.check(err)
	defer func() { _ = screen.Close() }()
	u.check(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	u.check(unix.IoctlSetWinsize(int(screen.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	u.check(err)
	terminal, err := os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|syscall.O_NOCTTY, 0)
	u.check(err)
	cmd := u.command(u.driver, "bundle", "--arch", "x86-64,arm", "-o", "out", "probe.pexe")
	cmd.Stderr = terminal
	u.check(cmd.Start())
	u.check(terminal.Close())
	shown, _ := io.ReadAll(screen) // ends in an error when the driver exits
	u.check(cmd.Wait())
	result{t: t, args: cmd.Args, stderr: string(shown)}.says("translating probe/x86-64", "translating probe/arm", "done")
}

func TestInspect(t *testing.T) {
	u := newUser(t).withoutLLVM()
	var inspection bundle.Inspection
	u.decode(u.pnacl("inspect", "--json", "--top", "2", "dist").succeeds().stdout, &inspection)
	var targets []string
	for _, f := range inspection.Files {
		targets = append(targets, f.Target)
		u.equal(len(u.read("dist/"+f.Path)), f.Bytes)
		if len(f.Largest) != 2 || f.Largest[0].Name != "_start" || f.Largest[0].Size < f.Largest[1].Size {
			t.Errorf("the largest functions of %s are %v", f.Path, f.Largest)
		}
	}
	u.equal([]string{"portable", "x86-64", "arm", "x86-64-v3"}, targets)
	largest := inspection.Files[2].Largest[0]
	u.tool("llvm-nm", "--format=posix", "--radix=d", "dist/arm/probe.nexe").says(" " + strconv.FormatUint(largest.Size, 10) + "\n")
	u.pnacl("inspect", "dist").succeeds().says("probe 1.10", "Largest functions of arm/probe.nexe")
	u.pnacl("inspect", "probe.pexe").succeeds().says("instructions")
	u.pnacl("inspect", "probe.c").fails("probe.c")
}
