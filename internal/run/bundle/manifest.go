// Package bundle makes, signs, reads and checks bundles: a manifest, and the
// pexes, nexes, modules and other files whose sizes and hashes it lists.
// docs/manifest.md specifies the format.
package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// Format is the version of pnacl.yaml, and of a manifest.yaml that lists only programs.
const Format = 1

// secondFormat is the version of a manifest that lists a library, a launcher or files for browsers. All others keep Format, so that older readers take them.
const secondFormat = 2

// The names that every bundle uses.
const (
	ManifestName  = "manifest.yaml"
	SignatureName = ManifestName + ".minisig"
	SumsName      = "SHA256SUMS"
	DataFolder    = "data"
	noticeFolder  = "licenses"
)

// Limits on a bundle. Each is checked before the bytes that it concerns are read.
const (
	MaxManifestSize  = 8 << 20
	MaxFileSize      = 1 << 30
	maxSignatureSize = 16 << 10
	maxSignatures    = 8
	maxTotalSize     = 4 << 30
	maxFiles         = 20_000
)

// Manifest is manifest.yaml. A field without omitempty is required, and "check" names a rule in valueRules.
type Manifest struct {
	Format       int       `yaml:"format"`
	Name         string    `yaml:"name" check:"name"`
	Version      string    `yaml:"version,omitempty" check:"line"`
	ABI          int       `yaml:"abi"`
	Toolchain    Toolchain `yaml:"toolchain"`
	Optimization int       `yaml:"optimization" check:"level"`
	SplitDebug   bool      `yaml:"split_debug,omitempty"`
	Programs     []Program `yaml:"programs,omitempty"`
	Libraries    []Library `yaml:"libraries,omitempty"`
	Data         []File    `yaml:"data,omitempty"`
	Notices      []File    `yaml:"notices,omitempty"`
	Web          []File    `yaml:"web,omitempty"` // the loader and the page
}

// Toolchain names the releases that translated a nexe.
type Toolchain struct {
	PNaCl string `yaml:"pnacl" json:"pnacl" check:"line"`
	LLVM  string `yaml:"llvm" json:"llvm" check:"line"`
}

func (t Toolchain) String() string { return fmt.Sprintf("pnacl %s with LLVM %s", t.PNaCl, t.LLVM) }

// Program is one pexe and its translations.
type Program struct {
	Name      string `yaml:"name" check:"name"`
	Pexe      File   `yaml:"pexe"`
	PexeFacts `yaml:",inline"`
	NMF       File   `yaml:"nmf"`
	Launcher  *File  `yaml:"launcher,omitempty"`
	Nexes     []Nexe `yaml:"nexes"`
}

// Nexe is a program or a library translated for one target. Readers pass over a target that they do not know.
type Nexe struct {
	Arch      string `yaml:"arch" check:"name"`
	Variant   string `yaml:"variant,omitempty" check:"name"`
	File      `yaml:",inline"`
	NexeFacts `yaml:",inline"`
	Debug     *File      `yaml:"debug,omitempty"`
	Toolchain *Toolchain `yaml:"toolchain,omitempty"` // if added later, by another than the bundle's
}

// Label is the name of the nexe's target.
func (n *Nexe) Label() string {
	if n.Variant != "" {
		return n.Variant
	}
	return n.Arch
}

// File is a file of the bundle.
type File struct {
	Path   string `yaml:"path" check:"path"`
	Size   int64  `yaml:"size" check:"size"`
	SHA256 string `yaml:"sha256" check:"sha256"`
}

// Describe returns the entry for a file that holds data.
func Describe(path string, data []byte) File {
	sum := sha256.Sum256(data)
	return File{Path: path, Size: int64(len(data)), SHA256: hex.EncodeToString(sum[:])}
}

// ParseManifest reads a manifest. Its messages call the file name.
func ParseManifest(name string, text []byte) (*Manifest, error) {
	var m Manifest
	if err := decodeStrictly(name, text, secondFormat, &m); err != nil {
		return nil, err
	}
	if err := m.check(); err != nil {
		return nil, diag.Errorf(diag.Pos{File: name}, "%v", err)
	}
	return &m, nil
}

func (m *Manifest) marshal() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(m); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// Files lists every file that the manifest gives a hash for, by path.
// Identical programs share a debug file, which is listed once.
func (m *Manifest) Files() []File {
	files := slices.Concat(m.Data, m.Notices, m.Web)
	for _, p := range m.entries() {
		if files = append(files, p.Pexe); !p.IsLibrary {
			files = append(files, p.NMF)
		}
		if p.Launcher != nil {
			files = append(files, *p.Launcher)
		}
		for _, n := range p.Nexes {
			files = append(files, n.File)
			if n.Debug != nil {
				files = append(files, *n.Debug)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(files)
}

// check applies the rules that concern more than one value.
func (m *Manifest) check() error {
	if len(m.entries()) == 0 {
		return fmt.Errorf("it lists no program and no library")
	}
	if len(m.Libraries) > 0 && m.Format < secondFormat {
		return fmt.Errorf("it lists libraries, which need format %d", secondFormat)
	}
	if len(m.Web) > 0 && m.Format < secondFormat {
		return fmt.Errorf("it lists files for browsers, which need format %d", secondFormat)
	}
	seen := map[[2]string]bool{}
	for _, p := range m.entries() {
		if seen[[2]string{p.Name}] {
			return fmt.Errorf("two programs are named %s", p.Name)
		}
		seen[[2]string{p.Name}] = true
		if p.Launcher != nil && m.Format < secondFormat {
			return fmt.Errorf("it lists a launcher, which needs format %d", secondFormat)
		}
		for _, n := range p.Nexes {
			if seen[[2]string{p.Name, n.Label()}] {
				return fmt.Errorf("%s has two %ss for %s", p.Name, p.Kind(), n.Label())
			}
			seen[[2]string{p.Name, n.Label()}] = true
		}
	}
	for _, f := range m.Data {
		if !strings.HasPrefix(f.Path, DataFolder+"/") {
			return fmt.Errorf("the data file %s is not in the folder %s", f.Path, DataFolder)
		}
	}
	for _, f := range m.Notices {
		if !strings.HasPrefix(f.Path, noticeFolder+"/") {
			return fmt.Errorf("the notice %s is not in the folder %s", f.Path, noticeFolder)
		}
	}
	return checkLayout(m.Files())
}

// checkLayout refuses files that cannot lie in one folder, or that pass the limits.
func checkLayout(files []File) error {
	if len(files) > maxFiles {
		return fmt.Errorf("%d files are more than the limit of %d", len(files), maxFiles)
	}
	taken := ownNames()
	var total int64
	for _, f := range files {
		if taken[f.Path] {
			return fmt.Errorf("two files have the path %s", f.Path)
		}
		taken[f.Path] = true
		total += f.Size
	}
	if total > maxTotalSize {
		return fmt.Errorf("the files take %d bytes, more than the limit of %d GiB", total, maxTotalSize>>30)
	}
	for _, f := range files {
		for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
			if taken[dir] {
				return fmt.Errorf("%s is both a file and the folder of %s", dir, f.Path)
			}
		}
	}
	return nil
}

// sums is SHA256SUMS, which follows from the manifest and its text.
func (m *Manifest) sums(text []byte) []byte {
	var sums []byte
	for _, f := range append(m.Files(), Describe(ManifestName, text)) {
		sums = fmt.Appendf(sums, "%s  %s\n", f.SHA256, f.Path)
	}
	return sums
}
