// Package testenv gives tests the tools and sources that scripts/setup installs.
// Whatever is missing fails the test.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/rules-pnacl/pnacl/internal/base/download"
)

// Long marks a test that `go test -short` leaves out.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too long for -short")
	}
}

// Tool returns the path of a program. LLVM's own tools, such as "clang" and "llvm-dis", come from
// the supported release and not from whatever is first in PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	llvm := os.Getenv("PNACL_LLVM")
	if llvm == "" {
		llvm = "/usr/lib/llvm-22"
	}
	for _, candidate := range []string{
		filepath.Join(llvm, "bin", name), filepath.Join(llvm, name),
		filepath.Join(DevDir(t), "bin", name), name, filepath.Join("/usr/sbin", name),
	} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed; run scripts/setup", name)
	return ""
}

// DistDir returns the folder that holds the pinned source archives.
func DistDir(t testing.TB) string {
	t.Helper()
	if dir := os.Getenv("PNACL_DISTDIR"); dir != "" {
		return dir
	}
	return filepath.Join(DevDir(t), "dist")
}

// NodeModules returns the folder that holds the packages of scripts/npm/package.json. Their commands are in its .bin.
func NodeModules(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(DevDir(t), "npm", "node_modules")
	if _, err := os.Stat(dir); err != nil {
		t.Fatalf("the npm packages are not installed; run scripts/setup: %v", err)
	}
	return dir
}

// Source unpacks a pinned archive into a temporary folder, which the test may change. The names
// are those of download.All.
func Source(t testing.TB, name string) string {
	t.Helper()
	archive, err := download.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	path, err := archive.Fetch(t.Context(), DistDir(t))
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), name)
	if err := download.Unpack(t.Context(), path, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Driver returns the path of the pnacl command, built from the checkout once for all tests.
func Driver(t testing.TB) string {
	t.Helper()
	path, err := driver()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Tests change folder, so remember where the process began.
var startDir, errStartDir = os.Getwd()

var root = sync.OnceValues(func() (string, error) {
	if errStartDir != nil {
		return "", errStartDir
	}
	cmd := exec.Command("go", "list", "-m", "-f", "{{.Dir}}")
	cmd.Dir = startDir
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
})

// The go command leaves an up-to-date binary alone, so the tests of all packages share one link.
var driver = sync.OnceValues(func() (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(top, "build", "pnacl")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", path, "./cmd/pnacl")
	cmd.Dir = top
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the driver: %w\n%s", err, out)
	}
	return path, nil
})

// DevDir is where scripts/setup installs what Debian does not have.
func DevDir(t testing.TB) string {
	t.Helper()
	if dir := os.Getenv("PNACL_DEV"); dir != "" {
		return dir
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(cache, "pnacl-dev")
}
