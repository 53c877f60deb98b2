package release

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func TestProgramStartsAmongItsData(t *testing.T) {
	u := newUser(t)
	const name = "assets/naïve #1.txt"
	u.write(name, "the user's\n")
	for _, arch := range []string{"x86-64", "arm", "riscv32-ami"} {
		cat := func(path string, grants ...string) result {
			return u.pnacl(append(append([]string{"run", "--arch", arch}, grants...), "dist", "cat", path)...)
		}
		cat(name).prints("shipped\n")
		cat(name, "--dir", "assets=/mine").prints("shipped\n")
		cat("/mine/naïve #1.txt", "--dir", "assets=/mine").prints("the user's\n")
		for _, grant := range []string{".", "assets", ".=/work"} {
			cat(name, "--dir", grant).prints("the user's\n")
			cat("/data/"+name, "--dir", grant).prints("shipped\n")
		}
	}
	u.pnacl("run", "--arch", "riscv32-ami", "--trace", "trace", "dist").prints("hello\n")
	if u.read("trace") == "" {
		t.Error("the trace is empty")
	}
}

func TestRunningProgramKeepsItsData(t *testing.T) {
	u := newUser(t)
	u.write("wait.c", `#include <stdio.h>
int main(void) {
  char line[64];
  do {
    FILE *file = fopen("/data/assets/naïve #1.txt", "r");
    fputs(file && fgets(line, sizeof line, file) ? line : "gone\n", stdout);
    fflush(stdout);
  } while (getchar() != EOF);
}`)
	u.write("big", strings.Repeat("x", 2<<20))
	u.pnacl("cc", "wait.c", "-o", "wait.pexe").succeeds()
	u.pnacl("bundle", "--arch", "x86-64,arm", "--data", "assets", "--sign", "release.key", "-o", "waits", "wait.pexe").succeeds()
	u.bundle("large", "--data", "big", "--sign", "release.key").succeeds()
	testenv.Tool(t, "qemu-arm")
	for _, arch := range []string{"x86-64", "arm"} {
		cache := t.TempDir()
		u := u.with("PNACL_CACHE="+cache, "PNACL_CACHE_MB=1")
		run := []string{"run", "--arch", arch, "--trust", "release.pub", "waits"}
		cmd := u.command(u.driver, run...)
		stdin, err := cmd.StdinPipe()
		u.check(err)
		stdout, err := cmd.StdoutPipe()
		u.check(err)
		u.check(cmd.Start())
		lines := bufio.NewScanner(stdout)
		stillThere := func() {
			t.Helper()
			_, err := stdin.Write([]byte("\n"))
			u.check(err)
			lines.Scan()
			u.equal("shipped", lines.Text())
		}
		lines.Scan()
		entries, err := filepath.Glob(cache + "/v1/data/*")
		u.check(err)
		u.equal(1, len(entries))

		past := time.Now().Add(-48 * time.Hour)
		u.check(os.Chtimes(entries[0], past, past))
		u.pnacl("run", "--trust", "release.pub", "large").prints("hello\n")
		stillThere()
		u.pnacl("cache", "clear").succeeds().says("kept what running programs use: 1 ")
		stillThere()
		u.zero(entries[0] + "/data/assets/naïve #1.txt")
		u.pnacl(run...).prints("shipped\n")
		stillThere()

		u.check(stdin.Close())
		u.check(cmd.Wait())
		u.pnacl("cache", "clear").prints("")
	}
}

// zero overwrites a file as a crash may, and leaves its size and date.
func (u *user) zero(path string) {
	info, err := os.Stat(path)
	u.check(err)
	u.check(os.WriteFile(path, make([]byte, info.Size()), 0o666))
	u.check(os.Chtimes(path, info.ModTime(), info.ModTime()))
}

func TestDoctorFindsDamage(t *testing.T) {
	u := newUser(t)
	cache := t.TempDir()
	u = u.with("PNACL_CACHE=" + cache)
	sysroot := strings.TrimSpace(newUser(t).pnacl("cc", "-print-sysroot").succeeds().stdout)
	entry := "sysroot/" + filepath.Base(sysroot)
	copied := filepath.Join(cache, "v1", entry)
	u.check(os.CopyFS(copied, os.DirFS(sysroot)))
	u.pnacl("doctor").succeeds().says(copied)
	u.zero(copied + "/lib/libc.a")
	u.pnacl("doctor").succeeds().says(entry+" was damaged", "not built yet")
}
