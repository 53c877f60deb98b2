package release

import (
	"bufio"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

func TestRunPassesStreamsAndStatus(t *testing.T) {
	u := newUser(t)
	u.stdin = "from stdin\n"
	for _, target := range slices.Concat(isa.All, isa.Variants, isa.OnRequest) {
		if testing.Short() && !target.RunsHere() || target.Label() == "x86-64-v4" && !target.RunsHere() { // qemu has no AVX-512
			continue
		}
		u.pnacl("run", "--arch", target.Label(), "probe.pexe", "input").gives(42, u.stdin)
		u.pnacl("run", "--arch", target.Label(), "probe.pexe", "args", "--arch", "", "a b").prints("probe\nargs\n--arch\n\na b\n")
	}
	u.pnacl("run", "probe.pexe", "trap").gives(134, "")
}

func TestRunNexe(t *testing.T) {
	u := newUser(t).withoutLLVM()
	u.pnacl("run", "dist/x86-64/probe.nexe", "args").prints("probe\nargs\n")
	u.check(os.Chmod(u.path("dist/arm/probe.nexe"), 0o644))
	u.pnacl("run", "dist/arm/probe.nexe").prints("hello\n")
	u.pnacl("run", "--arch", "riscv64", "dist/arm/probe.nexe").fails("is a nexe for arm, not for riscv64")
	u.with("PATH=").pnacl("run", "dist/arm/probe.nexe").fails("qemu-arm", "install the package qemu-user")
	u.pnacl("run", u.driver).fails("no nexe")
	u.pnacl("run", "absent.pexe").fails("cannot read absent.pexe")
}

func TestRunGrantsOnlyWhatIsAsked(t *testing.T) {
	u := newUser(t)
	u.write("a:b=c/file", "content\n")
	u.with("PNACL_DIRS=.", "PNACL_READONLY_DIRS=.").pnacl("run", "probe.pexe", "cat", "a:b=c/file").gives(1, "")
	u.pnacl("run", "--read-only-dir", "a:b=c", "probe.pexe", "cat", "a:b=c/file").prints("content\n")
	u.pnacl("run", "--read-only-dir", "a:b=c=/mapped", "probe.pexe", "cat", "/mapped/file").prints("content\n")
	u.pnacl("run", "--read-only-dir", "a:b=c", "probe.pexe", "write", "a:b=c/refused").gives(1, "")
	u.pnacl("run", "--dir", "a:b=c", "probe.pexe", "write", "a:b=c/made").prints("")
	u.equal([]string{"file", "made"}, u.files("a:b=c"))
	u.pnacl("run", "--dir", "absent", "probe.pexe").fails("cannot grant absent")

	u = u.with("A=1", "B=2", "PNACL_ENV=*")
	u.pnacl("run", "probe.pexe", "env").prints("")
	for _, arch := range []string{"x86-64", "arm"} {
		u.pnacl("run", "--arch", arch, "--env", "C=x=y,z", "--env", "A", "--env", "UNSET", "probe.pexe", "env").prints("A=1\nC=x=y,z\n")
	}
	u.pnacl("run", "--env", "PNACL_DIRS=.", "probe.pexe").fails("cannot be given")
}

func TestRunLimits(t *testing.T) {
	u := newUser(t)
	u.pnacl("run", "--max-memory", "256M", "probe.pexe", "map").gives(0, "")
	u.pnacl("run", "--max-memory", "64M", "probe.pexe", "map").gives(1, "")
	u.pnacl("run", "--timeout", "0.5", "probe.pexe", "spin").gives(124, "spinning\n")
	u.pnacl("run", "--max-memory", "lots", "probe.pexe").fails("as in 64M")
}

func TestRunPassesSignals(t *testing.T) {
	u := newUser(t)
	cmd := u.command(u.driver, "run", "probe.pexe", "spin")
	stdout, err := cmd.StdoutPipe()
	u.check(err)
	u.check(cmd.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	u.check(err)
	u.check(cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); err == nil || err.Error() != "signal: terminated" {
		t.Errorf("the program ended with %v", err)
	}
}

// The setting belongs to a PID namespace, so the test makes one of its own.
func TestRunWhereMemoryIsNotExecutable(t *testing.T) {
	u := newUser(t).withoutLLVM().with("PNACL_CACHE=" + t.TempDir())
	u.check(os.Mkdir(u.path("tmp"), 0o777))
	run := func(setting, noexec, arch string) result {
		const script = `test $$ = 1; echo $0 >/proc/sys/vm/memfd_noexec; for dir in $1; do mount -t tmpfs -o noexec none $dir; done; shift; "$@"`
		return u.with("TMPDIR="+u.path("tmp")).tool("unshare", "-Urpf", "--mount-proc", "sh", "-ec", script, setting, noexec,
			u.driver, "run", "--trust", "release.pub", "--arch", arch, "dist", "cat", dataFile)
	}
	for _, arch := range []string{"x86-64", "arm"} {
		run("1", "tmp", arch).prints("shipped\n")
		run("2", "", arch).prints("shipped\n")
		run("2", "tmp", arch).prints("shipped\n")
	}
	u.equal([]string(nil), u.files("tmp"))
	u = u.with("PNACL_CACHE=" + u.path("tmp/cache"))
	run("2", "tmp", "x86-64").fails("vm.memfd_noexec", "set TMPDIR")
}

func TestTraceReplacesNoInput(t *testing.T) {
	u := newUser(t)
	for _, input := range []string{"release.pub", "dist/probe.pexe", "dist/manifest.yaml", "probe.c"} {
		u.pnacl("run", "--trace", input, "--trust", "release.pub", "dist", "cat", "probe.c").fails("would replace the input " + input)
	}
}

func TestRunPicksTheBestVariant(t *testing.T) {
	u := newUser(t)
	v3, err := isa.Lookup("x86-64-v3")
	u.check(err)
	best := map[bool]string{true: "wide\n", false: "narrow\n"}[v3.RunsHere()]
	u.pnacl("run", "dist", "feature").prints(best)
	u = u.withoutLLVM()
	u.pnacl("run", "--trust", "release.pub", "dist", "feature").prints(best)
	u.with("GODEBUG=cpu.avx2=off").pnacl("run", "--trust", "release.pub", "dist", "feature").prints("narrow\n")
	u.pnacl("run", "--trust", "release.pub", "--arch", "x86-64", "dist", "feature").prints("narrow\n")
	u.with("GODEBUG=cpu.avx2=off").pnacl("run", "--trust", "release.pub", "--arch", "x86-64-v3", "dist", "feature").prints("wide\n")
}

func TestCache(t *testing.T) {
	u := newUser(t).withNewCache()
	translates := func() bool { return u.pnacl("run", "-v", "probe.pexe").gives(0, "hello\n").stderr != "" }
	u.equal([]bool{true, false}, []bool{translates(), translates()})
	u.pnacl("cache").succeeds().says("of at most 2048 MiB", "\nrun ")
	u.pnacl("cache", "--json").succeeds().says(`"kind": "run"`)
	u.pnacl("cache", "clear", "runs").fails("nothing of the kind")
	u.pnacl("cache", "clear", "run").prints("")
	u.equal(true, translates())
	u.pnacl("cache", "clear").prints("")
	u.pnacl("cache").succeeds().says("holds 0.0 of")
}
