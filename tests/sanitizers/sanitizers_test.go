package sanitizers

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var (
	all   = flag.Bool("all", false, "test at -O2 too, and on every ISA")
	alone = flag.Bool("alone", false, "build each program alone")
)

// A suite is the programs of one archive, in a folder.
type suite struct {
	dir      string
	programs []txtar.File
	plain    []string // files that are not instrumented
}

func readSuite(t *testing.T, name string) *suite {
	testenv.Long(t)
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	header, headerErr := os.ReadFile("testdata/common.h")
	if err := errors.Join(err, headerErr); err != nil {
		t.Fatal(err)
	}
	s := &suite{dir: t.TempDir()}
	s.write(t, "common.h", string(header))
	for _, file := range archive.Files {
		if s.write(t, file.Name, string(file.Data)); strings.HasPrefix(file.Name, "plain_") {
			s.plain = append(s.plain, file.Name)
		} else {
			s.programs = append(s.programs, file)
		}
	}
	return s
}

func (s *suite) write(t *testing.T, name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func (s *suite) run(t *testing.T, environment string, words ...string) (stderr string, status int) {
	var messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = s.dir, &messages
	cmd.Env = append(os.Environ(), "ASAN_OPTIONS=", "LSAN_OPTIONS=", "UBSAN_OPTIONS=", environment)
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return messages.String(), cmd.ProcessState.ExitCode()
}

func (s *suite) build(t *testing.T, words ...[]string) {
	t.Helper()
	if stderr, status := s.run(t, "LC_ALL=C", slices.Concat(words...)...); status != 0 {
		t.Fatalf("%s:\n%s", words, stderr)
	}
}

// join writes two sources, C and C++, that hold all the programs.
func (s *suite) join(t *testing.T) []string {
	units := map[string]string{".c": "", ".cc": ""}
	choices := ""
	for _, program := range s.programs {
		suffix := filepath.Ext(program.Name)
		main, linkage := "main_of_"+strings.TrimSuffix(program.Name, suffix), ""
		if suffix == ".cc" {
			linkage = fmt.Sprintf("extern \"C\" int %s();\n", main)
		} else {
			linkage = fmt.Sprintf("__attribute__((noinline)) int %s();\n", main)
		}
		units[suffix] += fmt.Sprintf("%s#define main %s\n#include %q\n#undef main\n", linkage, main, program.Name)
		choices += fmt.Sprintf("int %s();\nif (!strcmp(argv[1], %q)) return %[1]s(argc, argv);\n", main, program.Name)
	}
	s.write(t, "all.c", units[".c"])
	s.write(t, "all.cc", units[".cc"])
	s.write(t, "all_main.c", "int main(int argc, char **argv) {\n"+choices+"abort();\n}\n")
	return []string{"all_main.c", "all.c", "all.cc"}
}

// each builds the programs with these flags, natively too if asked, and checks each.
func (s *suite) each(t *testing.T, flags []string, native bool, check func(t *testing.T, program txtar.File, arches []string)) {
	levels, arches := []string{"-O0"}, []string{"host"}
	if *all {
		levels, arches = []string{"-O0", "-O2"}, testenv.Arches(t)
	}
	driver := testenv.Driver(t)
	for _, level := range levels {
		common := []string{level, "-g", "-w", "-D_GNU_SOURCE", "-include", "common.h"}
		build := func(t *testing.T, sources []string) {
			var plain []string
			for _, source := range s.plain {
				plain = append(plain, source+".o")
				s.build(t, []string{driver, "cc", "-c", source, "-o", source + ".o"}, common)
			}
			s.build(t, []string{driver, "cc", "-o", "ours.pexe"}, common, flags, sources, plain, []string{"-lc++"})
			for _, arch := range arches {
				s.build(t, []string{driver, "translate", "--arch", arch, level, "ours.pexe", "-o", arch + ".nexe"})
			}
			if native {
				s.build(t, []string{testenv.Tool(t, "clang"), "-m32", "-o", "native", "-D_GLIBCXX_SANITIZE_VECTOR", "-fsanitize-link-c++-runtime"},
					common, flags, sources, []string{"-fno-omit-frame-pointer", "-lstdc++"})
			}
		}
		t.Run(level, func(t *testing.T) {
			if !*alone {
				build(t, s.join(t))
			}
			for _, program := range s.programs {
				t.Run(program.Name, func(t *testing.T) {
					if *alone {
						build(t, []string{program.Name})
					}
					check(t, program, arches)
				})
			}
		})
	}
}

func (s *suite) runOurs(t *testing.T, environment, arch, name string) (stderr string, status int) {
	return s.run(t, environment, testenv.Driver(t), "run", arch+".nexe", name)
}

var (
	address = regexp.MustCompile(`0x[0-9a-f]+`)
	frame   = regexp.MustCompile(`^    #\d+ 0x`)
	// A frame in one of the small programs. Its column is left out, since ISAs differ in what they merge.
	ownFrame = regexp.MustCompile(`^    #\d+ 0x in (.+) (?:\S*/)?(\w+\.cc?:\d+)`)
	// The lines that say what happened, and the part of each that does not depend on the machine.
	statement = regexp.MustCompile(`ERROR: \w+: .*?( at pc | \(pc |$)|^(READ|WRITE) .*|caused by a .*|.* is located .*|.* (here|from):$|` +
		`^    \[\d.*|^  (This frame|size of|object passed).*|.*(runtime error|note): .*|^SUMMARY: \w+: (\d.*|\S+)`)
	folder = regexp.MustCompile(`\.?/[\w/.-]*/|\./`)
)

// digest keeps a report's statements, and the innermost frame of each backtrace that is in the program's source.
func digest(report, program string, status int) []string {
	lines, wantsFrame := []string{fmt.Sprint("exit status ", status)}, false
	for line := range strings.Lines(address.ReplaceAllString(report, "0x")) {
		line = strings.TrimRight(line, "\n")
		if frame.MatchString(line) {
			wantsFrame = wantsFrame || strings.HasPrefix(line, "    #0 ")
			if match := ownFrame.FindStringSubmatch(line); wantsFrame && match != nil && strings.HasPrefix(match[2], program+":") {
				lines, wantsFrame = append(lines, "in "+match[1]+" at "+match[2]), false
			}
		} else if strings.Contains(line, " global variable ") && !strings.Contains(line, program+":") {
			continue // a neighbour from another program, which the linker has happened to put there
		} else if said := statement.FindString(line); said != "" {
			lines = append(lines, folder.ReplaceAllString(said, ""))
		}
	}
	return lines
}

func compareWithNative(t *testing.T, name, environment string, flags ...string) {
	s := readSuite(t, name)
	s.each(t, flags, true, func(t *testing.T, program txtar.File, arches []string) {
		native, status := s.run(t, environment, "./native", program.Name)
		want := digest(native, program.Name, status)
		comment, _, _ := strings.Cut(strings.TrimPrefix(string(program.Data), "// "), "\n")
		if text := strings.Join(want, "\n"); !strings.Contains(text, comment) || !strings.Contains(text, program.Name+":") {
			t.Fatalf("the native report lacks %q, or a line of the program:\n%s", comment, native)
		}
		for _, arch := range arches {
			ours, status := s.runOurs(t, environment, arch, program.Name)
			if diff := cmp.Diff(want, digest(ours, program.Name, status)); diff != "" {
				t.Fatalf("native (-) and %s (+) differ:\n%s\nours in full:\n%s", arch, diff, ours)
			}
		}
	})
}

func TestMemoryErrors(t *testing.T) {
	t.Parallel()
	compareWithNative(t, "address", "ASAN_OPTIONS=print_legend=0", "-fsanitize=address")
}

// After some checks the operation itself would fault, so those end the program.
func TestUndefinedOperations(t *testing.T) {
	t.Parallel()
	compareWithNative(t, "undefined", "UBSAN_OPTIONS=print_stacktrace=1:report_error_type=1",
		"-fsanitize=undefined,implicit-integer-truncation,unsigned-integer-overflow",
		"-fno-sanitize-recover=null,integer-divide-by-zero")
}

func TestCorrectPrograms(t *testing.T) {
	t.Parallel()
	s := readSuite(t, "correct")
	s.each(t, []string{"-fsanitize=address,undefined"}, false, func(t *testing.T, program txtar.File, arches []string) {
		for _, arch := range arches {
			if stderr, status := s.runOurs(t, "ASAN_OPTIONS=", arch, program.Name); stderr != "" || status != 0 {
				t.Fatalf("on %s the status is %d:\n%s", arch, status, stderr)
			}
		}
	})
}
