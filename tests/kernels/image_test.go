//go:build large

package kernels

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/download"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// outsideTools are the programs that a guest may have run outside.
var outsideTools = []string{"pnacl", "clang", "go", "llvm-as"}

// shell runs a script in the checkout.
func shell(t *testing.T, script string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = testenv.Root(t)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// unpack returns a folder with the kernel, and below "root" the files that a guest takes from Debian.
func (k kernel) unpack(t *testing.T) string {
	var packages, hashes []string
	for _, name := range []string{"linux-" + k.name, "busybox-" + k.debianArch} {
		archive, err := download.Lookup(name)
		must(t, err)
		path, err := archive.Fetch(t.Context(), testenv.DistDir(t))
		must(t, err)
		packages, hashes = append(packages, path), append(hashes, archive.SHA256)
	}
	// Some kernels have virtio_mmio or virtio_console built in.
	const script = `cd "$1"; mkdir -p root/modules
		dpkg-deb --fsys-tarfile "$2" | tar -x --wildcards --transform 's|.*/||' './boot/vmlinu*' '*/virtio_[cm][om]*.ko*'
		mv vmlinu* kernel
		mv virtio_* root/modules
		dpkg-deb --fsys-tarfile "$3" | tar -xC root ./usr/bin/busybox`
	return testenv.Kept(t, "linux-"+k.name, append(hashes, script), func(dir string) { shell(t, script, dir, packages[0], packages[1]) })
}

// initramfs packs all that the guest has. The checkout's files, and the folder work, lie where they do here.
func (k kernel) initramfs(t *testing.T, debian, work string) string {
	target, err := isa.Lookup(k.arch)
	must(t, err)
	root, checkout := t.TempDir(), testenv.Root(t)
	programs := filepath.Join(checkout, "build", "kernels", k.name) // Go leaves those alone that are up to date
	build := `CGO_ENABLED=0 GOARCH=` + target.GOARCH + ` go "$@"`
	shell(t, build, "build", "-ldflags=-s", "-o", programs+"/usr/libexec/", "./cmd/pnacl", "./tests/kernels/guest")
	for _, s := range suites {
		shell(t, build, "test", "-c", "-vet=off", "-ldflags=-s", "-o", programs+"/tests/"+s.name, "./"+s.dir)
		shell(t, `mkdir -p "$1" && cp -r "$2/testdata" "$1"`, filepath.Join(root, checkout, s.dir), s.dir)
	}
	shell(t, `cp -r "$2"/root/. "$3"/. tests/kernels/testdata/init "$1"
		tar -cC / usr/share/zoneinfo usr/lib/locale/C.utf8 | tar -xC "$1"`, root, debian, programs)

	links := map[string]string{"work": work, "usr/bin/script": "/usr/libexec/guest", checkout + "/build/pnacl": "/usr/libexec/guest"}
	for _, tool := range outsideTools {
		links["usr/bin/"+tool] = "/usr/libexec/guest"
	}
	for name, to := range links {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.Symlink(to, filepath.Join(root, name)))
	}
	path := filepath.Join(t.TempDir(), "initramfs")
	shell(t, `cd "$1" && find . | "$2" -o -H newc -R 1001:1001 >"$3"`, root, testenv.Tool(t, "cpio"), path)
	return path
}
