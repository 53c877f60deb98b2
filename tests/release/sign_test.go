package release

import (
	"io/fs"
	"os"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func TestSeveralSignatures(t *testing.T) {
	u := newUser(t)
	u.bundle("both", "--sign", "release.key", "--sign", "other.key").prints("")
	u.tool("minisign", "-V", "-p", "release.pub", "-m", "both/manifest.yaml").succeeds()
	u.tool("minisign", "-V", "-p", "other.pub", "-m", "both/manifest.yaml", "-x", "both/manifest.yaml.2.minisig").succeeds()

	u.bundle("unsigned").prints("")
	u.pnacl("sign", "--key", "release.key", "--key", "other.key", "--key", "release.key", "-o", "at-once", "unsigned").prints("")
	for _, key := range []string{"other.key", "release.key"} {
		u.pnacl("sign", "--key", key, "dist").prints("")
		u.pnacl("sign", "--key", key, "-o", "copy.zip", "unsigned").prints("")
	}
	u.sameFolders("both", "at-once")
	u.sameFolders("both", "dist")
	for _, name := range []string{"dist", "copy.zip"} {
		for _, key := range []string{"release.pub", "other.pub"} {
			u.pnacl("verify", "--trust", key, name).succeeds()
			u.withoutLLVM().pnacl("run", "--trust", key, name).prints("hello\n")
		}
	}
	var verdict bundle.Verdict
	u.decode(u.pnacl("verify", "--json", "--trust", "other.pub", "dist").stdout, &verdict)
	u.equal([]any{2, true}, []any{len(verdict.Signatures), verdict.Signature.Trusted})
	u.tool("minisign", "-G", "-W", "-s", "third.key", "-p", "third.pub").succeeds()
	u.pnacl("run", "--trust", "third.pub", "dist").fails(" and the key ", "but you trust")

	u.pnacl("bundle", "--add-arch", "riscv64", "--sign", "release.key", "at-once").succeeds().says("not signed by the key " + verdict.Signature.KeyID)
	u.pnacl("sign", "--replace", "--key", "other.key", "dist").prints("")
	u.pnacl("verify", "--trust", "release.pub", "dist").fails("but you trust")

	u.flip("both/manifest.yaml.2.minisig")
	u.pnacl("verify", "--trust", "release.pub", "--trust", "other.pub", "both").fails("signature")
	u.flip("both/manifest.yaml.2.minisig")
	u.replace("both/manifest.yaml", "1.10", "1.11")
	u.pnacl("run", "--trust", "other.pub", "both").fails("does not match its signature")
	u.pnacl("sign", "--key", "other.key", "both").succeeds().says("dropped the signature")
	u.tool("minisign", "-V", "-p", "other.pub", "-m", "both/manifest.yaml").succeeds()
	u.check(os.Rename(u.path("both/manifest.yaml.minisig"), u.path("both/manifest.yaml.2.minisig")))
	u.pnacl("verify", "both").fails("no client reads it")
}

func TestSigningWidensNoMode(t *testing.T) {
	u := newUser(t)
	u.bundle("dist.zip").prints("")
	modes := map[string]fs.FileMode{
		"dist": 0o750, "dist/manifest.yaml": 0o640, "dist/data": 0o700, "dist/probe.pexe": 0o400, "dist/arm/probe.nexe": 0o700, "dist.zip": 0o600,
	}
	for name, mode := range modes {
		u.check(os.Chmod(u.path(name), mode))
	}
	withUmask := func(args ...string) {
		u.run(u.command("sh", append([]string{"-c", `umask 022 && exec "$0" "$@"`, u.driver}, args...)...)).succeeds()
		for name, want := range modes {
			info, err := os.Stat(u.path(name))
			u.check(err)
			u.equal(name+" "+want.String(), name+" "+info.Mode().Perm().String())
		}
	}
	modes["dist/manifest.yaml.2.minisig"] = 0o640
	withUmask("sign", "--key", "other.key", "dist")
	withUmask("sign", "--key", "other.key", "dist.zip")
	modes["copy"], modes["copy/probe.pexe"] = 0o750, 0o600
	withUmask("sign", "--key", "other.key", "-o", "copy", "dist")
	modes["copy.tgz"] = 0o600
	withUmask("sign", "--key", "other.key", "-o", "copy.tgz", "dist.zip")
	delete(modes, "dist/manifest.yaml.2.minisig")
	modes["dist/riscv64/probe.nexe"] = 0o750
	withUmask("bundle", "--add-arch", "riscv64", "dist")
}

func TestSigningAnArchiveLosesNothing(t *testing.T) {
	u := newUser(t)
	u.write("dist/README", "mine")
	u.tool("tar", "czf", "mine.tgz", "dist").succeeds()
	u.pnacl("sign", "--key", "other.key", "mine.tgz").fails("does not list README")
}
