package download

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// WASIShim gives a module WASI in a browser.
var WASIShim = Archive{Name: "browser_wasi_shim", NPM: "@bjorn3/browser_wasi_shim@0.4.2", File: "bjorn3-browser_wasi_shim-0.4.2.tgz",
	SHA256: "9c0281520d0e99f027ec7c1c79b4036c0f8168ed9bf98aba19db4737a1333782"}

// JSYAML reads a manifest in a browser.
var JSYAML = Archive{Name: "js-yaml", NPM: "js-yaml@5.6.2", File: "js-yaml-5.6.2.tgz",
	SHA256: "068063ea689ace4d35a6dfdbacfa6750594e71a854e8235656adc022c37a6e2d"}

// NPMName is the name by which JavaScript imports the package.
func (a Archive) NPMName() string { return a.NPM[:strings.LastIndexByte(a.NPM, '@')] }

// npmPack downloads the archive into dir, from the registry that the user's npm is set to.
func (a Archive) npmPack(ctx context.Context, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	out, err := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", dir, a.NPM).CombinedOutput()
	if err != nil {
		return fmt.Errorf("npm pack %s: %w %s", a.NPM, err, bytes.TrimSpace(out))
	}
	return nil
}
