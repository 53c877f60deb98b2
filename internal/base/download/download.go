// Package download obtains the third-party source archives that the toolchain and its tests build,
// and the kernels that tests boot, each pinned by hash.
package download

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Archive is one release of a third-party project.
type Archive struct {
	Name   string
	SHA256 string
	Suite  string   // the Debian release that has it, if that is not defaultSuite
	Debian string   // PACKAGE=VERSION of the source package that holds it
	File   string   // its name in that package
	Arch   string   // Debian's architecture, if this is a whole binary package instead
	NPM    string   // NAME@VERSION, if it comes from npm instead
	Others []Mirror // where it is got when Debian cannot serve it
}

// A Mirror is the project's own download. It may be packed differently from Debian's.
type Mirror struct{ URL, SHA256 string }

const muslSHA256 = "d585fd3b613c66151fc3249e8ed44f77020cb5e6c1e635a616d3f9f82460512a"

// Musl is the C library.
var Musl = Archive{
	Name: "musl", SHA256: muslSHA256, Suite: "forky", Debian: "musl=1.2.6-1", File: "musl_1.2.6.orig.tar.gz",
	Others: []Mirror{{"https://musl.libc.org/releases/musl-1.2.6.tar.gz", muslSHA256}},
}

// LLVM holds libc++ and libc++abi.
var LLVM = Archive{
	Name: "llvm", SHA256: "b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe",
	Suite: "trixie", Debian: "llvm-toolchain-22=1:22.1.8-1~deb13u5", File: "llvm-toolchain-22_22.1.8.orig.tar.xz",
	Others: []Mirror{{
		"https://github.com/llvm/llvm-project/releases/download/llvmorg-22.1.8/llvm-project-22.1.8.src.tar.xz",
		"922f1817a0df7b1489272d18134ee0087a8b068828f87ac63b9861b1a9965888",
	}},
}

// SIMDe implements the intrinsics of x86 and Arm.
var SIMDe = Archive{Name: "simde", Suite: "trixie", Debian: "simde=0.8.2-3", File: "simde_0.8.2.orig.tar.xz",
	SHA256: "f2bae058deef71f59420def3e754e09c0b2b73adede3f23908823fe98a7b2641",
	Others: []Mirror{{
		"https://github.com/simd-everywhere/simde/archive/refs/tags/v0.8.2.tar.gz",
		"ed2a3268658f2f2a9b5367628a85ccd4cf9516460ed8604eed369653d49b25fb",
	}},
}

// All lists every pinned archive. Only tests, ports and benchmarks use those after the first five.
var All = append([]Archive{
	Musl,
	LLVM,
	SIMDe,
	WASIShim,
	JSYAML,
	{Name: "zlib", Debian: "zlib=1:1.2.13.dfsg-1", File: "zlib_1.2.13.dfsg.orig.tar.bz2",
		SHA256: "71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1",
		Others: []Mirror{{
			"https://github.com/madler/zlib/releases/download/v1.2.13/zlib-1.2.13.tar.gz",
			"b3a24de97a8fdbc835b9833169501030b8977031bcb54b3b3ac13740f846ab30",
		}}},
	{Name: "lua", Debian: "lua5.4=5.4.4-3+deb12u1", File: "lua5.4_5.4.4.orig.tar.gz",
		SHA256: "164c7849653b80ae67bec4b7473b884bf5cc8d2dca05653475ec2ed27b9ebf61"},
	{Name: "bzip2", Debian: "bzip2=1.0.8-5", File: "bzip2_1.0.8.orig.tar.gz",
		SHA256: "ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269"},
	{Name: "libsodium", Debian: "libsodium=1.0.18-1+deb12u1", File: "libsodium_1.0.18.orig.tar.gz",
		SHA256: "d59323c6b712a1519a5daf710b68f5e7fde57040845ffec53850911f10a5d4f4"},
	{Name: "libgcrypt", Suite: "trixie", Debian: "libgcrypt20=1.11.0-7+deb13u1", File: "libgcrypt20_1.11.0.orig.tar.bz2",
		SHA256: "09120c9867ce7f2081d6aaa1775386b98c2f2f246135761aae47d81f58685b9c"},
	{Name: "bearssl", Debian: "bearssl=0.6+dfsg.1-3", File: "bearssl_0.6+dfsg.1.orig.tar.xz",
		SHA256: "102a625bd8f6155260867a50c508df8d8c3f796985dd744df1a68e5cd1a79004"},
	{Name: "cmph", Debian: "cmph=2.0.2-2", File: "cmph_2.0.2.orig.tar.gz",
		SHA256: "d0833273555bfcffbdc9cf37388b23c9bf144cbcfefdc68fa35e29b8fbcc9e72"},
	{Name: "nettle", Debian: "nettle=3.8.1-2", File: "nettle_3.8.1.orig.tar.gz",
		SHA256: "364f3e2b77cd7dcde83fd7c45219c834e54b0c75e428b6f894a23d12dd41cbfe"},
	{Name: "tomsfastmath", Debian: "tomsfastmath=0.13.1-1", File: "tomsfastmath_0.13.1.orig.tar.xz",
		SHA256: "47c97a1ada3ccc9fcbd2a8a922d5859a84b4ba53778c84c1d509c1a955ac1738"},
	{Name: "sqlite", Debian: "sqlite3=3.40.1-2+deb12u2", File: "sqlite3_3.40.1.orig.tar.xz",
		SHA256: "aaa776260ab4dc976db34aa7891819484c8676b5b2783123ebc6301e2ca5d655"},
	{Name: "fmt", Debian: "fmtlib=9.1.0+ds1-2", File: "fmtlib_9.1.0+ds1.orig.tar.gz",
		SHA256: "84ce1c2d0be3a9863935137969dcec6970125caac032f82474640bfc81463583"},
}, slices.Concat(ports, kernels)...)

