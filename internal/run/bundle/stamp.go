package bundle

import (
	"bytes"
	"os"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

var stampKey = lazy.MustCompile(`\{[A-Za-z_]\w*\}`)

// Stamp replaces each {KEY} in the version by its value. The files have lines of "KEY value", as Bazel's status files do.
func (c *Config) Stamp(files []string) error {
	values := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(bytes.TrimPrefix(text, byteOrderMark))) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			values["{"+key+"}"] = strings.TrimSpace(value)
		}
	}
	for _, key := range stampKey.FindAllString(c.Version, -1) {
		if values[key] == "" {
			return diag.Errorf(diag.Pos{}, "the version has %s, for which there is no value in %s", key, strings.Join(files, " or ")).
				Note("in Bazel, have the program that --workspace_status_command names print a line such as: %s 1.0", strings.Trim(key, "{}"))
		}
	}
	c.Version = stampKey.ReplaceAllStringFunc(c.Version, func(key string) string { return values[key] })
	return nil
}
