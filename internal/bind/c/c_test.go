package c

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

var awkwardNames = strings.Fields(`x x_ class new imports library close free user errno NULL EOF linux __FILE__ _Bool _ __ _1 größe a$b
	uint8_t size_t std pnacl pnacl_box pnacl_ptr pnacl_tail t_sandbox t_sandbox_x x_new x_run x_clear_padding type signature run
	unnamed1 a1 a1_ defined handle value raw bits target move vector function layout plain maybe_unused assert`)

// A maker makes an interface of random types, with names and layouts that no careful author would choose.
type maker struct {
	*rand.Rand
	cdecl.Interface
	objects []cdecl.TypeID
}

func (m *maker) name() string { return awkwardNames[m.IntN(len(awkwardNames))] }

func (m *maker) names(count int) (names []string) {
	for _, i := range m.Perm(len(awkwardNames))[:count] {
		names = append(names, awkwardNames[i])
	}
	return names
}

func (m *maker) object() cdecl.TypeID { return m.objects[m.IntN(len(m.objects))] }

func (m *maker) add(t cdecl.Type) cdecl.TypeID {
	m.Types = append(m.Types, t)
	id := cdecl.TypeID(len(m.Types) - 1)
	if u := m.Underlying(id); u.Align > 0 && u.Size < 1000 {
		m.objects = append(m.objects, id)
	}
	return id
}

func (m *maker) function() cdecl.TypeID {
	t := cdecl.Type{Kind: cdecl.Function, Variadic: m.IntN(5) == 0}
	for i := range 1 + m.IntN(4) {
		if id := m.object(); m.Underlying(id).Kind == cdecl.Array {
			continue
		} else if i == 0 {
			t.Elem = id
		} else {
			t.Params = append(t.Params, id)
		}
	}
	return m.add(t)
}

func (m *maker) record() {
	t := cdecl.Type{Kind: []cdecl.Kind{cdecl.Struct, cdecl.Struct, cdecl.Union}[m.IntN(3)], Name: []string{m.name(), ""}[m.IntN(2)], Align: 1 << m.IntN(6)}
	var end uint32 // in bits
	for _, name := range m.names(m.IntN(6)) {
		f, start := cdecl.Field{Name: []string{name, name, ""}[m.IntN(3)], Type: m.object()}, end+[]uint32{0, 0, 0, 5, 64, 300}[m.IntN(6)]
		if t.Kind == cdecl.Union || m.IntN(30) == 0 {
			start = 0
		}
		if member := m.Underlying(f.Type); member.Kind == cdecl.Int && m.IntN(2) == 0 {
			f.Offset, f.Bits = start, 1+m.Uint32N(8*member.Size)
			end = max(end, start+f.Bits)
		} else {
			f.Offset = uint32(roundUp(uint64(start), 8*uint64([]uint32{1, member.Align, member.Align}[m.IntN(3)])) / 8)
			end = max(end, 8*(f.Offset+member.Size))
		}
		t.Fields = append(t.Fields, f)
	}
	t.Size = uint32(roundUp(uint64(end), 8*uint64(t.Align))/8) + t.Align*(m.Uint32N(5)/4)
	m.add(t)
}

