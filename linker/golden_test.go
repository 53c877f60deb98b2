package linker

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/linker/internal/irimport"
	"github.com/rules-pnacl/pnacl/toolchain"
)

var findToolchain = sync.OnceValues(func() (*toolchain.Toolchain, error) { return toolchain.Find(toolchain.Options{}) })

func testToolchain(t testing.TB) *toolchain.Toolchain {
	t.Helper()
	tools, err := findToolchain()
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

// compile makes an object of a C, C++ or LLVM source, as its name says.
func compile(t testing.TB, name, source string, flags ...string) []byte {
	t.Helper()
	if path.Ext(name) == ".ll" {
		return assemble(t, name, source)
	}
	dir, tools := t.TempDir(), testToolchain(t)
	if err := os.WriteFile(filepath.Join(dir, name), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	args := slices.Concat(tools.CompileFlags(), flags, []string{"-w", "-c", "-emit-llvm", "-o", "-", name})
	object, err := llvm.At(tools.LLVM).Filter(t.Context(), llvm.Command{Tool: "clang", Args: args, Dir: dir}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

// assemble starts no process for text that llir can read.
func assemble(t testing.TB, name, source string) []byte {
	if m, err := irimport.Parse(name, source); err == nil && !strings.Contains(source, "!") {
		return irtest.Encode(t, m)
	}
	return irtest.Assemble(t, source)
}

func archiveOf(t testing.TB, members ...archive.Member) []byte {
	t.Helper()
	a := &archive.Archive{Members: members}
	if err := a.Index(); err != nil {
		t.Fatal(err)
	}
	data, err := a.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// tinyLibc is all that a link needs of a libc.
const tinyLibc = `
declare i32 @main(i32, i8**, i8**)
define void @_start() {
  %status = call i32 @main(i32 0, i8** null, i8** null)
  store volatile i32 %status, i32* inttoptr (i32 65536 to i32*)
  ret void
}
define void @__pnacl_thread_main(i8* %arg) { ret void }
`

func tinyLibcInput(t testing.TB, more ...archive.Member) Input {
	start := archive.Member{Name: "start.o", Data: assemble(t, "start.ll", tinyLibc)}
	return Input{Name: libcName, Data: archiveOf(t, append(more, start)...)}
}

// A goldenCase is a file in testdata. Its sections are:
//
//	config      fields of goldenCase, as JSON
//	a.c, b.ll   sources of the objects a.o and b.o
//	x.a/c.ll    the source of a member of an archive; those of libc.a join tinyLibc
//	raw/NAME    the input NAME, as it is
//	want        what the link says, then the error or the module that it gives
type goldenCase struct {
	Config
	Flags []string // for clang
	Whole string   // the archive to link whole
	Show  string   // "map" adds the link map, "nothing" leaves out the module
}

func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			sections, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := &sections.Files[len(sections.Files)-1]
			got := loadCase(t, sections.Files[:len(sections.Files)-1]).run(t)
			if flag.Lookup("update").Value.String() == "true" {
				want.Data = []byte(got)
				if err := os.WriteFile(file, txtar.Format(sections), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := gocmp.Diff(string(want.Data), got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func loadCase(t *testing.T, files []txtar.File) *goldenCase {
	c := &goldenCase{Config: Config{Toolchain: testToolchain(t), NoLibc: true}}
	members := map[string][]archive.Member{}
	for _, f := range files {
		folder, name := path.Split(f.Name)
		folder = strings.TrimSuffix(folder, "/")
		object := strings.TrimSuffix(name, path.Ext(name)) + ".o"
		switch {
		case f.Name == "config":
			if err := json.Unmarshal(f.Data, c); err != nil {
				t.Fatal(err)
			}
		case folder == "raw":
			c.Inputs = append(c.Inputs, Input{Name: name, Data: f.Data})
		case folder == "":
			c.Inputs = append(c.Inputs, Input{Name: object, Data: compile(t, name, string(f.Data), c.Flags...)})
		default:
			if members[folder] == nil && folder != libcName {
				c.Inputs = append(c.Inputs, Input{Name: folder, WholeArchive: folder == c.Whole})
			}
			members[folder] = append(members[folder], archive.Member{Name: object, Data: compile(t, name, string(f.Data), c.Flags...)})
		}
	}
	for i, in := range c.Inputs {
		if members[in.Name] != nil {
			c.Inputs[i].Data = archiveOf(t, members[in.Name]...)
		}
	}
	if !c.Relocatable {
		c.Inputs = append(c.Inputs, tinyLibcInput(t, members[libcName]...))
	}
	return c
}

var incidental = regexp.MustCompile(`^(target |attributes |!.*clang version)`)

func (c *goldenCase) run(t *testing.T) string {
	var said strings.Builder
	if c.Log = &said; c.Show == "map" {
		c.Map = &said
	}
	output, err := Link(pass.Verifying(t.Context()), c.Config)
	if err != nil {
		return said.String() + "error: " + err.Error() + "\n"
	}
	if c.Show == "" && c.Strip == StripNone { // what legalization does is tested where it is done
		end := slices.IndexFunc(phases, func(p phase) bool { return p.Name == "simplify" })
		c.Log = nil
		if output, err = run(t.Context(), c.Config, append(phases[:end:end], phases[len(phases)-1])); err != nil {
			t.Fatal(err)
		}
	}
	text := irtest.Tidy(string(irtest.Filter(t, withoutComponents(t, output), "opt", "-S", "-passes=verify")))
	for line := range strings.Lines(text) {
		if c.Show == "" && line != "\n" && !incidental.MatchString(line) {
			said.WriteString(line)
		}
	}
	return cmp.Or(said.String(), "linked\n")
}

// withoutComponents keeps libc's version out of the goldens. tests/release checks that list.
func withoutComponents(t *testing.T, output []byte) []byte {
	m, err := bitcode.Read(output)
	if err != nil {
		t.Fatal(err)
	}
	abi.SetComponents(m, nil)
	return irtest.Encode(t, m)
}
