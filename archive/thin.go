package archive

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Limits on archives within a thin archive, which may name itself.
const (
	maxNesting       = 32
	maxNestedMembers = 1 << 20
)

// LoadThin reads the members of a thin archive that lies in the folder dir. A member that is an archive itself
// gives way to its own members. It does nothing to other archives.
func (a *Archive) LoadThin(dir string) error {
	if !a.Thin {
		return nil
	}
	l := &thinLoader{dir: dir, opened: map[string]map[uint64]Member{}}
	for _, m := range a.Members {
		if err := l.load(m, 0); err != nil {
			return fmt.Errorf("cannot read a member of the thin archive: %w", err)
		}
	}
	a.Members, a.Indexed = l.members, a.Indexed && !l.expanded
	return nil
}

// Nested returns the members by which a thin archive holds the archive data, which it calls name.
func Nested(name string, data []byte) ([]Member, error) {
	inner, memberAt, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	dir, _ := filepath.Split(name)
	for _, offset := range slices.Sorted(maps.Keys(memberAt)) {
		if m := &inner.Members[memberAt[offset]]; !inner.Thin {
			m.Name, m.InnerName, m.Offset = name, m.Name, offset
		} else if !filepath.IsAbs(m.Name) {
			m.Name = dir + m.Name
		}
	}
	return inner.Members, nil
}

type thinLoader struct {
	dir      string
	opened   map[string]map[uint64]Member // the members of each inner archive, by their offsets
	members  []Member
	expanded bool // so that the index is incomplete
}

func (l *thinLoader) load(m Member, depth int) (err error) {
	switch {
	case depth > maxNesting:
		return fmt.Errorf("archives are nested more than %d deep; does one hold itself?", maxNesting)
	case depth > 0 && len(l.members) >= maxNestedMembers:
		return errors.New("the nested archives have more than 2^20 members")
	case m.Offset != 0:
		return l.loadInner(m)
	}
	if m.Data, err = l.read(m.Name); err != nil || !Is(m.Data) {
		l.members = append(l.members, m)
		return err
	}
	l.expanded = true
	nested, err := Nested(m.Name, m.Data)
	for i := 0; i < len(nested) && err == nil; i++ {
		err = l.load(nested[i], depth+1)
	}
	return err
}

func (l *thinLoader) loadInner(m Member) error {
	if l.opened[m.Name] == nil {
		data, err := l.read(m.Name)
		if err != nil {
			return err
		}
		nested, err := Nested(m.Name, data)
		if err != nil {
			return err
		}
		l.opened[m.Name] = map[uint64]Member{}
		for _, inner := range nested {
			l.opened[m.Name][inner.Offset] = inner
		}
	}
	inner, found := l.opened[m.Name][m.Offset]
	if !found {
		return fmt.Errorf("%s has changed, and has no member at byte %d; make the thin archive again", m.Name, m.Offset)
	}
	inner.Symbols = m.Symbols
	l.members = append(l.members, inner)
	return nil
}

func (l *thinLoader) read(path string) ([]byte, error) {
	if !filepath.IsAbs(path) {
		// Not Join: it would resolve ".." without following links.
		path = l.dir + string(filepath.Separator) + path
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.ReadFile(path)
}
