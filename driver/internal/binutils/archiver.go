package binutils

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

func (a *archiver) run() error {
	if err := a.open(); err != nil {
		return err
	}
	var err error
	switch a.operation {
	case 't', 'p', 'x':
		return a.read()
	case 'r', 'q':
		err = a.add()
	case 'd', 'm':
		err = a.removeOrMove()
	}
	if err != nil {
		return err
	}
	return a.save()
}

func (a *archiver) open() error {
	adding := a.operation == 'r' || a.operation == 'q'
	data, err := os.ReadFile(a.path)
	if adding && (errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0) {
		if !a.has("c") {
			a.Logf("pnacl: creating %s", a.path)
		}
		a.archive = &archive.Archive{Thin: a.has("T")}
		return nil
	}
	if err == nil {
		a.archive, err = archive.Parse(data)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", a.path, cli.WithoutPath(err))
	}
	if adding && a.has("T") && !a.archive.Thin {
		return fmt.Errorf("%s exists and is not thin; remove it first", a.path)
	}
	return nil
}

func (a *archiver) save() error {
	err := a.archive.LoadThin(filepath.Dir(a.path))
	if a.archive.Indexed = false; err == nil && !a.has("S") {
		err = a.archive.Index()
	}
	var data []byte
	if err == nil {
		data, err = a.archive.Bytes()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", a.path, err)
	}
	return a.RewriteFile(a.path, data)
}

// memberName is the name that file has in the archive.
func (a *archiver) memberName(file string) string {
	if !a.archive.Thin {
		return filepath.Base(file)
	}
	if filepath.IsAbs(file) {
		return file
	}
	if relative, err := filepath.Rel(cli.RealDir(a.path), cli.RealDir(file)); err == nil {
		return filepath.Join(relative, filepath.Base(file))
	}
	return file
}

// positions lists where each name stands among the members.
func (a *archiver) positions() map[string][]int {
	positions := map[string][]int{}
	for i, m := range a.archive.Members {
		positions[m.Name] = append(positions[m.Name], i)
	}
	return positions
}

// add appends files, or replaces their old members. An old member is replaced
// only once, so that a/util.o and b/util.o both stay.
func (a *archiver) add() error {
	if a.operation == 'r' { // an inner archive is replaced whole, since its members have moved
		a.dropInner(a.files)
	}
	old := a.positions()
	var added []archive.Member
	for _, file := range a.files {
		members, err := a.membersOf(file)
		if err != nil {
			return err
		}
		for _, m := range members {
			if places := old[m.Name]; a.operation == 'r' && len(places) > 0 {
				a.archive.Members[places[0]], old[m.Name] = m, places[1:]
				a.tell('r', file)
			} else {
				added = append(added, m)
				a.tell('a', file)
			}
		}
	}
	return a.insert(added)
}

// dropInner removes the members that lie in one of the files.
func (a *archiver) dropInner(files []string) {
	named := map[string]bool{}
	for _, file := range files {
		named[a.memberName(file)] = true
	}
	a.archive.Members = slices.DeleteFunc(a.archive.Members, func(m archive.Member) bool { return m.Offset != 0 && named[m.Name] })
}

// membersOf reads file as one member, or as several if it is an archive that is to be merged.
func (a *archiver) membersOf(file string) ([]archive.Member, error) {
	data, err := a.ReadInput(file)
	if err != nil {
		return nil, err
	}
	if nexe.IsELF(data) {
		return nil, fmt.Errorf("%s is a native object, not bitcode\n  compile its source with 'pnacl cc -c'", file)
	}
	if !archive.Is(data) || !a.archive.Thin && !a.has("L") {
		return []archive.Member{{Name: a.memberName(file), Data: data}}, nil
	}
	if a.archive.Thin {
		members, err := archive.Nested(file, data)
		for i, m := range members {
			members[i].Name = a.memberName(m.Name)
		}
		return members, err
	}
	nested, err := archive.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for i, m := range nested.Members {
		nested.Members[i] = archive.Member{Name: a.memberName(cmp.Or(m.InnerName, m.Name)), Data: m.Data}
	}
	return nested.Members, nil
}

