package elf

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// Assembly has one line table, which all of a shard's compile units then share. A debugger would read the whole of it for each unit, and find
// each line that often. So this file gives each unit a table of its own rows and files.

// splitLineTables returns the new .debug_line.
func splitLineTables(f *nexe.File, shards []*debugShard) (tables []byte, err error) {
	section, err := f.ReadSection(".debug_line")
	if err != nil {
		return nil, err
	}
	data, err := f.DWARF()
	if err != nil {
		return nil, err
	}
	reader := data.Reader()
	for _, s := range shards {
		entries := make([]*dwarf.Entry, len(s.units))
		for i, u := range s.units {
			if entries[i], err = reader.Next(); err != nil || entries[i] == nil {
				return nil, cmp.Or(err, errDWARF)
			}
			reader.SkipChildren()
			u.name, _ = entries[i].Val(dwarf.AttrName).(string)
		}
		c := &cursor{rest: section}
		c.take(littleEndian(s.units[0].table))
		shared := c.rest
		c.take(c.number(4))
		if shared = c.since(shared); c.failed {
			return nil, errDWARF
		}
		if only := s.units[0]; len(s.units) == 1 && !only.hasNoSource() {
			binary.LittleEndian.PutUint32(only.table, uint32(len(tables)))
			tables = append(tables, shared...)
			continue
		}
		files, err := shareOutRows(data, s.units, entries)
		if err != nil {
			return nil, err
		}
		header, err := readLineHeader(shared)
		if err != nil {
			return nil, err
		}
		for _, u := range s.units {
			binary.LittleEndian.PutUint32(u.table, uint32(len(tables)))
			if tables, err = u.appendTable(tables, header, files, f.AddressSize()); err != nil {
				return nil, err
			}
		}
	}
	return tables, nil
}

func (u *compileUnit) hasNoSource() bool { return path.Base(u.name) == lower.NoSource }

// shareOutRows gives each row to the unit that has its address.
func shareOutRows(data *dwarf.Data, units []*compileUnit, entries []*dwarf.Entry) (*lineFiles, error) {
	type owned struct {
		low, high uint64
		unit      *compileUnit
	}
	var spans []owned
	var lines *dwarf.LineReader
	for i, u := range units {
		entry := entries[i]
		ranges, err := data.Ranges(entry)
		if lines == nil && err == nil {
			lines, err = data.LineReader(entry)
		}
		if err != nil || lines == nil {
			return nil, cmp.Or(err, errDWARF)
		}
		for _, r := range ranges {
			spans = append(spans, owned{r[0], r[1], u})
		}
	}
	var rows []dwarf.LineEntry
	for {
		var row dwarf.LineEntry
		if err := lines.Next(&row); err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if !row.EndSequence {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b dwarf.LineEntry) int { return cmp.Compare(a.Address, b.Address) })
	from := func(address uint64) int {
		i, _ := slices.BinarySearchFunc(rows, address, func(row dwarf.LineEntry, a uint64) int { return cmp.Compare(row.Address, a) })
		return i
	}
	for _, s := range spans {
		if own := rows[from(s.low):from(max(s.low, s.high))]; len(own) > 0 {
			s.unit.rows = append(append(s.unit.rows, own...), dwarf.LineEntry{Address: s.high, EndSequence: true})
		}
	}
	for _, u := range units {
		if u.hasNoSource() {
			u.rows = withGaps(u.rows)
		}
	}
	files := &lineFiles{lines.Files(), map[*dwarf.LineFile]uint64{}}
	for i, file := range files.list {
		files.numbers[file] = uint64(i)
	}
	return files, nil
}

// withGaps leaves out the code of line 0, which gdb would count to the line before it.
func withGaps(rows []dwarf.LineEntry) (kept []dwarf.LineEntry) {
	for _, row := range rows {
		if row.EndSequence = row.EndSequence || row.Line == 0; !row.EndSequence || len(kept) > 0 && !kept[len(kept)-1].EndSequence {
			kept = append(kept, row)
		}
	}
	return kept
}

// lineFiles are those of the shared table.
type lineFiles struct {
	list    []*dwarf.LineFile
	numbers map[*dwarf.LineFile]uint64
}

// ownFile picks the unit's source among the files that it uses, or else the first of them.
func (u *compileUnit) ownFile(used map[uint64]uint64, files *lineFiles) uint64 {
	numbers := slices.Sorted(maps.Keys(used))
	for _, n := range numbers {
		if n < uint64(len(files.list)) && strings.HasSuffix("/"+files.list[n].Name, "/"+strings.TrimPrefix(path.Clean(u.name), "/")) {
			return n
		}
	}
	return append(numbers, 0)[0]
}

// appendTable also gives the unit's attributes the files' new numbers. Those keep their order, so they fit where the old did.
func (u *compileUnit) appendTable(out []byte, h *lineHeader, files *lineFiles, addressSize int) ([]byte, error) {
	renumbered := map[uint64]uint64{}
	for _, mention := range u.mentions {
		renumbered[littleEndian(mention)] = 0
	}
	for _, row := range u.rows {
		if !row.EndSequence {
			renumbered[files.numbers[row.File]] = 0
		}
	}
	// Since DWARF 5 the number 0 is the unit's own file. Before, it is none.
	first := uint64(0)
	if h.version >= 5 {
		first = u.ownFile(renumbered, files)
	}
	delete(renumbered, first)
	order := append([]uint64{first}, slices.Sorted(maps.Keys(renumbered))...)
	for number, old := range order {
		if renumbered[old] = uint64(number); old >= uint64(len(h.files)) {
			return nil, errDWARF
		}
	}
	for _, mention := range u.mentions {
		number := renumbered[littleEndian(mention)]
		if copy(mention, binary.LittleEndian.AppendUint64(nil, number)); littleEndian(mention) != number {
			return nil, errDWARF
		}
	}
	table := appendRows(h.with(order), u.rows, h, addressSize, func(file *dwarf.LineFile) uint64 { return renumbered[files.numbers[file]] })
	binary.LittleEndian.PutUint32(table, uint32(len(table)-4))
	return append(out, table...), nil
}
