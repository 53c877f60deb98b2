package archive

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxNameLength bounds a member's name, so that many headers that point at one
// huge name cannot cost quadratic time.
const maxNameLength = 4096

// Parse decodes an archive. The members' Data are slices of data; those of a
// thin archive are nil until LoadThin.
func Parse(data []byte) (*Archive, error) {
	a, _, err := parse(data)
	return a, err
}

// parse also gives the number of the member whose header is at each offset.
func parse(data []byte) (*Archive, map[uint64]int, error) {
	if !Is(data) {
		return nil, nil, errors.New("not an archive")
	}
	a := &Archive{Thin: bytes.HasPrefix(data, []byte(thinMagic))}
	var longNames, index []byte
	indexWidth := 0
	memberAt := map[uint64]int{}
	for offset := len(magic); offset < len(data); {
		name, size, err := parseHeader(data[offset:])
		if err != nil {
			return nil, nil, fmt.Errorf("damaged archive: at byte %d: %w", offset, err)
		}
		start := offset + headerSize
		var body []byte
		if !a.Thin || name == "/" || name == "//" || name == "/SYM64/" {
			if size > uint64(len(data)-start) {
				return nil, nil, fmt.Errorf("truncated archive: the member at byte %d has %d of its %d bytes", offset, len(data)-start, size)
			}
			end := start + int(size)
			body = data[start:end:end]
		}
		next := start + len(body) + len(body)%2
		switch name {
		case "/":
			index, indexWidth = body, 4
		case "/SYM64/":
			index, indexWidth = body, 8
		case "//":
			longNames = body
		default:
			m, err := parseMember(name, body, longNames, a.Thin)
			if err != nil {
				return nil, nil, fmt.Errorf("damaged archive: at byte %d: %w", offset, err)
			}
			if !strings.HasPrefix(m.Name, "__.SYMDEF") { // BSD's index
				memberAt[uint64(offset)] = len(a.Members)
				a.Members = append(a.Members, m)
			}
		}
		offset = next
	}
	if indexWidth != 0 {
		if err := a.parseIndex(index, indexWidth, memberAt); err != nil {
			return nil, nil, fmt.Errorf("damaged or truncated archive: %w", err)
		}
	}
	return a, memberAt, nil
}

func parseHeader(data []byte) (name string, size uint64, err error) {
	if len(data) < headerSize {
		return "", 0, errors.New("a member's header is truncated")
	}
	size, err = strconv.ParseUint(strings.TrimSpace(string(data[48:58])), 10, 64)
	if err != nil || string(data[58:headerSize]) != headerEnd {
		return "", 0, errors.New("not a member's header")
	}
	return strings.TrimRight(string(data[:16]), " "), size, nil
}

// parseMember resolves the three ways in which a header names its member.
func parseMember(name string, body, longNames []byte, thin bool) (Member, error) {
	var innerOffset uint64
	if digits, ok := strings.CutPrefix(name, "#1/"); ok && digits != "" {
		n, err := strconv.ParseUint(digits, 10, 31)
		if err != nil || int(n) > len(body) {
			return Member{}, errors.New("a member's name is longer than the member")
		}
		name, body = string(bytes.TrimRight(body[:n], "\x00")), body[n:]
	} else if digits, ok := strings.CutPrefix(name, "/"); ok {
		// GNU ar leaves a stray slash in the last column of some thin headers.
		digits, inner, nested := strings.Cut(strings.TrimRight(digits, " /"), ":")
		n, err := strconv.ParseUint(digits, 10, 31)
		if nested && err == nil {
			innerOffset, err = strconv.ParseUint(inner, 10, 63)
		}
		if err != nil || int(n) >= len(longNames) || nested && !thin {
			return Member{}, fmt.Errorf("the name %q is not in the table of names", name)
		}
		rest := longNames[n:]
		long, _, found := bytes.Cut(rest[:min(len(rest), maxNameLength+2)], []byte("/\n"))
		if !found {
			return Member{}, errors.New("a name in the table of names has no end")
		}
		name = string(long)
	} else {
		name = strings.TrimSuffix(name, "/")
	}
	return Member{Name: name, Data: body, Offset: innerOffset}, checkName(name)
}

func checkName(name string) error {
	if name == "" || len(name) > maxNameLength || strings.ContainsAny(name, "\n\x00") {
		return fmt.Errorf("%.80q cannot be a member's name: a name has 1 to %d bytes and no line break", name, maxNameLength)
	}
	return nil
}

// parseIndex decodes a count, that many header offsets, and that many names.
func (a *Archive) parseIndex(index []byte, width int, memberAt map[uint64]int) error {
	word := func(i int) uint64 {
		if width == 8 {
			return binary.BigEndian.Uint64(index[8*i:])
		}
		return uint64(binary.BigEndian.Uint32(index[4*i:]))
	}
	if len(index) < width || word(0) >= uint64(len(index)/width) {
		return errors.New("the symbol index is cut short")
	}
	count := int(word(0))
	names := string(index[width*(count+1):])
	for i := range count {
		name, rest, found := strings.Cut(names, "\x00")
		if !found {
			return errors.New("the symbol index is cut short")
		}
		member, found := memberAt[word(i+1)]
		if !found {
			return fmt.Errorf("the symbol index puts %.80q in a member that is not there", name)
		}
		a.Members[member].Symbols = append(a.Members[member].Symbols, name)
		names = rest
	}
	a.Indexed = true
	return nil
}