func (a *archiver) insert(members []archive.Member) error {
	at := len(a.archive.Members)
	if a.has("abi") {
		places := a.positions()[a.memberName(a.anchor)]
		if len(places) == 0 {
			return fmt.Errorf("%s has no member %s", a.path, a.anchor)
		}
		if at = places[0]; a.has("a") {
			at++
		}
	}
	a.archive.Members = slices.Insert(a.archive.Members, at, members...)
	return nil
}

// selected gives the positions of the members that the files name; a name given twice takes the next member.
func (a *archiver) selected() ([]int, error) {
	positions := a.positions()
	var selected []int
	for _, file := range a.files {
		name := a.memberName(file)
		if places := positions[name]; len(places) >= a.count {
			selected = append(selected, places[a.count-1])
			positions[name] = places[1:]
		} else if a.operation != 'd' {
			return nil, fmt.Errorf("%s has no member %s", a.path, file)
		}
	}
	return selected, nil
}

func (a *archiver) removeOrMove() error {
	selected, err := a.selected()
	if err != nil {
		return err
	}
	var taken []archive.Member
	for _, i := range selected {
		m := &a.archive.Members[i]
		a.tell(a.operation, m.Name)
		taken, m.Name = append(taken, *m), ""
	}
	a.archive.Members = slices.DeleteFunc(a.archive.Members, func(m archive.Member) bool { return m.Name == "" })
	if a.operation == 'd' {
		a.dropInner(a.files)
		return nil
	}
	return a.insert(taken)
}

func (a *archiver) read() error {
	if a.operation == 'x' && a.archive.Thin {
		return fmt.Errorf("%s is thin, so its members are files already", a.path)
	}
	if a.operation == 'p' || a.has("v") || slices.ContainsFunc(a.archive.Members, func(m archive.Member) bool { return m.Offset != 0 }) {
		if err := a.archive.LoadThin(filepath.Dir(a.path)); err != nil {
			return fmt.Errorf("%s: %w", a.path, err)
		}
	}
	members := a.archive.Members
	if len(a.files) > 0 {
		selected, err := a.selected()
		if err != nil {
			return err
		}
		members = nil
		for _, i := range selected {
			members = append(members, a.archive.Members[i])
		}
	}
	for _, m := range members {
		if err := a.readMember(m); err != nil {
			return err
		}
	}
	return nil
}

func (a *archiver) readMember(m archive.Member) (err error) {
	switch a.operation {
	case 'p':
		_, err = a.Stdout.Write(m.Data)
	case 'x':
		// Only the last part of the name counts, so that nothing lands outside this folder.
		path := "./" + filepath.Base(m.Name)
		if err := cli.RefuseOverwrite(path, a.path); err != nil {
			return fmt.Errorf("the member %s would replace the archive; extract it in another folder", m.Name)
		}
		a.tell('x', m.Name)
		err = a.WriteOutput(path, m.Data, cli.DataFile)
	default:
		if m.InnerName != "" {
			m.Name = m.InnerName
		} else if a.archive.Thin && !filepath.IsAbs(m.Name) {
			m.Name = filepath.Join(filepath.Dir(a.path), m.Name)
		}
		if a.has("v") {
			m.Name = fmt.Sprintf("rw-r--r-- 0/0 %6d Jan  1 00:00 1970 %s", len(m.Data), m.Name)
		}
		_, err = fmt.Fprintln(a.Stdout, m.Name)
	}
	return err
}

func (a *archiver) tell(action rune, name string) {
	if a.has("v") {
		_, _ = fmt.Fprintf(a.Stdout, "%c - %s\n", action, name)
	}
}
