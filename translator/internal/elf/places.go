package elf

// This file makes the table of lines that backtraces use, from the DWARF of the linked file.

import (
	"cmp"
	"debug/dwarf"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/lines"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// sourceMap is what the DWARF says of the code.
type sourceMap struct {
	rows      []lineRow
	calls     []*inlinedCall // each after the one that it lies in
	bodies    [][2]uint64    // of the functions that have lines; a row may run on into one that has none
	functions map[dwarf.Offset]functionEntry
	names     map[dwarf.Offset]string
}

type lineRow struct {
	address  uint64
	position lines.Position // zero at the end of a sequence
}

type inlinedCall struct {
	callee dwarf.Offset
	at     lines.Position // of the call, and so in the caller
	within *inlinedCall
	ranges [][2]uint64
}

// A functionEntry may leave its names to another: its declaration, or the abstract form of what is inlined.
type functionEntry struct {
	name, symbol string
	origin       dwarf.Offset
}

func (e *BackEnd) addPlaces(linked []byte) ([]byte, error) {
	if !e.hasLines {
		return linked, nil
	}
	f, err := nexe.OpenELF(linked)
	if err != nil {
		return nil, err
	}
	m := &sourceMap{functions: map[dwarf.Offset]functionEntry{}, names: map[dwarf.Offset]string{}}
	if f.HasSection(".debug_info") { // the link may have dropped all the code that had any
		data, err := f.DWARF()
		if err == nil {
			err = m.read(data)
		}
		if err != nil {
			return nil, err
		}
	}
	image := nexe.ImageAddress(e.Target)
	if e.Target.IsHosted() {
		image = 0
	}
	start, size := f.Code()
	return f.WithSection(nexe.LinesSection, lines.Encode(m.table(image, start, start+size)))
}

func (m *sourceMap) read(data *dwarf.Data) error {
	var files []string
	var open []*inlinedCall // for each entry whose children are being read, the innermost call around those
	for r := data.Reader(); ; {
		entry, err := r.Next()
		if entry == nil || err != nil {
			return err
		}
		var within *inlinedCall
		if len(open) > 0 {
			within = open[len(open)-1]
		}
		switch entry.Tag {
		case 0:
			open = open[:max(len(open)-1, 0)]
		case dwarf.TagCompileUnit:
			files, err = m.readRows(data, entry)
		case dwarf.TagSubprogram:
			origin := cmp.Or(value[dwarf.Offset](entry, dwarf.AttrSpecification), value[dwarf.Offset](entry, dwarf.AttrAbstractOrigin))
			const oldLinkageName = 0x2007 // before DWARF 4
			symbol := cmp.Or(value[string](entry, dwarf.AttrLinkageName), value[string](entry, oldLinkageName))
			m.functions[entry.Offset], within = functionEntry{value[string](entry, dwarf.AttrName), symbol, origin}, nil
			var ranges [][2]uint64
			ranges, err = data.Ranges(entry)
			m.bodies = append(m.bodies, ranges...)
		case dwarf.TagInlinedSubroutine:
			within = &inlinedCall{callee: value[dwarf.Offset](entry, dwarf.AttrAbstractOrigin), within: within}
			within.at = lines.Position{File: "?", Line: uint32(value[int64](entry, dwarf.AttrCallLine)), Column: uint32(value[int64](entry, dwarf.AttrCallColumn))}
			if file := uint64(value[int64](entry, dwarf.AttrCallFile)); file < uint64(len(files)) {
				within.at.File = files[file]
			}
			within.ranges, err = data.Ranges(entry)
			m.calls = append(m.calls, within)
		}
		if err != nil {
			return err
		}
		if entry.Children {
			open = append(open, within)
		}
	}
}

func value[T any](entry *dwarf.Entry, attribute dwarf.Attr) T {
	v, _ := entry.Val(attribute).(T)
	return v
}

// readRows takes in a unit's line table, and returns its files, as the compiler's command named them.
func (m *sourceMap) readRows(data *dwarf.Data, unit *dwarf.Entry) ([]string, error) {
	r, err := data.LineReader(unit)
	if r == nil {
		return nil, err
	}
	folder, names := path.Clean(value[string](unit, dwarf.AttrCompDir))+"/", map[*dwarf.LineFile]string{nil: "?"}
	var files []string
	for _, file := range r.Files() {
		if file != nil {
			names[file] = strings.TrimPrefix(path.Clean(file.Name), folder)
		}
		files = append(files, names[file])
	}
	for {
		var entry dwarf.LineEntry
		if err := r.Next(&entry); err == io.EOF {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		row := lineRow{address: entry.Address}
		if !entry.EndSequence {
			row.position = lines.Position{File: names[entry.File], Line: uint32(entry.Line), Column: uint32(entry.Column)}
		} else if last := len(m.rows) - 1; last >= 0 && m.rows[last].address == row.address { // it covers nothing
			m.rows = m.rows[:last]
		}
		m.rows = append(m.rows, row)
	}
}

// name prefers the symbol, which gives a C++ function its scope and parameters as the image does.
func (m *sourceMap) name(function dwarf.Offset) string {
	if m.names[function] == "" {
		var name, symbol string
		for f, hops := m.functions[function], 0; hops < 3; f, hops = m.functions[f.origin], hops+1 {
			name, symbol = cmp.Or(name, f.name), cmp.Or(symbol, f.symbol)
		}
		m.names[function] = lower.DisplayName(cmp.Or(symbol, name, "?"))
	}
	return m.names[function]
}

// inside completes a position that lies in the code of a call, or of none.
func (m *sourceMap) inside(call *inlinedCall, p lines.Position) lines.Position {
	if call != nil {
		p.Function, p.InlinedAt = m.name(call.callee), &call.at
	}
	return p
}

// table has a row wherever the line or the innermost call changes, for the code from start to end.
func (m *sourceMap) table(image, start, end uint64) (rows []lines.Row) {
	// Where one sequence ends and another starts, the start counts.
	slices.SortStableFunc(m.rows, func(a, b lineRow) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(min(len(a.position.File), 1), min(len(b.position.File), 1)))
	})
	var edges []uint64
	for _, row := range m.rows {
		edges = append(edges, row.address)
	}
	for _, call := range m.calls {
		for _, r := range call.ranges {
			edges = append(edges, r[0], r[1])
		}
	}
	for _, r := range m.bodies {
		edges = append(edges, r[0], r[1])
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	innermost, inBody := make([]*inlinedCall, len(edges)), make([]bool, len(edges))
	for _, r := range m.bodies {
		for i, _ := slices.BinarySearch(edges, r[0]); edges[i] < r[1]; i++ {
			inBody[i] = true
		}
	}
	for _, call := range m.calls {
		call.at = m.inside(call.within, call.at)
		for _, r := range call.ranges {
			for i, _ := slices.BinarySearch(edges, r[0]); edges[i] < r[1]; i++ {
				innermost[i] = call
			}
		}
	}
	var line, last lines.Position
	rest := m.rows
	for i, address := range edges {
		for ; len(rest) > 0 && rest[0].address <= address; rest = rest[1:] {
			line = rest[0].position
		}
		var position lines.Position
		if inBody[i] && line.File != "" {
			position = m.inside(innermost[i], line)
		}
		if position != last && address >= start && address <= end {
			rows, last = append(rows, lines.Row{Place: uint32(address - image), Position: position}), position
		}
	}
	return rows
}
