// Package archive reads and writes static libraries in the format of GNU ar.
//
// What it writes depends on the members alone: dates, owners and modes are
// constants. It also reads thin archives, whose members stay in files of their
// own, and the BSD dialect.
package archive

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

const (
	magic      = "!<arch>\n"
	thinMagic  = "!<thin>\n"
	headerSize = 60
	headerEnd  = "`\n"
)

// An Archive is an ordered list of files. Several may have the same name.
type Archive struct {
	Members []Member
	// Thin says that the archive holds only the paths of its members, relative
	// to the folder that it is in.
	Thin bool
	// Indexed says that the archive has a symbol index, so that the Symbols of
	// its members are complete.
	Indexed bool
}

// A Member is one file of an archive.
type Member struct {
	Name string
	Data []byte
	// Symbols lists the names that the member defines for other objects.
	Symbols []string
	// Offset, if not 0, says that a thin archive's member lies in the ordinary
	// archive Name, with its header at this byte. LoadThin sets InnerName to
	// its name there.
	Offset    uint64
	InnerName string
}

// Is reports whether data starts like an archive.
func Is(data []byte) bool {
	return bytes.HasPrefix(data, []byte(magic)) || bytes.HasPrefix(data, []byte(thinMagic))
}

// ReadFile reads the archive at path, and the members of a thin one.
func ReadFile(path string) (*Archive, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	a, err := Parse(data)
	if err == nil {
		err = a.LoadThin(filepath.Dir(path))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}
