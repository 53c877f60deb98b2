package nexe

import (
	"debug/elf"
	"errors"
	"strings"
)

// SymbolKind says what a symbol names.
type SymbolKind uint8

// The kinds.
const (
	Label SymbolKind = iota
	Function
	Variable
	Undefined
)

var symbolKinds = map[elf.SymType]SymbolKind{
	elf.STT_NOTYPE: Label, elf.STT_FUNC: Function, elf.STT_OBJECT: Variable, elf.STT_TLS: Variable,
}

// A Symbol is an entry of the symbol table.
type Symbol struct {
	Name          string
	Kind          SymbolKind
	Local         bool
	Address, Size uint64

	inCode bool // it lies in Section
}

// Symbols lists the symbols in the file's order, without those of sections and source files. A stripped file has none.
func (f *File) Symbols() ([]Symbol, error) {
	all, err := f.elf.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil, nil
	}
	var symbols []Symbol
	for _, s := range all {
		if symbol, listed := f.symbol(s); listed {
			symbols = append(symbols, symbol)
		}
	}
	return symbols, err
}

func (f *File) symbol(s elf.Symbol) (symbol Symbol, listed bool) {
	kind, listed := symbolKinds[elf.ST_TYPE(s.Info)]
	if s.Section == elf.SHN_UNDEF {
		kind, listed = Undefined, true
	}
	inCode := int(s.Section) < len(f.elf.Sections) && f.elf.Sections[s.Section].Name == Section
	return Symbol{s.Name, kind, elf.ST_BIND(s.Info) == elf.STB_LOCAL, s.Value, s.Size, inCode}, listed
}

// ProgramFunction returns the name that a function has in the pexe, unless s is something else, such as the runtime's.
// In a finished file the program's functions are the global ones. Before that, and in version 1, they have Suffix.
func (s Symbol) ProgramFunction() (name string, ok bool) {
	name, ok = strings.CutSuffix(s.Name, Suffix)
	return name, s.Kind == Function && (ok || s.inCode && !s.Local)
}

// Site returns what follows SitePrefix, if s labels a capture or a point.
func (s Symbol) Site() (text string, ok bool) {
	text, ok = strings.CutPrefix(s.Name, SitePrefix)
	return text, ok && s.Kind == Label
}
