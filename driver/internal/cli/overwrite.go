package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/archive"
)

// RefuseOverwrite fails if writing output would destroy one of the inputs.
func RefuseOverwrite(output string, inputs ...string) error {
	target, err := os.Stat(output)
	if err != nil || !target.Mode().IsRegular() || output == StandardStream {
		return nil
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
			return fmt.Errorf("the output %s would replace the input %s; give the output another name", output, input)
		}
	}
	return nil
}

// RefuseClashes fails if one of the outputs would replace an input, or another output. It passes over empty names.
func RefuseClashes(outputs, inputs []string) error {
	places := map[string]bool{}
	for _, output := range outputs {
		if output == "" || IsStream(output) {
			continue
		}
		if err := RefuseOverwrite(output, inputs...); err != nil {
			return err
		}
		place := filepath.Join(RealDir(output), filepath.Base(output))
		if places[place] {
			return fmt.Errorf("two outputs would both be written to %s; give one another name", output)
		}
		places[place] = true
	}
	return nil
}

// RefuseOverwritingMembers is RefuseOverwrite for the file at path, which holds data, and for the files
// that it names if it is a thin archive.
func RefuseOverwritingMembers(path string, data []byte, outputs ...string) error {
	inputs := []string{path}
	if strings.HasPrefix(string(data[:min(len(data), 8)]), "!<thin>") {
		if thin, err := archive.Parse(data); err == nil { // whoever reads it reports the damage
			for _, m := range thin.Members {
				if !filepath.IsAbs(m.Name) {
					m.Name = filepath.Dir(path) + "/" + m.Name
				}
				inputs = append(inputs, m.Name)
			}
		}
	}
	for _, output := range outputs {
		if err := RefuseOverwrite(output, inputs...); err != nil {
			return err
		}
	}
	return nil
}

// ResponseFiles lists the files that args name as @FILE.
func ResponseFiles(args []string) (paths []string) {
	for _, arg := range args {
		if path, isFile := strings.CutPrefix(arg, "@"); isFile {
			paths = append(paths, path)
		}
	}
	return paths
}

// RealDir is the folder that holds path, free of links, so that ".." means what it seems to.
func RealDir(path string) string {
	dir, _ := filepath.Split(path)
	if !filepath.IsAbs(dir) {
		cwd, _ := os.Getwd()
		dir = cwd + "/" + dir
	}
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		return real
	}
	return dir
}
