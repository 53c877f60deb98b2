package validate

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// testdata/programs/ISA.txtar holds small assembly programs. What comes before the first is assembled once, for macros and
// directives. A program's name is the rule that it breaks or "good", a slash, a title, and then any options:
//
//	-- memory/unmasked-index hosted frame=256 --
//
// "hosted" or "library" makes it a library, and "frame" sets the limit on frames, which is otherwise 4096. In a program:
//
//   - A label at the start of a line starts a function, unless it begins with a dot or a digit. The first is the entry point.
//   - The lines from ".data" to ".text" or the end are read-only data. "image" is the address of the header.
//   - The label "bad" starts no function. It marks the instruction that the error must name.
//   - Labels are the program's own, so another may use the same.

const fewestBadPrograms = 60

var triples = map[string]string{
	"x86-32": "i686-linux-gnu", "x86-64": "x86_64-linux-gnu", "arm": "armv7-linux-gnueabihf",
	"aarch64": "aarch64-linux-gnu", "riscv64": "riscv64-linux-gnu",
}

type program struct {
	name  string
	rule  Rule // or empty
	image []byte
	bad   int64 // where the label is, or 0
}

// testPrograms checks that each of an ISA's programs gets its verdict.
func testPrograms(t *testing.T, isa string) {
	bad := 0
	for _, p := range assemblePrograms(t, isa) {
		_, err := Check(p.image)
		refusal, _ := errors.AsType[*Error](err)
		requireSameInParts(t, p.image, err)
		switch {
		case p.rule == "" && err != nil:
			t.Errorf("%s: %v", p.name, err)
		case p.rule == "":
		case refusal == nil:
			t.Errorf("%s: accepted", p.name)
		case refusal.Rule != p.rule:
			t.Errorf("%s: refused for another rule: %v", p.name, err)
		case p.bad != 0 && refusal.At != p.bad:
			t.Errorf("%s: refused at %#x, not %#x: %v", p.name, refusal.At, p.bad, err)
		default:
			bad++
		}
	}
	if bad < fewestBadPrograms {
		t.Errorf("%d programs are refused for their rule, want at least %d", bad, fewestBadPrograms)
	}
}

// requireSameInParts cuts even a small image into parts, which must accept it only if the whole was accepted.
func requireSameInParts(t testing.TB, image []byte, verdict error) {
	header, err := ReadHeader(image)
	for parts := 2; err == nil && ISAs[header.ISAName()] != nil && parts <= mostParts; parts++ {
		if check(ISAs[header.ISAName()], image, header, parts) == nil && verdict != nil {
			t.Errorf("%d parts accept an image that is refused whole: %v", parts, verdict)
		}
	}
}

func assemblePrograms(t testing.TB, isa string) []program {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "programs", isa+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	return assemble(t, isa, archive)
}

// assemble links every program at the same address, and has them written one after another.
func assemble(t testing.TB, isa string, archive *txtar.Archive) []program {
	source, script, place := bytes.NewBuffer(slices.Clone(archive.Comment)), new(bytes.Buffer), "0"
	for i, file := range archive.Files {
		fmt.Fprintf(source, ".section .p%d,\"ax\"\n%s", i, imageSource(t, isa, file, i))
		fmt.Fprintf(script, ".p%d %#x : AT(%s) { *(.p%[1]d) }\n", i, FixedAddress, place)
		place = fmt.Sprintf("LOADADDR(.p%d) + SIZEOF(.p%[1]d)", i)
	}
	dir := t.TempDir()
	writeFile(t, dir, "all.s", source.Bytes())
	writeFile(t, dir, "all.ld", fmt.Appendf(nil, "SECTIONS {\n%s}\n", script))
	runTool(t, dir, "llvm-mc", "-triple="+triples[isa], "-filetype=obj", "all.s", "-o", "all.o")
	runTool(t, dir, "ld.lld", "-T", "all.ld", "-e0", "--no-check-sections", "--no-relax", "all.o", "-o", "all")
	rest := runTool(t, dir, "llvm-objcopy", "-O", "binary", "all", "-")

	var programs []program
	for _, file := range archive.Files {
		rule, _, _ := strings.Cut(file.Name, "/")
		size := word(rest, 16) // Header.Size
		programs = append(programs, program{file.Name, Rule(strings.TrimPrefix(rule, "good")), rest[:size:size], word(rest, size)})
		rest = rest[size+4:]
	}
	return programs
}

var (
	labelPattern = regexp.MustCompile(`(?m)^[A-Za-z_.][\w.]*:`)
	namePattern  = regexp.MustCompile(`[\w.]+`)
)

// imageSource is the assembly of a whole image, and then of a word with the offset of the label "bad".
func imageSource(t testing.TB, isa string, file txtar.File, number int) string {
	call, frame, bad := "0", "4096", "0"
	for _, option := range strings.Fields(file.Name)[1:] {
		if limit, ok := strings.CutPrefix(option, "frame="); ok {
			frame = limit
		} else if option == "hosted" || option == "library" {
			call = ".Lcode - image"
		} else {
			t.Fatalf("%s: unknown option %q", file.Name, option)
		}
	}
	var code, data, functions, names strings.Builder
	part, count := &code, 0
	for line := range strings.Lines(string(file.Data)) {
		label := strings.TrimSuffix(labelPattern.FindString(line), ":")
		switch directive := strings.TrimSpace(line); {
		case directive == ".data":
			part, line = &data, ""
		case directive == ".text":
			part, line = &code, ""
		case label == "bad":
			bad = "bad - image"
		case part == &code && label != "" && label[0] != '.':
			fmt.Fprintf(&functions, ".Lentry%d: .long %s - .Lentry%[1]d, .Lname%[1]d - .Lentry%[1]d\n", count, label)
			fmt.Fprintf(&names, ".Lname%d: .byte %s0\n", count, strings.ReplaceAll(fmt.Sprintf("% #x ", label), " ", ","))
			count++
		}
		part.WriteString(line)
	}
	text := fmt.Sprintf(`image: .long %d
.ascii %q
.zero %d
.long .Lend - image, .Lcode - image, %s, .Lfunctions - image, %d, .Lcode - image, .Lcode - image, %s
.long .Lcode - 4 - image, 0, 0, 0, %d, %[7]d, 0
.Lfunctions:
%s%s.balign 16, 0
%s.long 0
.balign 16, 0
.Lcode:
%s.Lend: .long %s
`, Version, isa, len(Header{}.ISA)-len(isa), frame, count, call, PageSize, &functions, &names, &data, &code, bad)

	labels := labelPattern.FindAllString(text, -1)
	return namePattern.ReplaceAllStringFunc(text, func(name string) string {
		if slices.Contains(labels, name+":") {
			return name + "_" + strconv.Itoa(number)
		}
		return name
	})
}

func writeFile(t testing.TB, dir, name string, data []byte) {
	if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
		t.Fatal(err)
	}
}

// FindTool is set by tool_test.go.
var FindTool func(t testing.TB, name string) string

func runTool(t testing.TB, dir, tool string, args ...string) []byte {
	var stderr bytes.Buffer
	cmd := exec.Command(FindTool(t, tool), args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, &stderr)
	}
	return out
}
