package release

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func TestVerifyPexe(t *testing.T) {
	u := newUser(t).withoutLLVM()
	u.pnacl("verify", "probe.pexe").prints("probe.pexe: ok: a pexe of ABI 2\n")
	u.write("cut.pexe", u.read("probe.pexe")[:200])
	u.pnacl("verify", "cut.pexe").fails("cut.pexe: ")
	u.pnacl("verify", "dist/arm/probe.nexe").fails("native code")
	u.pnacl("verify", "--json", "cut.pexe").says(`"ok": false`)
}

func TestVerifyNoticesAnyChangedByte(t *testing.T) {
	u := newUser(t).withoutLLVM()
	u.pnacl("verify", "--trust", "release.pub", "dist").succeeds().says("signed by the trusted key")
	u.pnacl("verify", "dist/manifest.yaml").succeeds().says("signature NOT checked")
	for _, name := range u.files("dist") {
		u.flip("dist/" + name)
		u.pnacl("verify", "--trust", "release.pub", "dist").fails(strings.TrimSuffix(name, ".minisig"))
		u.flip("dist/" + name)
	}
	u.write("dist/extra", "")
	u.pnacl("verify", "dist").fails("does not list extra")
	u.check(os.Remove(u.path("dist/extra")))
	u.replace("dist/manifest.yaml", "1.10", "1.11")
	u.pnacl("verify", "dist").fails("SHA256SUMS: it does not agree with manifest.yaml")
}

func TestVerifyJSON(t *testing.T) {
	u := newUser(t)
	u.flip("dist/arm/probe.nexe")
	r := u.pnacl("verify", "--json", "--trust", "release.pub", "dist")
	var verdict bundle.Verdict
	u.decode(r.stdout, &verdict)
	var failed []string
	for _, c := range verdict.Checks {
		if c.Error != "" {
			failed = append(failed, c.Kind+" "+c.Path)
		}
	}
	u.equal([]any{1, "", false, true, []string{"hash arm/probe.nexe"}}, []any{r.status, r.stderr, verdict.OK, verdict.Signature.Trusted, failed})
}

func TestResavedManifest(t *testing.T) {
	u := newUser(t)
	u.write("dist/manifest.yaml", "\ufeff# saved on Windows\r\n"+strings.ReplaceAll(u.read("dist/manifest.yaml"), "\n", "\r\n"))
	u.pnacl("verify", "dist").succeeds()
	u.pnacl("run", "dist").prints("hello\n")
	u.pnacl("run", "--trust", "release.pub", "dist").fails("also one of line endings")
}

// forge puts content in the place of a file of "dist", as one who holds the release key could.
func (u *user) forge(path, content string) {
	old, forged := bundle.Describe(path, []byte(u.read("dist/"+path))), bundle.Describe(path, []byte(content))
	manifest := u.read("dist/manifest.yaml")
	before, after, _ := strings.Cut(manifest, path)
	after = strings.Replace(after, strconv.FormatInt(old.Size, 10), strconv.FormatInt(forged.Size, 10), 1)
	u.write("dist/manifest.yaml", before+path+strings.Replace(after, old.SHA256, forged.SHA256, 1))
	u.write("dist/"+path, content)
	u.pnacl("sign", "--key", "release.key", "dist").prints("")
}

func TestVerifyLooksInsideFiles(t *testing.T) {
	u := newUser(t)
	u.pnacl("verify", "--retranslate", "dist").succeeds().says("each nexe is what its pexe translates to")

	u.forge("x86-64/probe.nexe", strings.Replace(u.read("dist/x86-64/probe.nexe"), "hello", "jello", 1))
	u.pnacl("verify", "dist").succeeds()
	u.pnacl("verify", "--retranslate", "dist").fails("x86-64/probe.nexe: it is not what its pexe translates to")
	u.pnacl("run", "--arch", "x86-64", "--trust", "release.pub", "dist").prints("jello\n")
	u.pnacl("run", "--arch", "x86-64", "dist").prints("jello\n")

	u.forge("x86-64/probe.nexe", u.read("dist/x86-64-v3/probe.nexe"))
	u.pnacl("verify", "dist").fails("the manifest gives build_id as")
	u.forge("x86-64/probe.nexe", u.read("dist/arm/probe.nexe"))
	u.pnacl("verify", "dist").fails("it is a nexe for arm, not for x86-64")
	u.pnacl("run", "--arch", "x86-64", "--trust", "release.pub", "dist").fails("it is a nexe for arm, not for x86-64")

	u.forge("probe.nmf", strings.Replace(u.read("dist/probe.nmf"), "arm/", "x86-64/", 1))
	u.pnacl("cc", "-c", "-nostdinc", "probe.c").succeeds()
	u.forge("probe.pexe", u.read("probe.o"))
	u.pnacl("verify", "dist").fails("dist/probe.nmf: it does not name", "dist/probe.pexe: ")
	u.pnacl("run", "--arch", "x86-32", "dist").fails("dist/probe.pexe: ")
}

