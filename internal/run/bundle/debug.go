package bundle

// A bundle's debug information may be kept apart, in a folder that is not shipped. For each nexe that folder has the debug
// file, and the pexe with its debug information, since only that translates to the same nexe again. Both are named by the
// nexe's build id, so one folder can serve many releases.

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// debugFolder is where a bundle that ships its debug files has them.
const debugFolder = "debug"

const buildIDFolder, originalFolder = ".build-id", "pexes"

// debugPath is where gdb looks in a debug-file-directory.
func debugPath(buildID string) string {
	return buildIDFolder + "/" + buildID[:2] + "/" + buildID[2:] + ".debug"
}

func originalPath(buildID string) string { return originalFolder + "/" + buildID + ".pexe" }

func (m *Manifest) keepsDebugApart() bool {
	return m.SplitDebug && !slices.ContainsFunc(m.MachineCode(), func(n Nexe) bool { return n.Debug != nil })
}

func withoutDebug(pexe []byte) ([]byte, error) {
	module, err := bitcode.Read(pexe)
	if err != nil {
		return nil, err
	}
	module.StripDebug()
	return bitcode.Write(module)
}

// storeDebug adds one nexe's files to the folder dir.
func storeDebug(dir, buildID string, debug, pexe []byte) error {
	for name, data := range map[string][]byte{debugPath(buildID): debug, originalPath(buildID): pexe} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(filepath.Dir(path))); err != nil {
			return err
		}
	}
	return nil
}

// originalPexe finds in dir what e's nexes were translated from. The bundle has it without debug information, as shipped.
func originalPexe(dir string, e Entry, shipped []byte, flag string) ([]byte, error) {
	if dir == "" {
		return nil, diag.Errorf(diag.Pos{}, "%s was translated with debug information, which the bundle does not hold", e.Name).
			Note("give %s, with the folder that it was written to", flag)
	}
	for _, n := range e.Nexes {
		if _, err := hex.DecodeString(n.BuildID); err != nil { // it must not lead out of dir
			continue
		}
		path := filepath.Join(dir, originalPath(n.BuildID))
		original, err := os.ReadFile(path)
		if os.IsNotExist(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		if stripped, err := withoutDebug(original); err != nil || !bytes.Equal(stripped, shipped) {
			return nil, fmt.Errorf("without its debug information, %s is not the bundle's %s", path, e.Pexe.Path)
		}
		return original, nil
	}
	return nil, fmt.Errorf("%s has no debug information of this build of %s", dir, e.Name)
}

// checkDebugDir refuses a place from which the files would be shipped after all, or would be lost with an older bundle.
func checkDebugDir(dir, out string, data fileList) error {
	if dir == "" {
		return nil
	}
	if isWithin(dir, out) {
		return fmt.Errorf("the debug information is not to be shipped, so %s must lie outside the bundle %s", dir, out)
	}
	for _, from := range data {
		if isWithin(from, filepath.Join(dir, buildIDFolder)) || isWithin(from, filepath.Join(dir, originalFolder)) {
			return fmt.Errorf("the data would include the debug information in %s; keep that in another folder", dir)
		}
	}
	return nil
}

// isWithin reports whether path is dir or lies in it. Neither need exist.
func isWithin(path, dir string) bool {
	return strings.HasPrefix(resolved(path)+"/", strings.TrimSuffix(resolved(dir), "/")+"/")
}

// resolved follows the links in as much of path as exists.
func resolved(path string) string {
	real, err := realPath(path)
	if err == nil || filepath.Dir(path) == path {
		return real
	}
	return filepath.Join(resolved(filepath.Dir(filepath.Clean(path))), filepath.Base(path))
}