func randomInterface(seed uint64) *cdecl.Interface {
	m := &maker{Rand: rand.New(rand.NewPCG(seed, 0)), Interface: cdecl.Interface{Version: cdecl.Version}}
	m.add(cdecl.Type{Kind: cdecl.Void})
	m.add(cdecl.Type{Kind: cdecl.Bool, Size: 1, Align: 1})
	m.add(cdecl.Type{Kind: cdecl.Float, Name: "double", Size: 8, Align: 8})
	m.add(cdecl.Type{Kind: cdecl.Unsupported, Name: `*/ #error "x" /* ??/`, Size: 16, Align: 16})
	m.add(cdecl.Type{Kind: cdecl.Struct, Name: "opaque", Incomplete: true})
	m.add(cdecl.Type{Kind: cdecl.Enum, Name: m.name(), Size: 4, Align: 4, Enumerators: []cdecl.Constant{{Name: m.name(), Value: -1 << 31}}})
	for size := uint32(1); size <= 8; size *= 2 {
		m.add(cdecl.Type{Kind: cdecl.Int, Name: "char", Size: size, Align: size, Signed: m.IntN(2) == 0})
	}
	for range 70 {
		switch elem, other := m.object(), cdecl.TypeID(m.IntN(len(m.Types))); m.IntN(6) {
		case 0:
			m.add(cdecl.Type{Kind: cdecl.Pointer, Elem: other, Const: m.IntN(2) == 0, Size: 4, Align: 4})
		case 1:
			m.add(cdecl.Type{Kind: cdecl.Pointer, Elem: m.function(), Size: 4, Align: 4})
		case 2:
			length := m.Uint32N(4)
			m.add(cdecl.Type{Kind: cdecl.Array, Elem: elem, Length: length, Size: length * m.Types[elem].Size, Align: m.Underlying(elem).Align})
		case 3:
			m.add(cdecl.Type{Kind: cdecl.Typedef, Name: m.name(), Elem: other, Size: m.Types[other].Size})
		default:
			m.record()
		}
	}
	for i, name := range m.names(24) {
		s := cdecl.Symbol{Name: name, Type: m.object()}
		if i > 3 {
			s.Type = m.function()
			s.Parameters = m.names(len(m.Types[s.Type].Params))
		}
		if i < 20 {
			m.Exports = append(m.Exports, s)
		} else {
			m.Imports = append(m.Imports, s)
		}
	}
	for i, name := range m.names(3) {
		m.Constants = append(m.Constants, cdecl.Constant{Name: name, Value: -1 << 63, Unsigned: i == 0})
	}
	return &m.Interface
}

// The headers' own assertions check each layout, so a compiler is the judge.
func TestAnyInterfaceCompiles(t *testing.T) {
	dir := t.TempDir()
	var c, cxx []string
	for seed := uint64(8); seed < 12; seed++ {
		in, name := randomInterface(seed), strings.Repeat("t", len(c)/2+1)
		if err := in.Validate(); err != nil {
			t.Fatal(seed, err)
		}
		for file, text := range Headers(name, in).Files {
			if err := os.WriteFile(filepath.Join(dir, file), text, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		c, cxx = append(c, "-include", name+"_sandbox.h"), append(cxx, "-include", name+"_sandbox.hpp")
	}
	for _, compiler := range []struct {
		words    string
		includes []string
	}{{"gcc -x c -std=c99 -pedantic", c}, {"gcc -x c -m32", c}, {"clang -x c --target=arm-linux-gnueabihf -ffreestanding", c}, {"g++ -x c++ -std=gnu++17", cxx}} {
		words := slices.Concat(strings.Fields(compiler.words+" -Wall -Wextra -Werror -fsyntax-only /dev/null"), compiler.includes)
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, words[0]), words[1:]...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%.3000s", compiler.words, err, output)
		}
	}
}

func TestWhatCannotBeBoundIsNamed(t *testing.T) {
	in := &cdecl.Interface{Version: cdecl.Version, Types: []cdecl.Type{
		{Kind: cdecl.Unsupported, Name: "__int128", Size: 16, Align: 16},
		{Kind: cdecl.Function},
		{Kind: cdecl.Struct, Name: "s", Size: 16, Align: 16, Fields: []cdecl.Field{{Name: "big"}}},
	}, Exports: []cdecl.Symbol{{Name: "wide", Type: 1}}}
	const want = "[wide: its result has a type that is not supported: __int128 the field s.big: its type is not supported, so it is an array of bytes: __int128]"
	if got := fmt.Sprint(Headers("t", in).Unbound); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
