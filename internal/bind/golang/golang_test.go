package golang

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/bind/bindtest"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

var fileSet = token.NewFileSet()

var imports = sync.OnceValue(func() types.Importer {
	return importer.ForCompiler(fileSet, "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
})

// generate has Go's type checker judge the package, with the sizes of a 32-bit and of a 64-bit host.
func generate(t *testing.T, in *cdecl.Interface) (checked *types.Package, output *bind.Output) {
	t.Helper()
	output, err := Generate(&bind.Library{Name: "lib", Interface: in, Modules: []bind.Module{{Target: isa.All[0]}}})
	if err != nil {
		t.Fatal(err)
	}
	var files []*ast.File
	for _, name := range []string{"bindings.go", "module_other.go"} {
		file, err := parser.ParseFile(fileSet, name, output.Files[name], 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	for _, arch := range []string{"arm", "amd64"} {
		config := types.Config{Importer: imports(), Sizes: types.SizesFor("gc", arch)}
		if checked, err = config.Check("lib", fileSet, files, nil); err != nil {
			t.Fatalf("%v\n%s", err, output.Files["bindings.go"])
		}
	}
	return checked, output
}

var intType = cdecl.Type{Kind: cdecl.Int, Name: "int", Size: 4, Align: 4, Signed: true}

func TestClashesDoNotDependOnOrder(t *testing.T) {
	want := map[string]string{
		"adler32": "Adler32", "LZ4_compress_default": "LZ4CompressDefault", "luaL_error": "LuaLError", "été": "Été", "名": "X名", "_1": "X1",
		"getc": "Getc", "_getc": "Getc_2", "getc_": "Getc_3", "close": "Close_2", "write_byte": "WriteByte_2", "a$b": "AB",
	}
	for range 5 { // a map's order is random
		g := newGenerator(&cdecl.Interface{Types: []cdecl.Type{intType, {Kind: cdecl.Function}}})
		for name := range want {
			g.in.Exports = append(g.in.Exports, cdecl.Symbol{Name: name, Type: 1})
		}
		if err := g.plan(); err != nil {
			t.Fatal(err)
		}
		for _, s := range g.exports {
			if s.name != want[s.Name] {
				t.Errorf("%s became %s, want %s", s.Name, s.name, want[s.Name])
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	in := &cdecl.Interface{Version: cdecl.Version, Exports: []cdecl.Symbol{{Name: "v", Type: 0}, {Name: "f", Type: 1}}, Types: []cdecl.Type{
		{Kind: cdecl.Unsupported, Name: "+build x */ `\"; func Injected() {} //go:generate %d"}, {Kind: cdecl.Function},
	}}
	checked, output := generate(t, in)
	if checked.Scope().Lookup("Injected") != nil || strings.Contains(string(output.Files["bindings.go"]), "+build") {
		t.Errorf("a type's name became code:\n%s", output.Files["bindings.go"])
	}
	if len(output.Unbound) != 1 || output.Unbound[0].Name != "f" {
		t.Errorf("unbound: %v", output.Unbound)
	}
	in.Exports[0].Name = "v\nfunc init() {}"
	if _, err := Generate(&bind.Library{Name: "lib", Interface: in}); err == nil {
		t.Error("a name with a line break was taken")
	}
}

// awkwardNames mean something in Go or in the generated package, or become the same.
var awkwardNames = strings.Fields(`_ $ __ a a_ _a A A_2 New new Library lib host ctx context unsafe err result args fn in nil len error byte
	uint64 type func init close instance licenses pnaclBits pnacl_get set_a with_a new_a call_a a_pointer arg1 arg2 T1 bytes0 é ǅ 名 copy`)

func TestEveryInterfaceCompiles(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			in := bindtest.RandomInterface(rand.New(rand.NewPCG(seed, 0)), awkwardNames)
			_, first := generate(t, in)
			again, err := Generate(&bind.Library{Name: "lib", Interface: in})
			if err != nil || !slices.Equal(first.Files["bindings.go"], again.Files["bindings.go"]) {
				t.Errorf("a second run differs: %v", err)
			}
		})
	}
}

func FuzzGenerate(f *testing.F) {
	text, err := json.Marshal(bindtest.RandomInterface(rand.New(rand.NewPCG(0, 1)), awkwardNames))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		if in, err := cdecl.Parse(text); err == nil && newGenerator(in).plan() == nil {
			generate(t, in)
		}
	})
}
