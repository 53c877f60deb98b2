// Package binutils does the work of ar, ranlib, nm, strip and dis, on bitcode, archives and nexes.
package binutils

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

// AR runs a command line of GNU ar.
func AR(s *cli.Session, args []string) error {
	args, err := cli.ExpandResponseFiles(args)
	if err != nil {
		return err
	}
	if len(args) == 1 && args[0] == "-M" {
		return runMRIScript(s)
	}
	if len(args) == 1 && slices.Contains([]string{"--version", "-V", "V"}, args[0]) {
		return s.PrintToolVersion("ar")
	}
	a := &archiver{Session: s, count: 1}
	if err := a.parse(args); err != nil {
		return err
	}
	return a.run()
}

// Ranlib writes the symbol index of each archive.
func Ranlib(s *cli.Session, paths []string) error {
	for _, path := range paths {
		if err := (&archiver{Session: s, operation: 's', path: path}).run(); err != nil {
			return err
		}
	}
	return nil
}

// An archiver is one run of ar.
type archiver struct {
	*cli.Session
	operation rune
	modifiers string
	anchor    string // the MEMBER of a and b
	count     int    // of N
	path      string
	files     []string
	archive   *archive.Archive
}

func (a *archiver) has(modifiers string) bool { return strings.ContainsAny(a.modifiers, modifiers) }

func (a *archiver) parse(args []string) (err error) {
	words := cli.WordList(args)
	letters := ""
	for len(words) > 0 && (strings.HasPrefix(words[0], "-") || strings.Trim(letters, "T") == "") {
		switch word := words.Next(); {
		case word == "--thin":
			letters += "T"
		case word == "--plugin":
			_, err = words.Value(word)
		case cli.HasAnyPrefix(word, "--plugin=", "--format=gnu"):
		case strings.HasPrefix(word, "--"):
			return fmt.Errorf("unknown option of ar: %s", word)
		default:
			letters += strings.TrimPrefix(word, "-")
		}
	}
	for _, letter := range letters {
		switch {
		case strings.ContainsRune("abicDlLNoPsSTuUv", letter):
			a.modifiers += string(letter)
		case !strings.ContainsRune("dmpqrtx", letter):
			return fmt.Errorf("unknown operation or modifier of ar: %c\n  see 'pnacl ar --help'", letter)
		case a.operation != 0 && a.operation != letter:
			return fmt.Errorf("ar takes one operation, not both %c and %c", a.operation, letter)
		default:
			a.operation = letter
		}
	}
	if a.operation == 0 && a.has("s") {
		a.operation = 's'
	}
	if err == nil && a.has("abi") {
		a.anchor, err = words.Value("the modifier a or b")
	}
	if err == nil && a.has("N") && len(words) > 0 {
		if a.count, err = strconv.Atoi(words.Next()); err != nil || a.count < 1 {
			err = errors.New("the modifier N needs a positive count")
		}
	}
	if err != nil {
		return err
	}
	if a.operation == 0 || len(words) == 0 {
		return errors.New("ar needs an operation and an archive, as in 'pnacl ar rcs libx.a x.o'")
	}
	a.path, a.files = words[0], words[1:]
	return nil
}

// runMRIScript runs the part of that language with which build systems merge archives.
func runMRIScript(s *cli.Session) error {
	script, err := s.ReadInput(cli.StandardStream)
	if err != nil {
		return err
	}
	var a *archiver
	for i, line := range strings.Split(strings.TrimPrefix(string(script), cli.ByteOrderMark), "\n") {
		line, _, _ = strings.Cut(line, ";")
		words := cli.SplitWords(strings.ReplaceAll(line, ",", " "))
		if len(words) == 0 || strings.HasPrefix(words[0], "*") {
			continue
		}
		switch command, files := strings.ToUpper(words[0]), words[1:]; {
		case command == "END":
			return nil
		case len(files) == 1 && (command == "CREATE" || command == "CREATETHIN" || command == "OPEN"):
			a = &archiver{Session: s, path: files[0], count: 1, archive: &archive.Archive{Thin: command == "CREATETHIN"}}
			if command == "OPEN" {
				err = a.open()
			}
		case a != nil && (command == "ADDLIB" || command == "ADDMOD"):
			a.operation, a.modifiers, a.files = 'q', "L", files
			err = a.add()
		case a != nil && command == "DELETE":
			a.operation, a.files = 'd', files
			err = a.removeOrMove()
		case a != nil && command == "SAVE":
			err = a.save()
		default:
			err = errors.New("expected CREATE, CREATETHIN or OPEN with a file, and then ADDLIB, ADDMOD, DELETE, SAVE or END")
		}
		if err != nil {
			return fmt.Errorf("line %d of the MRI script: %w", i+1, err)
		}
	}
	return nil
}
