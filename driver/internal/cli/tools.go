package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
)

// ToolNames gives the command that the driver is when it is started as pnacl-NAME.
var ToolNames = map[string]string{
	"cc": "cc", "clang": "cc", "c++": "c++", "clang++": "c++", "ld": "ld", "ar": "ar",
	"ranlib": "ranlib", "nm": "nm", "strip": "strip", "dis": "dis", "translate": "translate", "clang-scan-deps": "scan-deps",
}

// ToolPrefix starts each of those names.
const ToolPrefix = "pnacl-"

// Variables that "pnacl env" sets for the driver itself.
const (
	PrefixVariable   = "PNACL_PREFIX"   // where ports are installed
	LauncherVariable = "PNACL_LAUNCHER" // the driver that starts pexes by their path
)

// prefixLink lies among the tools, and leads to their prefix.
const prefixLink = "pnacl-prefix"

// PortPrefix returns the folder of installed ports, or "". Tools remember theirs, so that a build finds the same
// ports from any shell.
var PortPrefix = sync.OnceValue(func() string {
	if self, err := exec.LookPath(os.Args[0]); err == nil && strings.HasPrefix(filepath.Base(self), ToolPrefix) {
		if prefix, err := os.Readlink(filepath.Join(filepath.Dir(self), prefixLink)); err == nil {
			return prefix
		}
	}
	return os.Getenv(PrefixVariable)
})

// CacheOfTools returns the cache that holds the folder of tools from which the driver was started, or "".
func CacheOfTools() string {
	dir := filepath.Dir(os.Args[0])
	if _, err := os.Readlink(filepath.Join(dir, prefixLink)); err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(dir))
}

// InstallTools returns a folder in which this driver has each of its names. They find ports under prefix, if any.
func InstallTools(prefix string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	store, err := cache.Open()
	if err != nil {
		return "", err
	}
	// Beside the cache's entries and not one of them: configured builds keep these paths.
	dir := filepath.Join(store.Root(), "tools", cache.Key([]byte(self), []byte(prefix))[:12])
	if err := os.MkdirAll(filepath.Join(dir, "Platform"), ExecutableFile); err != nil {
		return "", err
	}
	links := map[string]string{"pnacl": self, prefixLink: prefix}
	for name := range ToolNames {
		links[ToolPrefix+name] = self
	}
	for name, want := range links {
		link := filepath.Join(dir, name)
		if target, _ := os.Readlink(link); target != want {
			if err := renameio.Symlink(want, link); err != nil {
				return "", err
			}
		}
	}
	return dir, nil
}
