package bind

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// TestRealHeaders binds all that real headers declare. Only the types matter here, so each function gets an empty body.
func TestRealHeaders(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	m, lua := newModule(t), filepath.Join(testenv.Source(t, "lua"), "src")
	m.write("sqlite3.h", strings.ReplaceAll(read(t, filepath.Join(testenv.Source(t, "sqlite"), "src/sqlite.h.in")), "--VERSION-NUMBER--", "3040001"))
	for _, c := range []struct {
		name          string
		headers, want []string
	}{
		{"zlib", []string{filepath.Join(testenv.Source(t, "zlib"), "zlib.h")}, []string{
			"Adler32(ctx context.Context, adler uint32, buf host.Arg[byte], len uint32) (uint32, error)", "type ZStream struct {", "Z_BUF_ERROR = -5",
		}},
		{"lua", []string{lua + "/lua.h", lua + "/lauxlib.h", lua + "/lualib.h"}, []string{
			"NewLuaCFunction(fn LuaCFunction)", "LuaopenBasePointer() host.Ptr[LuaCFunction]", "type LuaState struct{}", "LUA_REGISTRYINDEX = -1001000",
		}},
		{"sqlite", []string{"sqlite3.h"}, []string{
			"ppDb host.Arg[host.Ref[Sqlite3]]", "NewSqlite3ExecCallback(", "xFinal host.Arg[Sqlite3CreateFunctionV2XFinal]", "args ...any", "SQLITE_IOERR_READ = 266",
		}},
	} {
		link, includes := []string{"cc", "--library", "-O0", "-w", "-std=gnu23", "c.i", "-o", c.name + ".pexe"}, ""
		for _, header := range c.headers {
			link, includes = append(link, "--export-header="+header), includes+"#include \""+header+"\"\n"
		}
		m.write("all.h", includes)
		m.write("c.i", withBodies(m.pnacl("cc", "-E", "-P", "-xc", "all.h")))
		m.pnacl(link...)
		if warnings := m.pnacl("bind", "--lang=go", "--arch=host", "-O0", "-o", c.name, c.name+".pexe"); warnings != "" {
			t.Error(warnings)
		}
		if warnings := m.pnacl("bind", "--lang=js", "--package=c", "-O0", "-o", "js/"+c.name, c.name+".pexe"); warnings != "" {
			t.Error(warnings)
		}
		source := strings.Join(strings.Fields(m.files(c.name)["bindings.go"]), " ")
		for _, want := range c.want {
			if !strings.Contains(source, want) {
				t.Errorf("the package %s lacks %s", c.name, want)
			}
		}
	}
	m.goCommand(runtime.GOARCH, "vet", "./zlib", "./lua", "./sqlite")
	m.tsc("js/zlib/index.d.ts", "js/lua/index.d.ts", "js/sqlite/index.d.ts")
}

var libraryFunction = regexp.MustCompile(`(?s)^[^(]*\(?\b(sqlite3|lua|zlib|zError|gz|deflate|inflate|adler32|crc32|get_crc|(un)?compress)\w*\)? *\(.*\)$`)

// withBodies turns the library's prototypes in preprocessed C into definitions.
func withBodies(text string) string {
	var out strings.Builder
	start, depth := 0, 0
	for i, c := range text {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ';' && depth == 0:
			declaration := strings.TrimSpace(text[start:i])
			if start = i + 1; !strings.HasPrefix(declaration, "typedef") && libraryFunction.MatchString(declaration) {
				declaration += " { __builtin_trap(); }"
			}
			out.WriteString(declaration + ";\n")
		}
	}
	return out.String()
}
