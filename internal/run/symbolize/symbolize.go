// Package symbolize puts the files, lines and inlined functions back into the backtraces of a stripped program. In their
// place the runtime prints a reference: the start of the build ID, and a place in the image.
package symbolize

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/target/lines"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// IDLength is the number of digits of a build ID that a reference has.
const IDLength = 16

var (
	reference = lazy.MustCompile(` \(([0-9a-f]{16})\+0x([0-9a-f]{1,8})\)`)
	// A log may have put its own words before either.
	numbered = lazy.MustCompile(`^((?:.*?\s)?#)(\d{1,9}) (0x[0-9a-f]+ in )?`) // the runtime's, or with the address a sanitizer's
	ofHost   = lazy.MustCompile(`^.*?\tin `)
)

// IDs lists the builds to which a text refers.
func IDs(text string) []string {
	var ids []string
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		ids = append(ids, match[1])
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Read returns the ID and the lines of a debug file, or of a nexe or a module that is not stripped.
func Read(data []byte) (id string, table lines.Table, err error) {
	if !nexe.IsELF(data) {
		return "", nil, errors.New("it is no debug file, nexe, module or bundle")
	}
	file, err := nexe.Open(data)
	if err != nil {
		return "", nil, err
	}
	if id, err = file.BuildID(); err != nil {
		return "", nil, err
	}
	if !file.HasSection(nexe.LinesSection) {
		return "", nil, errors.New("it has no lines: it is stripped, or was compiled without -g")
	}
	if table = file.SectionInPlace(nexe.LinesSection); file.IsCompressed(nexe.LinesSection) {
		return "", nil, errors.New("its debug information is compressed: undo that with llvm-objcopy --decompress-debug-sections")
	}
	return id[:IDLength], table, table.Check()
}

// Text rewrites each frame that refers to one of the tables, which go by ID. All else stays as it is.
func Text(text string, tables map[string]lines.Table) string {
	var out strings.Builder
	added := 0 // the inlined frames so far in this backtrace, by which later numbers grow
	for line := range strings.Lines(text) {
		at := reference.FindStringSubmatchIndex(line)
		if at == nil || tables[line[at[2]:at[3]]] == nil {
			out.WriteString(line)
			continue
		}
		place, _ := strconv.ParseUint(line[at[4]:at[5]], 16, 32) // the pattern allows no more
		positions := tables[line[at[2]:at[3]]].Lookup(uint32(place))
		before, after := line[:at[0]], line[at[1]:]
		lineEnd := cmp.Or(after[len(strings.TrimRight(after, "\r\n")):], "\n")

		start, separator, preposition := before[:len(before)-len(strings.TrimLeft(before, " \t"))], ", inlined in ", " at "
		prefix := func(int) string { return "" }
		if m := numbered.FindStringSubmatch(before); m != nil {
			number, _ := strconv.Atoi(m[2])
			if number == 0 {
				added = 0
			}
			if m[3] != "" {
				preposition = " "
			}
			first := number + added
			start, separator, prefix = m[0], lineEnd, func(i int) string { return fmt.Sprint(m[1], first+i, " ", m[3]) }
			added += max(len(positions)-1, 0)
		} else if m := ofHost.FindString(before); m != "" {
			start, separator, prefix = m, lineEnd, func(int) string { return m }
		} else {
			out.WriteString(start)
		}

		if positions == nil {
			positions = []lines.Position{{}}
		}
		for i, p := range positions {
			if i > 0 {
				out.WriteString(separator)
			}
			out.WriteString(prefix(i) + cmp.Or(p.Function, before[len(start):]))
			if p.File != "" {
				out.WriteString(preposition + p.String())
			}
		}
		out.WriteString(after)
	}
	return out.String()
}
