package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// TestChangingKeys types the manual's recipe, a block at a time, while users of each kind keep running the program.
func TestChangingKeys(t *testing.T) {
	u := newUser(t).withoutLLVM()
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs/signing.md"))
	u.check(err)
	_, recipe, _ := strings.Cut(string(page), "\n## Changing keys\n")
	recipe, _, _ = strings.Cut(recipe, "\n## ")
	steps := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(recipe, -1)
	u.equal(3, len(steps))
	step := func(n int) {
		script := strings.ReplaceAll(steps[n][1], "minisign -G", "minisign -W -G") // without a password
		u.with("PATH="+filepath.Dir(u.driver)+":"+os.Getenv("PATH")).tool("sh", "-ec", script).succeeds()
	}
	u.write("old.key", u.read("release.key"))
	u.write("old.pub", u.read("release.pub"))
	url, _ := u.serve()
	client := func(name string) func(flags ...string) result {
		u.write(name+"/pnacl/trusted-keys/old.pub", u.read("old.pub"))
		c := u.with("XDG_CONFIG_HOME="+u.path(name), "XDG_STATE_HOME="+u.path(name), "PNACL_CACHE="+u.path(name+"/cache"))
		return func(flags ...string) result {
			return c.pnacl(append(append([]string{"run"}, flags...), url+"/dist/")...)
		}
	}
	idle, absent, named := client("idle"), client("absent"), client("named")
	idle().prints("hello\n")
	absent().prints("hello\n")
	named("--trust", "old.pub").prints("hello\n")

	step(0)
	next := strings.Split(u.read("new.pub"), "\n")[1]
	u.tool("minisign", "-V", "-p", "old.pub", "-m", "dist/manifest.yaml").succeeds().says(next)
	u.tool("minisign", "-V", "-p", "new.pub", "-m", "dist/manifest.yaml", "-x", "dist/manifest.yaml.2.minisig").succeeds()
	idle().gives(0, "hello\n").says("is replacing the key")
	named("--trust", "old.pub").gives(0, "hello\n").says("add --trust " + next)
	named("--trust", "old.pub", "--trust", next).prints("hello\n")
	named("--trust", "new.pub").prints("hello\n")
	step(1)
	step(2)
	idle().prints("hello\n")
	named("--trust", "old.pub", "--trust", next).prints("hello\n")
	u.tellsOfTheKey(named("--trust", "old.pub"))
	u.tellsOfTheKey(absent())
	absent("--trust", "new.pub").prints("hello\n")
	absent().prints("hello\n")

	u.pnacl("sign", "--key", "old.key", "--version", "9", "dist").succeeds()
	idle().fails("which is not signed by the key")
	u.pnacl("sign", "--key", "old.key", "--retire", "old.key", "dist").fails("its own place")
}

func (u *user) tellsOfTheKey(r result) {
	u.Helper()
	r.fails("it is signed by the key", "if the publisher has a new key")
	if strings.Contains(r.stderr, "LLVM") || strings.Contains(r.stderr, "clang") {
		u.Errorf("%v\nwant no word of a compiler", r)
	}
}

// Only a nexe of version 1 needs a key to run at all.
func TestAnOldNexeWithoutItsKey(t *testing.T) {
	u := newUser(t).withoutLLVM()
	frozen := filepath.Join(testenv.Root(t), "tests/release/testdata/v1")
	u.tellsOfTheKey(u.pnacl("run", "--arch", "x86-64", frozen))
	u.write("config/pnacl/trusted-keys/release.pub", u.read("release.pub"))
	u.tellsOfTheKey(u.pnacl("run", "--arch", "x86-64", frozen))
}
