package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/download"
)

// A Component is a third-party library that the toolchain puts into programs.
type Component struct {
	Name, Version string
	License       string // an SPDX expression
}

const llvmLicense = "Apache-2.0 WITH LLVM-exception"

// SIMDeName is the name of SIMDe's component.
const SIMDeName = "simde"

// simdeMarker is a weak variable that SIMDe's headers define here, since none of their code keeps its name.
const simdeMarker = "__pnacl_uses_simde"

var (
	muslComponent       = Component{"musl", versionOf(download.Musl), "MIT"}
	libcxxComponent     = Component{"libc++", versionOf(download.LLVM), llvmLicense}
	compilerRTComponent = Component{"compiler-rt", versionOf(download.LLVM), llvmLicense}
	simdeComponent      = Component{SIMDeName, versionOf(download.SIMDe), "MIT"}
)

// versionOf reads NAME_VERSION.orig.tar.xz.
func versionOf(source download.Archive) string {
	_, rest, _ := strings.Cut(source.File, "_")
	version, _, _ := strings.Cut(rest, ".orig")
	return version
}

// ArchiveComponents returns the third-party code in an archive, by the name that a link knows it by.
// It reports whether the archive is one of the toolchain's.
func ArchiveComponents(name string) (components []Component, ours bool) {
	switch filepath.Base(name) {
	case "libc.a":
		return []Component{muslComponent}, true
	case "libc++.a":
		return []Component{libcxxComponent}, true
	}
	for _, o := range optionalLibraries {
		if slices.ContainsFunc(append([]string{o.name}, o.archives...), func(short string) bool { return name == "lib"+short+".a" }) {
			if o.source.Name == download.LLVM.Name {
				components = append(components, compilerRTComponent)
			}
			return components, true
		}
	}
	return nil, false
}

// SymbolComponent returns the library whose headers gave an object the named symbol, if there is one.
func SymbolComponent(name string) (Component, bool) {
	if name == simdeMarker {
		return simdeComponent, true
	}
	return libcxxComponent, strings.HasPrefix(name, "_Z") && strings.Contains(name, "St3__")
}
