package cc

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/linker"
)

// The options of lld and wasm-ld about undefined symbols, and ours about the functions that cannot work here.
var unresolvedOptions = strings.Fields(`
	unresolved-symbols= warn-unresolved-symbols error-unresolved-symbols noinhibit-exec no-undefined
	allow-undefined allow-undefined-file= import-undefined absent=`)

// unresolved holds the two choices that lld keeps apart: whether to report a symbol, and how.
type unresolved struct{ ignore, warn bool }

func isUnresolvedOption(name, value string) bool {
	return slices.Contains(unresolvedOptions, name) || slices.Contains(unresolvedOptions, name+"=") ||
		name == "z" && (value == "defs" || value == "undefs")
}

func (l *linkLine) applyUnresolved(name, value string) error {
	config, u := &l.config, &l.unresolved
	switch name + "=" + value {
	case "unresolved-symbols=ignore-all", "unresolved-symbols=ignore-in-object-files", "z=undefs":
		u.ignore = true
	case "unresolved-symbols=report-all", "unresolved-symbols=ignore-in-shared-libs", "no-undefined=", "z=defs":
		u.ignore = false
	case "allow-undefined=", "unresolved-symbols=import-dynamic":
		u.ignore, config.ImportUndefined = true, true
	case "import-undefined=":
		config.ImportUndefined = true
	case "warn-unresolved-symbols=", "noinhibit-exec=", "error-unresolved-symbols=":
		u.warn = name != "error-unresolved-symbols"
	case "absent=error", "absent=warn", "absent=ignore":
		config.Absent = map[string]linker.Policy{"error": linker.Fail, "warn": linker.Warn, "ignore": linker.Ignore}[value]
	case "allow-undefined-file=" + value:
		names, err := os.ReadFile(value)
		if err != nil {
			return fmt.Errorf("--allow-undefined-file: %w", err)
		}
		for line := range strings.Lines(strings.TrimPrefix(string(names), "\ufeff")) {
			line, _, _ = strings.Cut(line, "#")
			config.AllowUndefined = append(config.AllowUndefined, strings.Fields(line)...)
		}
	case "absent=" + value:
		return fmt.Errorf("--absent=%s: the choices are error, warn and ignore", value)
	default:
		return fmt.Errorf("--%s=%s: the choices are report-all, ignore-all, ignore-in-object-files, ignore-in-shared-libs and import-dynamic", name, value)
	}
	switch {
	case u.ignore:
		config.Unresolved = linker.Ignore
	case u.warn:
		config.Unresolved = linker.Warn
	default:
		config.Unresolved = linker.Default
	}
	return nil
}
