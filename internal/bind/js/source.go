package js

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// A source is a file that is being written.
type source struct{ bytes.Buffer }

func newSource() *source {
	s := new(source)
	s.WriteString(firstLine)
	return s
}

func (s *source) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// literal spells a value of ours, which always has JSON.
func literal(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}

// index holds no code but the constants, so that one named URL, say, hides nothing.
func (m *model) index() []byte {
	s := newSource()
	s.line("\nexport { load, types } from \"./library.js\";\nexport * from \"./runtime/api.js\";\n")
	for _, c := range m.constants {
		s.line("export const %s = %s;", c.name, c.literal)
	}
	return s.Bytes()
}

// table describes the library to the runtime.
func (m *model) table(checksum uint32) []byte {
	s := newSource()
	s.line("\nimport { loader } from \"./runtime/library.js\";\nimport { readTypes } from \"./runtime/table.js\";")
	s.line("\nconst table = readTypes([")
	for _, r := range m.rows {
		s.line("  %s,", literal(r))
	}
	s.line("]);\n\nexport const types = Object.freeze({")
	for _, name := range basicNames {
		s.line("  %s: table[%d],", name, m.basicRow[name].index)
	}
	for _, n := range m.typeNames {
		s.line("  %s: table[%d],", literal(n.name), n.row.index)
	}
	s.line("});\n\nexport const load = loader({")
	s.line("  url: new URL(%q, import.meta.url),\n  checksum: %d,\n  types: table,", "./"+moduleFile, checksum)
	s.symbols("exports", m.exports)
	s.symbols("imports", m.imports)
	s.line("});")
	return s.Bytes()
}

func (s *source) symbols(key string, list []*symbol) {
	s.line("  %s: [", key)
	for _, each := range list {
		if each == nil {
			s.line("    null,")
		} else {
			s.line("    [%s, %d],", literal(each.name), each.row.index)
		}
	}
	s.line("  ],")
}
