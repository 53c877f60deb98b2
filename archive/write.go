package archive

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Bytes encodes the archive, with a symbol index if it is Indexed.
func (a *Archive) Bytes() ([]byte, error) {
	names, longNames, err := a.headerNames()
	if err != nil {
		return nil, err
	}
	var symbolNames []byte
	symbols := 0
	for _, m := range a.Members {
		for _, s := range m.Symbols {
			if strings.Contains(s, "\x00") {
				return nil, fmt.Errorf("%s: the symbol %q has a zero byte", m.Name, s)
			}
			symbolNames = append(append(symbolNames, s...), 0)
			symbols++
		}
	}
	if len(symbolNames)%2 == 1 {
		symbolNames = append(symbolNames, 0)
	}

	withIndex := a.Indexed && len(a.Members) > 0
	size := len(magic)
	if withIndex {
		size += headerSize + 4*(1+symbols) + len(symbolNames)
	}
	if len(longNames) > 0 {
		size += headerSize + len(longNames)
	}
	index := binary.BigEndian.AppendUint32(nil, uint32(symbols))
	for _, m := range a.Members {
		for range m.Symbols {
			index = binary.BigEndian.AppendUint32(index, uint32(size))
		}
		size += headerSize
		if !a.Thin {
			size += len(m.Data) + len(m.Data)%2
		}
	}
	if uint64(size) > math.MaxUint32 {
		return nil, errors.New("the archive would be larger than 4 GiB; split it, or make it thin")
	}

	out := make([]byte, 0, size)
	if a.Thin {
		out = append(out, thinMagic...)
	} else {
		out = append(out, magic...)
	}
	if withIndex {
		index = append(index, symbolNames...)
		out = append(appendHeader(out, "/", "0", "0", len(index)), index...)
	}
	if len(longNames) > 0 {
		out = append(appendHeader(out, "//", "", "", len(longNames)), longNames...)
	}
	for i, m := range a.Members {
		out = appendHeader(out, names[i], "0", "644", len(m.Data))
		if !a.Thin {
			out = append(out, m.Data...)
			if len(m.Data)%2 == 1 {
				out = append(out, '\n')
			}
		}
	}
	return out, nil
}

// headerNames gives the name field of each header, and the table that holds
// the names that do not fit there.
func (a *Archive) headerNames() (names []string, longNames []byte, err error) {
	for _, m := range a.Members {
		if err := checkName(m.Name); err != nil {
			return nil, nil, err
		}
		if !a.Thin && len(m.Name) < 16 && !strings.Contains(m.Name, "/") {
			names = append(names, m.Name+"/")
			continue
		}
		name := "/" + strconv.Itoa(len(longNames))
		if a.Thin && m.Offset != 0 {
			name += ":" + strconv.FormatUint(m.Offset, 10)
		}
		if len(name) > 16 {
			return nil, nil, fmt.Errorf("%s is too large to be part of a thin archive; add its objects instead", m.Name)
		}
		names = append(names, name)
		longNames = append(append(longNames, m.Name...), "/\n"...)
	}
	if len(longNames)%2 == 1 {
		longNames = append(longNames, '\n')
	}
	return names, longNames, nil
}

// appendHeader writes zero for the date, the owner and the group.
func appendHeader(out []byte, name, zero, mode string, size int) []byte {
	// The name is padded in bytes; a width in a format would count letters.
	out = append(append(out, name...), strings.Repeat(" ", 16-len(name))...)
	return fmt.Appendf(out, "%-12s%-6s%-6s%-8s%-10d%s", zero, zero, zero, mode, size, headerEnd)
}
