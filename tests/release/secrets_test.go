package release

import (
	"os"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

const (
	holdsKey = "would include the secret key"
	pemKey   = "-----BEGIN PRIVATE KEY-----\n" + "0123456789012345678901234567890123456789012345678901234567890123\n"
)

func TestNoSecretKeyIsBundled(t *testing.T) {
	u := newUser(t)
	u.write("saved/notes.txt", "\ufeff"+strings.ReplaceAll(u.read("other.key"), "\n", "\r\n"))
	u.check(os.Mkdir(u.path("linked"), 0o777))
	u.check(os.Symlink("../other.key", u.path("linked/logo.png")))
	u.bundle("out/new", "--data", "saved").fails(holdsKey + " (minisign) in saved/notes.txt")
	u.bundle("out/new.zip", "--data", "linked").fails(holdsKey, "linked/logo.png")
	u.bundle("out/new", "--notice", "other.key").fails(holdsKey, "other.key")
	u.bundle("out/new", "--data", "other.key", "--allow-secret-key", "data/*").fails(holdsKey)

	u.write("key.pem", pemKey)
	u.write("embeds.c", "const char key[] = {\n#embed \"key.pem\"\n};\nint __pnacl_write(int, const void *, unsigned);\n"+
		"void _start(void) { __pnacl_write(1, key, sizeof key); }\nvoid __pnacl_thread_main(void *argument) {}")
	u.pnacl("cc", "-std=c23", "-nostdlib", "embeds.c", "-o", "embeds.pexe").succeeds()
	u.pnacl("bundle", "--arch", "arm", "-o", "out/new", "embeds.pexe").fails(holdsKey, "embeds.")
	u.wantEmpty("out")
}

func TestNoSecretKeyIsSigned(t *testing.T) {
	u := newUser(t)
	u.write("test.pem", pemKey)
	for _, name := range []string{"tests", "tests.zip"} {
		u.bundle(name, "--data", "test.pem").fails(holdsKey, `--allow-secret-key "data/test.pem"`)
		u.bundle(name, "--data", "test.pem", "--allow-secret-key", "data/test.pem").prints("")
		u.pnacl("sign", "--key", "release.key", name).fails(holdsKey, name+"/data/test.pem")
		u.pnacl("bundle", "--add-arch", "riscv64", name).fails(holdsKey)
		u.pnacl("verify", name).succeeds().says("not signed", "data/test.pem holds a secret key")
		u.pnacl("sign", "--key", "release.key", "--allow-secret-key", "data/*.pem", name).prints("")
	}
}

func TestPrivateFilesAreLeftOut(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{".git/config", ".env", "sub/.env.local", ".environment", ".well-known/a", "b"} {
		u.write("site/"+name, "text")
	}
	u.write("site/.ssh/id", pemKey)
	u.check(os.Symlink(".git/config", u.path("site/settings")))
	shipped := func() (paths []string) {
		for _, f := range u.manifest("out").Data {
			if path, ok := strings.CutPrefix(f.Path, bundle.DataFolder+"/site/"); ok {
				paths = append(paths, path)
			}
		}
		return paths
	}
	u.bundle("out", "--data", "site").succeeds().says("left out as private: site/.env, site/.git, site/.ssh, site/settings, site/sub/.env.local\n")
	u.equal([]string{".environment", ".well-known/a", "b"}, shipped())
	u.bundle("out", "--data", "site", "--data", "site/.env=site/.env", "--data", "site/.git=site/.git").succeeds().says("private: site/.ssh, ")
	u.equal([]string{".env", ".environment", ".git/config", ".well-known/a", "b"}, shipped())
}
