package tests

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// TestLibraryScripts has one more command than other scripts: "interface PEXE" prints a library's interface.
func TestLibraryScripts(t *testing.T) {
	params := scriptParams(t, "testdata/library")
	params.Cmds["interface"] = func(ts *testscript.TestScript, _ bool, args []string) {
		in, err := interfaceOf([]byte(ts.ReadFile(args[0])))
		ts.Check(err)
		printInterface(ts.Stdout(), in)
	}
	testscript.Run(t, params)
}

func interfaceOf(pexe []byte) (*cdecl.Interface, error) {
	m, err := abi.ReadPexe(pexe)
	if err != nil {
		return nil, err
	}
	return abi.InterfaceOf(m)
}

func printInterface(w io.Writer, in *cdecl.Interface) {
	var lines []string
	for i, s := range slices.Concat(in.Exports, in.Imports) {
		kind := map[bool]string{true: "export", false: "import"}[i < len(in.Exports)]
		lines = append(lines, fmt.Sprintf("%s %s %s", kind, s.Name, spellType(in, s.Type, s.Parameters)))
	}
	for _, c := range in.Constants {
		lines = append(lines, "const "+spellConstant(c))
	}
	for id, c := range in.Types {
		if c.Kind == cdecl.Typedef {
			lines = append(lines, fmt.Sprintf("typedef %s %s", c.Name, spellType(in, c.Elem, nil)))
		} else if c.IsRecord() && c.Name != "" || c.Kind == cdecl.Enum {
			lines = append(lines, spellDefinition(in, &in.Types[id]))
		}
	}
	_, _ = fmt.Fprintln(w, strings.Join(lines, "\n"))
}

func spellConstant(c cdecl.Constant) string {
	if c.Unsigned {
		return fmt.Sprintf("%s=%du", c.Name, uint64(c.Value))
	}
	return fmt.Sprintf("%s=%d", c.Name, c.Value)
}

func spellDefinition(in *cdecl.Interface, c *cdecl.Type) string {
	head := strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Name))
	if c.Incomplete {
		return head
	}
	var members []string
	for _, f := range c.Fields {
		members = append(members, strings.TrimSuffix(fmt.Sprintf("%s %s @%d:%d", f.Name, spellType(in, f.Type, nil), f.Offset, f.Bits), ":0"))
	}
	for _, e := range c.Enumerators {
		members = append(members, spellConstant(e))
	}
	return fmt.Sprintf("%s size %d align %d {%s}", head, c.Size, c.Align, strings.Join(members, "; "))
}

func spellType(in *cdecl.Interface, id cdecl.TypeID, names []string) string {
	switch c := &in.Types[id]; {
	case c.Kind == cdecl.Pointer:
		return map[bool]string{false: "*", true: "*const "}[c.Const] + spellType(in, c.Elem, nil)
	case c.Kind == cdecl.Array && c.Incomplete:
		return "[]" + spellType(in, c.Elem, nil)
	case c.Kind == cdecl.Array:
		return fmt.Sprintf("[%d]%s", c.Length, spellType(in, c.Elem, nil))
	case c.Kind == cdecl.Function:
		var params []string
		for i, p := range c.Params {
			if params = append(params, spellType(in, p, nil)); names != nil {
				params[i] = strings.TrimSpace(names[i] + " " + params[i])
			}
		}
		if c.Variadic {
			params = append(params, "...")
		}
		return fmt.Sprintf("(%s) %s", strings.Join(params, ", "), spellType(in, c.Elem, nil))
	case c.IsRecord() && c.Name == "":
		return spellDefinition(in, c)
	case c.Kind == cdecl.Unsupported:
		return "<" + c.Name + ">"
	case c.IsRecord(), c.Kind == cdecl.Enum, c.Name == "":
		return strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Name))
	default:
		return c.Name
	}
}

// linkLibrary runs "pnacl cc --library" or "pnacl c++ --library" in a folder.
func linkLibrary(t *testing.T, dir, command string, args ...string) []byte {
	t.Helper()
	output := filepath.Join(t.TempDir(), "library.pexe")
	cmd := exec.CommandContext(t.Context(), testenv.Driver(t), append([]string{command, "--library", "-o", output}, args...)...)
	cmd.Dir = dir
	if messages, err := cmd.CombinedOutput(); err != nil || len(messages) > 0 {
		t.Fatalf("%v\n%s", err, messages)
	}
	return readBytes(t, output)
}

