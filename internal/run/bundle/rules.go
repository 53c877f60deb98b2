package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

const (
	maxNameLength = 200 // leaves room for an extension in a file name
	maxPathLength = 1024
)

// valueRules holds the rules that a field's "check" tag can name.
var valueRules = map[string]func(string) error{
	"line":      checkLine,
	"name":      checkName,
	"path":      CheckPath,
	"level":     checkLevel,
	"size":      checkSize,
	"sha256":    checkHash,
	"target":    checkTarget,
	"hardening": checkHardening,
	"license":   checkLicense,
}

func checkLine(text string) error {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("%q must be one line of UTF-8 text", text)
	}
	return nil
}

func checkName(name string) error {
	if name == "" || len(name) > maxNameLength || name[0] == '.' || strings.ContainsAny(name, `/\`) {
		return fmt.Errorf(`%q cannot be a name: it needs 1 to %d bytes, no / or \, and no dot in front`, name, maxNameLength)
	}
	return checkLine(name)
}

// CheckPath refuses a path that does not plainly name a file inside a bundle.
func CheckPath(path string) error {
	if err := checkLine(path); err != nil {
		return err
	}
	switch {
	case len(path) > maxPathLength:
		return fmt.Errorf("a path of %d bytes is longer than the limit of %d", len(path), maxPathLength)
	case strings.HasPrefix(path, "/") || strings.Contains("/"+path+"/", "/../"):
		return fmt.Errorf("the path %q leaves the bundle", path)
	case !fs.ValidPath(path) || path == "." || strings.Contains(path, `\`):
		return fmt.Errorf(`the path %q must be names between single slashes, with no "." and no \`, path)
	}
	return nil
}

func checkLevel(level string) error {
	if len(level) != 1 || level[0] < '0' || level[0] > '3' {
		return fmt.Errorf("the optimization level is %s; it must be 0, 1, 2 or 3", level)
	}
	return nil
}

func checkSize(text string) error {
	if size, err := strconv.ParseUint(text, 10, 63); err != nil || size > MaxFileSize {
		return fmt.Errorf("the size %s is outside the limits of 0 and %d GiB for one file", text, MaxFileSize>>30)
	}
	return nil
}

func checkHash(hash string) error {
	if len(hash) != 64 || strings.Trim(hash, "0123456789abcdef") != "" {
		return errors.New("a SHA-256 hash must be 64 lower-case hexadecimal digits")
	}
	return nil
}

func checkHardening(mode string) error {
	if mode != "" && !slices.Contains(abi.SecretModes, mode) {
		return fmt.Errorf("the hardening %q is none of %s", mode, strings.Join(abi.SecretModes, ", "))
	}
	return nil
}

func checkTarget(name string) error {
	_, err := isa.Lookup(name)
	return err
}
