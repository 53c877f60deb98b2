package release

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

const relativeData = "assets/naïve #1.txt"

func TestAnArchiveForEachISA(t *testing.T) {
	u := newUser(t)
	const second = `it's $(odd)`
	u.bundle("two", "--sign", "release.key", second+"=probe.pexe").prints("")
	u = u.withoutLLVM()
	u.pnacl("export", "--per-isa", "out", "two").succeeds().says("not signed by the key")
	u.pnacl("export", "--per-isa", "out", "--sign", "release.key", "two").prints("")
	u.equal([]string{"probe-arm.tar.gz", "probe-x86-64.tar.gz"}, u.files("out"))
	u.pnacl("export", "-o", "two.zip", "two").prints("")
	u.with("TZ=Asia/Tokyo").pnacl("export", "--per-isa", "again", "--sign", "release.key", "two.zip").prints("")
	u.sameFolders("out", "again")
	u.pnacl("verify", "--trust", "release.pub", "out/probe-arm.tar.gz").succeeds()
	u.pnacl("run", "--trust", "release.pub", "--arch", "arm", "out/probe-arm.tar.gz", "cat", relativeData).prints("shipped\n")

	const place = `a b:c=d\é`
	u.write(place+"/mine", "mine\n")
	u.with("LC_ALL=C.UTF-8").tool("sh", "-c", `cd "$0" && tar xf ../out/probe-x86-64.tar.gz`, place).succeeds()
	top := place + "/probe-1.10"
	u.equal(false, slices.Contains(u.files(top), "arm/probe.nexe"))
	u.tool("minisign", "-V", "-p", "release.pub", "-m", top+"/manifest.yaml").succeeds()
	u.tool("sh", "-c", `cd "$0" && sha256sum --strict -c SHA256SUMS`, top).succeeds()
	u.check(os.Symlink(top+"/bin/probe", u.path("link")))
	for program, name := range map[string]string{top + "/bin/probe": "probe", top + "/bin/" + second: second, "link": "probe"} {
		start := func(u *user, args ...string) result { return u.run(u.command("./"+program, args...)) }
		start(u, "args", "a b").prints(name + "\nargs\na b\n")
		start(u, "cat", relativeData).prints("shipped\n")
		start(u, "write", dataFile).gives(1, "")
		start(u, "cat", u.path("probe.c")).gives(1, "")
		start(u.with("PNACL_READONLY_DIRS=."), "cat", place+"/mine").prints("mine\n")
		start(u.with("PNACL_READONLY_DIRS=."), "cat", dataFile).prints("shipped\n")
		start(u.with("PNACL_DIRS="+u.path("out")+"=/out"), "cat", relativeData).prints("shipped\n")
	}

	u.flip("two/arm/probe.nexe")
	u.pnacl("export", "--per-isa", "none", "two").fails("its SHA-256")
	u.pnacl("export", "--per-isa", "dist/inside", "dist").fails("lies in the bundle")
	u.equal(true, u.tool("test", "-e", "none").status != 0)
}

