package repair

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// endPrologues ends each prologue in the line table at the label that lowering left for it. gdb puts a breakpoint at the row with
// prologue_end, but steps into a function up to its second row; so the rows between that name no statement go.
func (s *shard) endPrologues() {
	var rows []*line  // of this function, so far
	var last []string // the words of the latest
	isStatement, ended := "1", false
	for i := range s.lines {
		switch l := &s.lines[i]; {
		case strings.HasPrefix(l.text, "\t.type\t"):
			rows, ended = nil, false
		case strings.HasPrefix(l.text, "\t.loc\t"):
			rows, last = append(rows, l), s.words(l)
			isStatement = cmp.Or(wordAfter(last, "is_stmt"), isStatement) // it holds for the rows that follow too
			if ended {
				l.text = strings.Replace(l.text, " prologue_end", "", 1)
			}
		case strings.HasPrefix(l.label, nexe.PrologueEnd) && len(rows) > 0:
			first := s.words(rows[0])
			for n, row := range rows {
				row.text = strings.Replace(row.text, " prologue_end", "", 1)
				if words := s.words(row); n > 0 && (words[2] == "0" || slices.Equal(words[:4], first[:4]) || n == len(rows)-1) {
					row.text = ""
				}
			}
			row := strings.Join(last[:4], " ")
			if discriminator := wordAfter(last, "discriminator"); discriminator != "" {
				row += " discriminator " + discriminator
			}
			if l.text, rows, ended = row+" prologue_end is_stmt 1", nil, true; isStatement == "0" {
				l.text += "\n" + row + " is_stmt 0"
			}
		}
	}
}

// words cuts a .loc into the directive, the file, the line, the column and the flags.
func (s *shard) words(l *line) []string {
	directive, _, _ := strings.Cut(l.text, s.dialect.comment)
	return strings.Fields(directive)
}

func wordAfter(words []string, key string) string {
	if i := slices.Index(words, key); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}
