// Package diag shapes messages for users: the place in their source, the cause, and the way out.
package diag

import (
	"fmt"
	"strings"
)

// Pos is a place in a source file. Any part may be unknown.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Error is a message with indented notes under it.
type Error struct {
	Pos   Pos
	Msg   string
	Notes []string

	// For tools that read messages.
	Rule    string    // the same in all messages of one kind
	Related []Related // the notes that speak of a place
}

// Related is a note about another place.
type Related struct {
	Pos  Pos
	Text string
}

// Errorf makes an error at pos.
func Errorf(pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Msg: fmt.Sprintf(format, args...)}
}

// Note adds a line under the message, and returns e.
func (e *Error) Note(format string, args ...any) *Error {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
	return e
}

// NoteAt is Note for a line that names another place.
func (e *Error) NoteAt(pos Pos, format string, args ...any) *Error {
	if pos.File != "" {
		e.Related = append(e.Related, Related{pos, fmt.Sprintf(format, args...)})
	}
	return e.Note(format, args...)
}

func (e *Error) Error() string {
	text := strings.Join(append([]string{e.Msg}, e.Notes...), "\n  ")
	if e.Pos.File == "" {
		return text
	}
	return e.Pos.String() + ": " + text
}
