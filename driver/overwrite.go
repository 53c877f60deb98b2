package driver

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/archive"
)

// refuseOverwrite fails if writing output would destroy one of the inputs.
func refuseOverwrite(output string, inputs ...string) error {
	target, err := os.Stat(output)
	if err != nil || !target.Mode().IsRegular() || output == standardStream {
		return nil
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
			return fmt.Errorf("the output %s would replace the input %s; give the output another name", output, input)
		}
	}
	return nil
}

// refuseClashes fails if one of the outputs would replace an input, or another output. It passes over empty names.
func refuseClashes(outputs, inputs []string) error {
	places := map[string]bool{}
	for _, output := range outputs {
		if output == "" || isStream(output) {
			continue
		}
		if err := refuseOverwrite(output, inputs...); err != nil {
			return err
		}
		place := filepath.Join(realDir(output), filepath.Base(output))
		if places[place] {
			return fmt.Errorf("two outputs would both be written to %s; give one another name", output)
		}
		places[place] = true
	}
	return nil
}

// refuseOverwritingMembers is refuseOverwrite for the file at path, which holds data, and for the files
// that it names if it is a thin archive.
func refuseOverwritingMembers(path string, data []byte, outputs ...string) error {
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
		if err := refuseOverwrite(output, inputs...); err != nil {
			return err
		}
	}
	return nil
}

// responseFiles lists the files that args name as @FILE.
func responseFiles(args []string) (paths []string) {
	for _, arg := range args {
		if path, isFile := strings.CutPrefix(arg, "@"); isFile {
			paths = append(paths, path)
		}
	}
	return paths
}

// flagValues returns the value of each of clang's flags that has one of the names, be it joined or the next word.
func flagValues(words []string, names ...string) (values []string) {
	for i, word := range words {
		if slices.Contains(names, word) {
			values = append(values, words[i+1:min(i+2, len(words))]...)
		} else if n := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(word, name) }); n >= 0 {
			values = append(values, word[len(names[n]):])
		}
	}
	return values
}

// inputs lists the files that the line names for reading.
func (l *ccLine) inputs() []string {
	paths := slices.Concat(l.objects, responseFiles(l.link),
		flagValues(l.compile, "-include-pch", "--include=", "--include", "-include", "--imacros=", "--imacros", "-imacros",
			"--config=", "--config", "-ivfsoverlay", "-fsanitize-ignorelist="))
	for _, src := range l.sources {
		paths = append(paths, src.path)
	}
	return paths
}

// buildSystemFiles lists what clang writes about src for make and its like.
func (c *compiler) buildSystemFiles(src source) []string {
	dependencies := flagValues(slices.Concat(c.line.compile, c.dependencyFlags(src)), "-MF")
	for _, value := range flagValues(c.line.compile, "-Wp,-MD,", "-Wp,-MMD,", "-Wp,-MF,") {
		path, _, _ := strings.Cut(value, ",")
		dependencies = append(dependencies, path)
	}
	return append(dependencies[max(len(dependencies)-1, 0):], flagValues(c.line.compile, "-MJ")...) // the last -MF counts
}

// refuseClashes checks the outputs, and all else that clang writes about src.
func (c *compiler) refuseClashes(src source, inputs []string, outputs ...string) error {
	outputs = slices.Concat(outputs, c.buildSystemFiles(src), flagValues(c.line.compile,
		"-serialize-diagnostics", "--serialize-diagnostics", "-foptimization-record-file=", "-ftime-trace="))
	if err := refuseClashes(outputs, inputs); err != nil {
		return err
	}
	// Which headers are inputs shows only when it is too late. Only the preprocessor has a reason to write one.
	for _, output := range outputs {
		if output == c.line.output && c.line.stage == stageFrontEnd || !strings.HasSuffix(languages[filepath.Ext(output)], "-header") {
			continue
		}
		if info, err := os.Stat(output); err == nil && info.Mode().IsRegular() {
			return fmt.Errorf("the output %s would replace a header; give the output another name", output)
		}
	}
	return nil
}
