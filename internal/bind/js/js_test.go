package js

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/bind/bindtest"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

func generate(in *cdecl.Interface) (*bind.Output, error) {
	return Generate(&bind.Library{Name: "lib", Interface: in, Modules: []bind.Module{{Bytes: new(wasm.File).Bytes()}}})
}

// judge has tsc check each package's declarations, and Node.js import it. It returns the names that each exports.
func judge(t *testing.T, interfaces ...*cdecl.Interface) (exports [][]string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.Symlink(testenv.NodeModules(t), filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	tsc, script := strings.Fields("--noEmit --strict --module nodenext --target es2022 --lib es2022"), ""
	for i, in := range interfaces {
		output, err := generate(in)
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := generate(in); !reflect.DeepEqual(output, again) {
			t.Errorf("a second run differs for interface %d", i)
		}
		if err := output.Write(filepath.Join(dir, fmt.Sprint(i))); err != nil {
			t.Fatal(err)
		}
		tsc, script = append(tsc, fmt.Sprint(i, "/index.d.ts")), script+fmt.Sprintf("await import('./%d/index.js'),", i)
	}
	run := func(program string, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return out
	}
	run(filepath.Join(testenv.NodeModules(t), ".bin/tsc"), tsc...)
	out := run(testenv.Tool(t, "node"), "--input-type=module", "-e", "console.log(JSON.stringify(["+script+"].map(Object.keys)))")
	if err := json.Unmarshal(out, &exports); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return exports
}

// awkwardNames mean something in JavaScript, in TypeScript or in the package, or become the same.
var awkwardNames = strings.Fields(reservedTypes + " " + reservedConstants + " " + reservedMethods + ` _ $ a a_2 a² a³ a_ é 名 ⸯ uint8 nothing
	arg1 args unnamed URL Object Promise Symbol table require exports async of get set is declare namespace module global prototype NaN`)

func TestEveryInterfaceCompiles(t *testing.T) {
	var interfaces []*cdecl.Interface
	for seed := range uint64(30) {
		r, names := rand.New(rand.NewPCG(seed, 0)), slices.Clone(awkwardNames)
		r.Shuffle(len(names), reflect.Swapper(names))
		interfaces = append(interfaces, bindtest.RandomInterface(r, names[:20]))
	}
	// And each name as every kind of declaration.
	all := &cdecl.Interface{Version: cdecl.Version, Types: []cdecl.Type{{Kind: cdecl.Bool, Size: 1, Align: 1}, {Kind: cdecl.Function, Params: []cdecl.TypeID{0}}}}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(awkwardNames))) {
		all.Types = append(all.Types, cdecl.Type{Kind: cdecl.Struct, Name: name, Size: 1, Align: 1, Fields: []cdecl.Field{{Name: name}}})
		all.Exports = append(all.Exports, cdecl.Symbol{Name: name, Type: 1, Parameters: []string{name}})
		all.Constants = append(all.Constants, cdecl.Constant{Name: name})
	}
	exports := judge(t, append(interfaces, all, &cdecl.Interface{Version: cdecl.Version})...)
	if with, without := exports[len(exports)-2], exports[len(exports)-1]; len(with) != len(without)+len(all.Constants) {
		t.Errorf("a constant hides another export: %q", with)
	}
}

func TestTextStaysText(t *testing.T) {
	in := &cdecl.Interface{Version: cdecl.Version, Exports: []cdecl.Symbol{{Name: "v", Type: 0}, {Name: "f", Type: 1}}, Types: []cdecl.Type{
		{Kind: cdecl.Unsupported, Name: "x */ } ) `\"; export const injected = ${1} </script> %d /*"}, {Kind: cdecl.Function},
	}}
	if exports := judge(t, in); slices.Contains(exports[0], "injected") {
		t.Error("a type's name became code")
	}
	in.Exports[0].Name = "v\nthrow 1"
	if _, err := generate(in); err == nil {
		t.Error("a name with a line break was taken")
	}
}

func TestClashesDoNotDependOnOrder(t *testing.T) {
	want := map[string]string{"close": "close_3", "close_2": "close_2", "a²": "a__2", "a_": "a_", "été": "été", "new": "new", "a$b": "a$b"}
	for range 5 { // a map's order is random
		s, got := scope{reserved: reservedMethods}, map[string]*string{}
		for name := range want {
			got[name] = new(string)
			s.ask(got[name], name, declared)
		}
		s.settle()
		for name := range want {
			if *got[name] != want[name] {
				t.Errorf("%s became %s, want %s", name, *got[name], want[name])
			}
		}
	}
}

func TestReservesWhatTheRuntimeExports(t *testing.T) {
	text, _ := runtimeFiles.ReadFile("runtime/api.d.ts")
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^export (?:declare )?\w+ (\w+)`).FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(names)), strings.Fields(apiNames)); diff != "" {
		t.Error(diff)
	}
}

func FuzzGenerate(f *testing.F) {
	f.Add(literal(bindtest.RandomInterface(rand.New(rand.NewPCG(0, 1)), awkwardNames)))
	f.Fuzz(func(t *testing.T, text []byte) {
		in, err := cdecl.Parse(text)
		if err != nil {
			return
		}
		if output, err := generate(in); err == nil {
			declarations := string(output.Files["index.d.ts"])
			_, declarations, _ = strings.Cut(declarations, "\nimport ")
			if strings.Count(declarations, "  /** ")+strings.Count(declarations, "\n/** ") < strings.Count(declarations, "*/") {
				t.Errorf("a comment ends early:\n%s", declarations)
			}
		}
	})
}
