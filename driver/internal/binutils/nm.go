package binutils

import (
	"bufio"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// A symbol is a line of nm's list. Bitcode has no addresses.
type symbol struct {
	name    string
	kind    byte
	address uint64
}

func (s symbol) undefined() bool { return s.kind == 'U' || s.kind == 'w' }
func (s symbol) external() bool  { return s.kind <= 'Z' || s.kind == 'w' }

// NMOptions are nm's flags.
type NMOptions struct {
	Demangle, External, Undefined, Defined, FileNames, Portable, Unsorted, NamesOnly bool
}

// ReadMembers reads an archive's members, or any other file as the only member.
func ReadMembers(s *cli.Session, path string) (members []archive.Member, inArchive bool, err error) {
	data, err := s.ReadInput(path)
	if err != nil {
		return nil, false, err
	}
	if !archive.Is(data) {
		return []archive.Member{{Name: path, Data: data}}, false, nil
	}
	a, err := archive.Parse(data)
	if err == nil {
		err = a.LoadThin(filepath.Dir(path))
	}
	if err != nil {
		return nil, true, fmt.Errorf("%s: %w", path, err)
	}
	return a.Members, true, nil
}

func (o NMOptions) print(out *bufio.Writer, label string, symbols []symbol) {
	if !o.Unsorted {
		slices.SortStableFunc(symbols, func(a, b symbol) int { return strings.Compare(a.name, b.name) })
	}
	for _, sym := range symbols {
		if o.External && !sym.external() || o.Undefined && !sym.undefined() || o.Defined && sym.undefined() {
			continue
		}
		if o.Demangle {
			sym.name = demangle.Filter(sym.name, demangle.LLVMStyle)
		}
		line := fmt.Sprintf("%08x %c %s", sym.address, sym.kind, sym.name)
		switch {
		case o.NamesOnly:
			line = sym.name
		case o.Portable:
			line = fmt.Sprintf("%s %c %x", sym.name, sym.kind, sym.address)
		case sym.undefined():
			line = fmt.Sprintf("%8s %c %s", "", sym.kind, sym.name)
		}
		if o.FileNames {
			line = label + ": " + line
		}
		_, _ = fmt.Fprintln(out, line) // Flush reports a failure
	}
}

var errUnknownFormat = errors.New("not bitcode, an archive or a nexe")

func symbolsOf(data []byte) ([]symbol, error) {
	if nexe.IsELF(data) {
		return elfSymbols(data)
	}
	if !bitcode.Is(data) {
		return nil, errUnknownFormat
	}
	m, err := bitcode.ReadLazy(data)
	if err != nil {
		return nil, err
	}
	var symbols []symbol
	for _, g := range m.Globals {
		if g.Name != "" && !g.IsIntrinsic() && g.Linkage != ir.Private {
			symbols = append(symbols, symbol{name: g.Name, kind: kindOf(g)})
		}
	}
	return symbols, nil
}

// kindOf gives the letter that nm has for g.
func kindOf(g *ir.Global) byte {
	kind := byte('D')
	switch {
	case g.Linkage == ir.ExternWeak:
		return 'w'
	case g.IsDeclaration() || g.Linkage == ir.AvailableExternally:
		return 'U'
	case g.Linkage == ir.Common:
		return 'C'
	case g.Linkage != ir.External && !g.Linkage.IsLocal():
		return 'W'
	case g.Kind == ir.Function || g.Kind == ir.Alias && g.Init.Global != nil && g.Init.Global.Kind == ir.Function:
		kind = 'T'
	}
	if g.Linkage.IsLocal() {
		kind += 'a' - 'A'
	}
	return kind
}

func elfSymbols(data []byte) ([]symbol, error) {
	file, err := nexe.OpenELF(data)
	if err != nil {
		return nil, err
	}
	all, err := file.Symbols()
	letters := map[nexe.SymbolKind]byte{nexe.Function: 'T', nexe.Variable: 'D', nexe.Undefined: 'U'}
	var symbols []symbol
	for _, sym := range all {
		kind, listed := letters[sym.Kind]
		if sym.Local && sym.Kind != nexe.Undefined {
			kind += 'a' - 'A'
		}
		if listed && !strings.HasPrefix(sym.Name, ".L") {
			symbols = append(symbols, symbol{sym.Name, kind, sym.Address})
		}
	}
	return symbols, err
}

// NM lists the symbols of each file. It goes on after one that it cannot read.
func NM(s *cli.Session, paths []string, o NMOptions) error {
	out := bufio.NewWriter(s.Stdout)
	var errs []error
	for _, path := range paths {
		members, inArchive, err := ReadMembers(s, path)
		errs = append(errs, err)
		for _, m := range members {
			label := path
			if inArchive {
				label += ":" + m.Name
			}
			symbols, err := symbolsOf(m.Data)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", label, err))
				continue
			}
			if (inArchive || len(paths) > 1) && !o.FileNames && !o.NamesOnly {
				_, _ = fmt.Fprintf(out, "\n%s:\n", m.Name)
			}
			o.print(out, label, symbols)
		}
	}
	return errors.Join(append(errs, out.Flush())...)
}
