package wasi

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// settings are those of docs/runtime.md, which a nexe's runtime reads for itself.
type settings struct {
	dirs, readOnlyDirs []grant
	variables          [][2]string
	memoryLimit        uint64
	timeLimit          time.Duration
}

func readSettings(env []string) (s settings, err error) {
	values := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	if values["PNACL_CONNECT"] != "" || values["PNACL_LISTEN"] != "" {
		return s, errors.New("WASI preview 1 has no network to grant: leave out --connect and --listen, or run it for another ISA")
	}
	requested := strings.Split(values["PNACL_ENV"], ":")
	for name, value := range values {
		if name != "" && !strings.HasPrefix(name, "PNACL_") && (slices.Contains(requested, "*") || slices.Contains(requested, name)) {
			s.variables = append(s.variables, [2]string{name, value})
		}
	}
	slices.SortFunc(s.variables, func(a, b [2]string) int { return strings.Compare(a[0]+"=", b[0]+"=") })
	s.dirs, s.readOnlyDirs = readGrants(values["PNACL_DIRS"]), readGrants(values["PNACL_READONLY_DIRS"])

	if text := values["PNACL_MEMORY_LIMIT"]; text != "" {
		digits := strings.TrimRight(text, "KMG")
		shift, known := map[string]int{"": 0, "K": 10, "M": 20, "G": 30}[text[len(digits):]]
		number, err := strconv.ParseUint(digits, 10, 64-shift)
		if s.memoryLimit = number << shift; err != nil || !known || number == 0 {
			return s, fmt.Errorf("PNACL_MEMORY_LIMIT is %q: give a size, as in 1048576, 64M or 1G", text)
		}
	}
	if text := values["PNACL_TIME_LIMIT"]; text != "" {
		if s.timeLimit, err = time.ParseDuration(text + "s"); err != nil || strings.Trim(text, "0123456789.") != "" ||
			s.timeLimit <= 0 || s.timeLimit > math.MaxInt32/2*time.Second {
			return s, fmt.Errorf("PNACL_TIME_LIMIT is %q: give a number of seconds, as in 30 or 0.5", text)
		}
	}
	return s, nil
}

// readGrants reads DIR and DIR=/PATH between colons. A backslash makes the next character literal.
func readGrants(list string) (grants []grant) {
	var fields [2][]byte
	for i, field := 0, 0; i <= len(list); i++ {
		switch {
		case i == len(list) || list[i] == ':':
			if len(fields[0])+len(fields[1]) > 0 {
				grants = append(grants, grant{given: string(fields[0]), seenAs: string(fields[1])})
			}
			fields, field = [2][]byte{}, 0
		case list[i] == '=' && field == 0:
			field = 1
		default:
			if list[i] == '\\' && i+1 < len(list) {
				i++
			}
			fields[field] = append(fields[field], list[i])
		}
	}
	return grants
}
