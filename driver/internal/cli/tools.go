package cli

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
)

// ToolNames gives the command that the driver is when it is started as pnacl-NAME.
var ToolNames = map[string]string{
	"cc": "cc", "clang": "cc", "c++": "c++", "clang++": "c++", "ld": "ld", "ar": "ar",
	"ranlib": "ranlib", "nm": "nm", "strip": "strip", "dis": "dis", "translate": "translate",
}

// ToolPrefix starts each of those names.
const ToolPrefix = "pnacl-"

// InstallTools returns a folder in which this driver has each of its names.
func InstallTools() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	store, err := cache.Open()
	if err != nil {
		return "", err
	}
	// Beside the cache's entries and not one of them: configured builds keep these paths.
	dir := filepath.Join(store.Root(), "tools", cache.Key([]byte(self))[:12])
	if err := os.MkdirAll(filepath.Join(dir, "Platform"), ExecutableFile); err != nil {
		return "", err
	}
	names := []string{"pnacl"}
	for name := range ToolNames {
		names = append(names, ToolPrefix+name)
	}
	for _, name := range names {
		link := filepath.Join(dir, name)
		if target, _ := os.Readlink(link); target != self {
			if err := renameio.Symlink(self, link); err != nil {
				return "", err
			}
		}
	}
	return dir, nil
}
