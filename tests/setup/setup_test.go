package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// A machine is a folder that is all of PATH. Its go does nothing, so that no source is downloaded.
type machine struct {
	*testing.T
	bin, dev string
}

func newMachine(t *testing.T, programs ...string) machine {
	m := machine{t, t.TempDir(), t.TempDir()}
	m.standIn("go", "")
	for _, name := range append(programs, "bash", "dirname", "grep", "ln", "mkdir", "realpath", "sort") {
		if err := os.Symlink(testenv.Tool(t, name), filepath.Join(m.bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func (m machine) standIn(name, script string) {
	path := filepath.Join(m.bin, name)
	_ = os.Remove(path) // it may be a link to the real one
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755); err != nil {
		m.Fatal(err)
	}
}

// want runs a command of the checkout, and checks its status and what it says. With no phrase, it must say nothing.
func (m machine) want(status int, command string, phrases ...string) {
	m.Helper()
	cmd := exec.Command(testenv.Tool(m, "bash"), "-c", command)
	cmd.Dir, cmd.Env = testenv.Root(m), append(os.Environ(), "PATH="+m.bin, "PNACL_DEV="+m.dev)
	output, _ := cmd.CombinedOutput()
	said := strings.Join(strings.Fields(string(output)), " ")
	fits := cmd.ProcessState.ExitCode() == status && (len(phrases) > 0 || said == "")
	for _, phrase := range phrases {
		fits = fits && strings.Contains(said, phrase)
	}
	if !fits {
		m.Errorf("%s: want status %d and %q; got %v\n%s", command, status, phrases, cmd.ProcessState, output)
	}
}

func TestSaysWhatToInstall(t *testing.T) {
	m := newMachine(t, "qemu-i386", "qemu-x86_64", "qemu-aarch64", "qemu-riscv32")
	m.want(1, "scripts/setup demo", "qemu-user qemu-arm qemu-riscv64")
	m.want(1, "PNACL_LLVM=/nowhere scripts/setup demo", "lld-22 ld.lld, in PNACL_LLVM (/nowhere)")
	m.want(1, "scripts/setup-elsewhere nodejs", "install micromamba", "from conda-forge: nodejs")
	m.standIn("apt-get", "exit 100")
	m.want(1, "scripts/setup-elsewhere csmith putty-tools", "putty-tools puttygen", "apt-get install csmith putty-tools")
}

func TestInstallsFromCondaForgeOnce(t *testing.T) {
	m := newMachine(t, "chmod")
	m.standIn("micromamba", `[ "$6 $7 $8 $9" = '--override-channels -c conda-forge nodejs' ] &&
		mkdir -p "$5/bin" && echo >"$5/bin/node" && chmod +x "$5/bin/node"`)
	m.want(0, "scripts/setup-elsewhere nodejs", "will install from conda-forge")
	m.want(0, "scripts/setup-elsewhere nodejs")
}

// This machine has been set up. So if something is missing, a new package needs its line in scripts/packages.txt.
func TestKnowsWhatEachPackageGives(t *testing.T) {
	m := machine{t, t.TempDir(), testenv.DevDir(t)}
	m.standIn("go", "")
	m.standIn("micromamba", "exit 1")
	m.standIn("apt-get", "exit 1")
	m.standIn("grep", `[ "$2" != ID=debian ] && exec `+testenv.Tool(t, "grep")+` "$@"`) // as if this were not Debian
	m.bin += ":" + os.Getenv("PATH")
	m.want(0, "scripts/setup test bazel")
}
