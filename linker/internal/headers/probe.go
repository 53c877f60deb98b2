package headers

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// Each line of the probe defines one variable, and compiles only if its question has an answer.
const (
	probePrefix = "__pnacl_probe_"
	// The value and its sign. The | refuses what is no integer, _Generic a list, and the array an __int128.
	constantProbe = "__attribute__((__require_constant_initialization__)) unsigned long long %[1]s[2] = {(unsigned long long)((%[2]s) | 0), " +
		"(unsigned long long)(((__typeof__((%[2]s) | 0))-1 > 0) + _Generic(%[2]s, default: 0) * sizeof(char[sizeof(%[2]s) <= 8 ? 1 : -1]))};\n"
	symbolProbe = "__typeof__(%s) *%s = &%s;\n"
)

var probeError = lazy.MustCompile(`(?m)^<probe>:(\d+):(\d+:)? error: `)

var probeFlags = []string{
	"-c", "-emit-llvm", "-o", "-", "-g", "-fstandalone-debug", "-fno-eliminate-unused-debug-types",
	"-O2", "-Xclang", "-disable-llvm-passes", // inline functions come out fit for the link's optimizer
	"-ferror-limit=0", "-Wno-fatal-errors", "-fno-spell-checking", "-fno-caret-diagnostics", "-fshow-source-location",
}

func (r *reader) runProbe(ctx context.Context, f *findings, constants []string) (*Declarations, error) {
	var lines []string
	for i, name := range constants {
		lines = append(lines, fmt.Sprintf(constantProbe, probePrefix+strconv.Itoa(i), name))
	}
	for _, d := range f.symbols { // a macro may have taken the name since
		lines = append(lines, "#undef "+d.Name+"\n")
	}
	firstSymbol := len(lines)
	for _, d := range f.symbols {
		typeOf := d.qualified
		if d.isOverloaded && !isMangled(d.symbol) {
			typeOf = d.spelledType
		}
		lines = append(lines, fmt.Sprintf(symbolProbe, typeOf, probePrefix+strconv.Itoa(len(lines)), d.qualified))
	}
	m, err := r.compileProbe(ctx, lines)
	if err != nil {
		return nil, err
	}
	answers := map[string]*ir.Global{}
	for _, g := range m.Globals {
		answers[g.Name] = g
	}
	answer := func(line int) *ir.Global { return answers[probePrefix+strconv.Itoa(line)] }

	found, seen := &Declarations{Skipped: f.skipped, Types: r.ownTypes(m), probe: m}, map[string]bool{}
	for i, name := range constants {
		if g := answer(i); g != nil && !seen[name] && cdecl.IsIdentifier(name) {
			if value, sign := g.Init.Member(0), g.Init.Member(1); value.IsZero() || value.Op == ir.OpConst {
				found.Constants, seen[name] = append(found.Constants, cdecl.Constant{Name: name, Value: int64(value.Int), Unsigned: !sign.IsZero()}), true
			}
		}
	}
	for i, d := range f.symbols {
		if g := answer(firstSymbol + i); g != nil && g.Init.Op == ir.OpGlobal {
			d.Global, d.Type = g.Init.Global, g.DebugNode().Get(ir.FieldType).Get(ir.FieldBaseType)
			found.Symbols = append(found.Symbols, d)
		} else if d.Exported && d.isOverloaded {
			found.Skipped = append(found.Skipped, Skipped{d.symbol, overloaded})
		} else if d.Exported {
			found.Skipped = append(found.Skipped, Skipped{d.symbol, "its header does not let its address be taken"})
		}
	}
	return found, nil
}

// compileProbe drops the lines that do not compile, until the rest do.
func (r *reader) compileProbe(ctx context.Context, lines []string) (*ir.Module, error) {
	for {
		source := slices.Concat(r.source, []byte("#line 1 \"<probe>\"\n"))
		for _, line := range lines {
			source = append(source, line...)
		}
		var object bytes.Buffer
		messages, err := r.clang(ctx, source, &object, append(slices.Clone(probeFlags), "-x", r.language())...)
		if err == nil {
			return bitcode.Read(object.Bytes())
		}
		dropped := false
		for _, match := range probeError.FindAllStringSubmatch(messages, -1) {
			if n, _ := strconv.Atoi(match[1]); n >= 1 && n <= len(lines) && lines[n-1] != "\n" {
				lines[n-1], dropped = "\n", true
			}
		}
		if !dropped {
			return nil, err
		}
	}
}

// ownTypes lists the types that the library's headers declare outside functions.
func (r *reader) ownTypes(m *ir.Module) (types []*ir.MD) {
	for _, unit := range m.NamedNodes("llvm.dbg.cu") {
		for _, t := range slices.Concat(unit.Get(ir.FieldEnums).Members(), unit.Get(ir.FieldRetainedTypes).Members()) {
			file := t.Get(ir.FieldFile)
			path := file.Get(ir.FieldFilename).Text()
			if !filepath.IsAbs(path) {
				path = filepath.Join(file.Get(ir.FieldDirectory).Text(), path)
			}
			if file != nil && t.Subprogram() == nil && !r.isStandard(path) && path != "<stdin>" && path != "<probe>" {
				types = append(types, t)
			}
		}
	}
	return types
}