// Lookup finds an archive by its name.
func Lookup(name string) (Archive, error) {
	var names []string
	for _, a := range All {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return Archive{}, fmt.Errorf("no source archive is called %q; there are %v", name, names)
}

// Fetch returns the path of the archive, checked against its hash. It looks in $PNACL_DISTDIR and
// in dir, and otherwise downloads it into dir: from $PNACL_DEBIAN_MIRROR, through apt, or from the project's own site;
// or through npm.
func (a Archive) Fetch(ctx context.Context, dir string) (string, error) {
	for _, folder := range []string{os.Getenv("PNACL_DISTDIR"), dir} {
		if folder == "" {
			continue
		}
		if path, err := a.find(folder); errors.Is(err, errNotPinned) {
			return "", fmt.Errorf("%w\n  remove the file, and it is downloaded again", err)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return path, err
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(dir, ".download-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	downloaded, err := a.download(ctx, scratch)
	if err != nil {
		advice := fmt.Sprintf("put %s (SHA-256 %s) in a folder, and set PNACL_DISTDIR to it", a.File, a.SHA256)
		if a.Arch == "" && a.NPM == "" {
			advice += "\n  or, without apt, set PNACL_DEBIAN_MIRROR to the URL of a mirror of Debian"
		}
		return "", fmt.Errorf("cannot download %s: %w\n  %s", a.Title(), err, advice)
	}
	path := filepath.Join(dir, filepath.Base(downloaded))
	return path, os.Rename(downloaded, path)
}

// Title names the archive in a message.
func (a Archive) Title() string {
	if a.Arch != "" {
		return "Debian's package " + a.Debian + " for " + a.Arch
	}
	if a.NPM != "" {
		return "the npm package " + a.NPM
	}
	return "the source of " + a.Name
}

// poolPath is where a mirror of Debian has a source archive.
func (a Archive) poolPath() string {
	name, _, _ := strings.Cut(a.Debian, "=")
	initial := name[:1]
	if strings.HasPrefix(name, "lib") {
		initial = name[:4]
	}
	return "/pool/main/" + initial + "/" + name + "/" + a.File
}

var errNotPinned = errors.New("is not the pinned source")

// find looks in dir for the archive under each of its names.
func (a Archive) find(dir string) (string, error) {
	for _, m := range append([]Mirror{{a.File, a.SHA256}}, a.Others...) {
		path := filepath.Join(dir, filepath.Base(m.URL))
		sum, err := hashFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return "", err
		case sum != m.SHA256:
			return "", fmt.Errorf("%s %w of %s: its SHA-256 is %s, not %s", path, errNotPinned, a.Name, sum, m.SHA256)
		default:
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", filepath.Join(dir, a.File), fs.ErrNotExist)
}

// routes lists the ways to get the archive into a folder.
func (a Archive) routes(ctx context.Context) (routes []func(dir string) error) {
	if a.NPM != "" {
		return append(routes, func(dir string) error { return a.npmPack(ctx, dir) })
	}
	if mirror := strings.TrimSuffix(os.Getenv("PNACL_DEBIAN_MIRROR"), "/"); mirror != "" && a.Arch == "" {
		routes = append(routes, func(dir string) error { return get(ctx, mirror+a.poolPath(), filepath.Join(dir, a.File)) })
	}
	routes = append(routes, func(dir string) error { return a.aptGet(ctx, dir) })
	for _, m := range a.Others {
		routes = append(routes, func(dir string) error { return get(ctx, m.URL, filepath.Join(dir, filepath.Base(m.URL))) })
	}
	return routes
}

// download tries each route in turn, and returns the path of the first good archive.
func (a Archive) download(ctx context.Context, dir string) (string, error) {
	var failures []error
	for _, route := range a.routes(ctx) {
		// Each has its own folder, so that what one leaves behind does not hide the next one's file.
		folder, err := os.MkdirTemp(dir, "")
		if err == nil {
			err = route(folder)
		}
		if err == nil {
			var path string
			if path, err = a.find(folder); err == nil {
				return path, nil
			}
		}
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}

func get(ctx context.Context, url, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return writeFile(path, response.Body, 0o644)
}

func writeFile(path string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
