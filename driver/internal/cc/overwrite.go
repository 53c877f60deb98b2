package cc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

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
	paths := slices.Concat(l.objects, cli.ResponseFiles(l.link),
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
	if err := cli.RefuseClashes(outputs, inputs); err != nil {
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
