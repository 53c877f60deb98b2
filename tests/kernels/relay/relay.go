// Package relay carries a command from a guest to the machine outside, and its results back.
// Both have the checkout and a work folder at the same paths, so only files in the work folder need to travel.
package relay

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A Request is a command, with the files that it may read.
type Request struct {
	Args, Env []string
	Dir       string
	Stdin     []byte
	Files     Files
}

// A Reply has the files that the command made or changed.
type Reply struct {
	Stdout, Stderr []byte
	Status         int
	Files          Files
}

// Files holds regular files and folders by their absolute paths.
type Files map[string]File

// A File is a folder if its mode says so.
type File struct {
	Mode fs.FileMode
	Data []byte
}

// Tests leave huge sparse files about, which no compiler reads.
const largestFile = 64 << 20

// Read adds what lies at path and below.
func (files Files) Read(path string) error {
	return filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.IsDir() {
			files[path] = File{Mode: info.Mode()}
		} else if info.Mode().IsRegular() && info.Size() <= largestFile {
			data, err := os.ReadFile(path)
			files[path] = File{info.Mode(), data}
			return err
		}
		return nil
	})
}

// Write puts each file in its place.
func (files Files) Write() error {
	for path, file := range files {
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil && file.Mode.IsDir() {
			err = os.MkdirAll(path, 0o777)
		} else if err == nil {
			err = os.WriteFile(path, file.Data, file.Mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