func readBytes(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// describeHeaders imports all that some headers declare, so that it needs none of the library's code.
func describeHeaders(t *testing.T, dir string, headers ...string) *cdecl.Interface {
	t.Helper()
	args := []string{"-O0", "-x", "c", os.DevNull, "-Wl,--export=free"}
	for _, header := range headers {
		args = append(args, "--import-header", header)
	}
	in, err := interfaceOf(linkLibrary(t, dir, "cc", args...))
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// TestRealHeaders finds the functions and the plain numbers of well-known headers by their house styles, and wants each.
func TestRealHeaders(t *testing.T) {
	number := regexp.MustCompile(`(?m)^#define\s+(\w+)\s+\(?(-?[1-9]\d*)\)?\s*(/\*.*)?$`)
	for _, library := range []struct {
		source, function, numbers string
		headers                   []string
		atLeast                   int
	}{
		{"zlib", `\bextern [^(;]*?(\w+) \(`, "zlib.h", []string{"zlib.h"}, 80},
		{"lua", `\bextern [^(;]*\((lua\w+)\) *\(`, "src/lua.h", []string{"src/lua.h", "src/lauxlib.h", "src/lualib.h"}, 150},
		{"sqlite", `(?m)^ *\w[\w *]*\b(sqlite3_\w+)\(`, "src/sqlite.h.in", []string{"src/sqlite.h.in"}, 280},
	} {
		t.Run(library.source, func(t *testing.T) {
			dir := testenv.Source(t, library.source)
			in := describeHeaders(t, dir, library.headers...)
			var wanted []string
			for _, header := range library.headers {
				text, err := exec.Command(testenv.Driver(t), "cc", "-E", "-P", "-x", "c", filepath.Join(dir, header)).Output()
				if err != nil {
					t.Fatal(err)
				}
				for _, match := range regexp.MustCompile(library.function).FindAllSubmatch(text, -1) {
					wanted = append(wanted, string(match[1]))
				}
			}
			slices.Sort(wanted)
			wanted = slices.Compact(wanted)
			var got []string
			for _, s := range in.Imports {
				got = append(got, s.Name)
			}
			if slices.Sort(got); len(wanted) < library.atLeast || !slices.Equal(got, wanted) {
				t.Errorf("the %d functions are %v, want the %d of %v", len(got), got, len(wanted), wanted)
			}
			for _, match := range number.FindAllStringSubmatch(string(readBytes(t, filepath.Join(dir, library.numbers))), -1) {
				if want := match[1] + "=" + match[2]; !slices.ContainsFunc(in.Constants, func(c cdecl.Constant) bool { return spellConstant(c) == want }) {
					t.Errorf("there is no constant %s", want)
				}
			}
			if i := slices.IndexFunc(in.Types, func(c cdecl.Type) bool { return c.Kind == cdecl.Unsupported }); i >= 0 {
				t.Errorf("a type is not supported: %s", in.Types[i].Name)
			}
		})
	}
}

// TestRandomStructs compares layouts with clang's sizeof, _Alignof and offsetof. The link itself refuses an import
// whose frame is not what clang's code passes.
func TestRandomStructs(t *testing.T) {
	const count = 300
	random := rand.New(rand.NewPCG(1, 2))
	types := []string{"char", "_Bool", "short", "unsigned", "long long", "float", "double", "void *", "_Complex float"}
	scalars := len(types)
	var header []byte
	for i := range count {
		name := fmt.Sprintf("%s s%d", []string{"struct", "struct", "union"}[random.IntN(3)], i)
		var fields, offsets string
		for j := range random.IntN(4) {
			member := types[random.IntN([]int{scalars, min(len(types), 60)}[random.IntN(2)])]
			if random.IntN(8) == 0 {
				fields += fmt.Sprintf("int f%d : %d;", j, 1+random.IntN(32))
				continue
			}
			fields += fmt.Sprintf("%s f%d%s;", member, j, []string{"", "", "", "", "[0]", "[1]", "[3]", " __attribute__((aligned(16)))"}[random.IntN(8)])
			offsets += fmt.Sprintf("#define s%[1]d_f%[2]d __builtin_offsetof(%[3]s, f%[2]d)\n", i, j, name)
		}
		types = append(types, name)
		header = fmt.Appendf(header, "%[1]s {%[2]s};\n%[3]s#define s%[4]d_size sizeof(%[1]s)\n#define s%[4]d_align _Alignof(%[1]s)\n%[1]s f%[4]d(%[5]s, %[1]s%[6]s);\n",
			name, fields, offsets, i, types[random.IntN(len(types))], []string{"", ", ..."}[random.IntN(2)])
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "random.h"), header, 0o666); err != nil {
		t.Fatal(err)
	}
	in, ours := describeHeaders(t, dir, "random.h"), map[string]uint32{}
	for _, c := range in.Types {
		ours[c.Name+"_size"], ours[c.Name+"_align"] = c.Size, c.Align
		for _, f := range c.Fields {
			ours[c.Name+"_"+f.Name] = f.Offset
		}
	}
	for _, c := range in.Constants {
		if got, ok := ours[c.Name]; !ok || int64(got) != c.Value {
			t.Errorf("%s is %d, but clang says %d", c.Name, got, c.Value)
		}
	}
	if len(in.Imports) != count || len(in.Constants) < 2*count {
		t.Errorf("there are only %d functions and %d constants", len(in.Imports), len(in.Constants))
	}
}