// skopeo picks each platform's image and umoci unpacks it. Then its programs run with that as their root.
func TestContainerImage(t *testing.T) {
	testenv.Long(t)
	u := newUser(t)
	u.pnacl("bundle", "--version", "1.0+7", "--variant", "x86-64-v2,arm-idiv", "--data", "assets", "-o", "all.zip", "probe.pexe", "second=probe.pexe").prints("")
	u = u.withoutLLVM()
	for _, dir := range []string{"image", "image", "again"} {
		u.pnacl("export", "--oci", dir, "all.zip").prints("")
	}
	u.sameFolders("image", "again")
	var index struct {
		Manifests []struct {
			Platform struct{ Architecture, Variant string }
		}
	}
	u.decode(u.tool("skopeo", "inspect", "--raw", "oci:image:1.0_7").succeeds().stdout, &index)
	var platforms []string
	for _, m := range index.Manifests {
		platforms = append(platforms, m.Platform.Architecture+m.Platform.Variant)
	}
	u.equal([]string{"386", "amd64", "armv7", "arm64", "riscv64", "amd64v2"}, platforms)
	u.tool("skopeo", "--insecure-policy", "copy", "--all", "oci:image", "oci:copy:all").succeeds()

	for _, arch := range testenv.Arches(t) {
		target, err := isa.Lookup(arch)
		u.check(err)
		u.tool("skopeo", "--insecure-policy", "--override-arch", target.GOARCH, "copy", "oci:image", "oci:one:"+arch).succeeds()
		u.tool("umoci", "unpack", "--rootless", "--image", "one:"+arch, arch).succeeds()
		var config struct {
			Process struct {
				Args, Env []string
				Cwd       string
			}
		}
		u.decode(u.read(arch+"/config.json"), &config)
		process, root := config.Process, u.path(arch+"/rootfs")
		u.equal([]string{"/bin/probe"}, process.Args)
		u.equal(true, slices.Contains(u.files(arch+"/rootfs"), "licenses/sbom.spdx.json"))
		start := func(program string, args ...string) result {
			cmd := u.command(testenv.Tool(t, "unshare"), slices.Concat([]string{"--map-root-user", "--root", root, "--wd", process.Cwd, program}, args)...)
			if cmd.Env = process.Env; !target.RunsHere() { // qemu cannot run in an empty root
				cmd = u.command(testenv.Tool(t, target.Qemu), append([]string{root + program}, args...)...)
				cmd.Dir, cmd.Env = root+process.Cwd, strings.Split(strings.Replace(strings.Join(process.Env, "\n"), "=/data", "="+root+"/data=/data", 1), "\n")
			}
			return u.run(cmd)
		}
		start(process.Args[0], "cat", relativeData).prints("shipped\n")
		start("/bin/second", "cat", dataFile).prints("shipped\n")
		start("/bin/second", "write", dataFile).gives(1, "")
	}

	u.pnacl("export", "--oci", "assets", "all.zip").fails("will not replace the folder assets")
	u.pnacl("export", "--oci", "one", "all.zip").fails("will not replace the folder one")
	u.flip("dist" + dataFile)
	u.pnacl("export", "--oci", "image", "dist").fails("its SHA-256")
	u.sameFolders("image", "again")
}

func TestExportRefusesWhatAClientWould(t *testing.T) {
	u := newUser(t).withoutLLVM()
	refuses := func(message string, flags ...string) {
		t.Helper()
		for _, form := range []string{"--oci", "--per-isa", "-o"} {
			u.pnacl(slices.Concat([]string{"export", form, "out", "dist"}, flags)...).fails(message)
		}
		u.tool("test", "!", "-e", "out").succeeds()
	}
	u.pnacl("export", "--trust", "release.pub", "-o", "probe-arm.tar.gz", "dist").prints("")
	u.pnacl("export", "--per-isa", ".", "probe-arm.tar.gz").fails("would replace the bundle probe-arm.tar.gz")
	u.pnacl("run", "--trust", "release.pub", "--arch", "x86-64", "probe-arm.tar.gz").prints("hello\n")
	refuses("but you trust", "--trust", "other.pub")

	const nexe = "x86-64/probe.nexe"
	u.rehash("dist", nexe, strings.Replace(u.read("dist/"+nexe), "hello", "jello", 1))
	refuses("does not match its signature", "--trust", "release.pub")
	u.pnacl("export", "--per-isa", "out", "--sign", "release.key", "dist").fails("does not match its signature")
	content, _ := u.altered("dist/"+nexe, systemCalls["x86-64"].code)
	u.rehash("dist", nexe, content)
	refuses(nexe + ": its code is not valid")
	u.replace("dist/manifest.yaml", "licenses/musl.txt", "etc/passwd")
	refuses("the notice etc/passwd is not in the folder licenses")
}

func TestExportOfVersion1(t *testing.T) {
	u := newUser(t).withoutLLVM()
	u.pnacl("export", "--per-isa", ".", "--zip", "--oci", "image", filepath.Join(testenv.Root(t), "tests/release/testdata/v1")).succeeds()
	u.tool("unzip", "-q", "-d", "unpacked", "frozen-x86-64.zip").succeeds()
	u.tool("sh", "-c", "unpacked/*/bin/frozen").prints(frozenOutput + "version 1\n")
}