func TestMinisignAgrees(t *testing.T) {
	u := newUser(t)
	u.tool("minisign", "-V", "-H", "-p", "release.pub", "-m", "dist/manifest.yaml").succeeds().says("pnacl bundle probe 1.10")
	for _, flags := range []string{"-S", "-Sl"} { // the second signs in minisign's older way
		u.tool("minisign", flags, "-s", "other.key", "-m", "dist/manifest.yaml").succeeds()
		u.pnacl("verify", "--trust", "release.pub", "--trust", "other.pub", "dist").succeeds()
		u.pnacl("verify", "--trust", "release.pub", "dist").fails("but you trust")
	}
	u.pnacl("verify", "--trust", strings.Split(u.read("other.pub"), "\n")[1], "dist").succeeds()
	for _, name := range []string{"release.key", "release.pub"} {
		u.write(name, "\ufeff"+strings.ReplaceAll(u.read(name), "\n", "\r\n"))
	}
	u.pnacl("sign", "--key", "release.key", "dist").prints("")
	u.pnacl("verify", "--trust", "release.pub", "dist").succeeds()
	u.pnacl("sign", "--key", "release.pub", "dist").fails("no minisign secret key")
	u.pnacl("verify", "--trust", "release.key", "dist").fails("no minisign public key")
	u.flip("dist/probe.pexe")
	u.pnacl("sign", "--key", "release.key", "dist").fails("probe.pexe: its SHA-256")
}

func TestKeyWithPassword(t *testing.T) {
	testenv.Long(t) // each use of the key takes a gigabyte, on purpose
	u := newUser(t)
	u.stdin = "sesame\nsesame\n"
	u.tool("minisign", "-G", "-s", "locked.key", "-p", "locked.pub").succeeds()
	u.pnacl("sign", "--replace", "--key", "locked.key", "dist").prints("")
	u.tool("minisign", "-V", "-p", "locked.pub", "-m", "dist/manifest.yaml").succeeds()
	u.stdin = ""
	u.pnacl("sign", "--key", "locked.key", "dist").fails("needs its password")
}

func TestHardening(t *testing.T) {
	u := newUser(t)
	u.write("secret.c", `
unsigned mark_secret(unsigned, int) __asm__("pnacl.secret.i32");
volatile unsigned in, out;
void _start(void) { out = mark_secret(in, 1) * 3; __builtin_trap(); }
void __pnacl_thread_main(void *argument) {}`)
	for _, mode := range []string{"warn", "linearize"} {
		u.pnacl("cc", "-O1", "-nostdlib", "-fsecret="+mode, "secret.c", "-o", mode+".pexe").succeeds()
	}
	hardened := func(pexes ...string) result {
		return u.pnacl(append([]string{"bundle", "--hardening", "linearize", "--arch", "host", "-o", "out"}, pexes...)...)
	}
	hardened("linearize.pexe", "warn.pexe").fails("warn.pexe was linked with -fsecret=warn")
	hardened("probe.pexe").fails("no program has a secret")
	hardened("linearize.pexe", "probe.pexe").prints("")
	u.pnacl("verify", "out").succeeds()
	u.replace("out/manifest.yaml", "hardening: linearize", "hardening: error")
	u.pnacl("verify", "out").fails(`the manifest gives hardening as "error", but the file has "linearize"`)
}
