package cc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// A stage says where "pnacl cc" stops. An earlier one wins, as in clang.
type stage int

const (
	stageFrontEnd stage = iota // -E, -M, -fsyntax-only: clang makes no code
	stageText                  // -S
	stageObject                // -c
	stageLink
)

// A source is an input that has to be compiled.
type source struct {
	path, language string
	text           []byte // if not nil, what clang reads on its standard input
	origin         string // the file that text was rewritten from, if any
}

// A ccLine is clang's command line, sorted by who needs each word.
type ccLine struct {
	cxx       bool
	stage     stage
	output    string
	sources   []source
	objects   []string // inputs for the linker alone
	compile   []string // flags for clang
	link      []string // words for the linker, the paths of all inputs among them
	assembler []string // flags for the assembler of data
	queries   []string // -dumpmachine and its kind
	optLevel  int
	simd      simdFlags
	sanitize  sanitizers
	arch      string

	language                                  string // the -x in force
	depends, depFile, depTarget               bool   // -MD or -MMD; -MF; -MT or -MQ
	emitLLVM, portability, debug, userDepends bool
	portabilityError                          string // the last of -Werror=portability and -Wno-error=portability
	secretError                               string // the same for -Werror=secret
	noStdInc, noStdIncCXX, noLibCXX           bool
	precompile                                bool   // --precompile, which makes a compiled module
	prefix                                    string // where ports are installed, if a build has named one
}

// compiledModule is the language of a C++ module that --precompile has written.
const compiledModule = "pcm"

// languages gives the language of a file by its suffix, in the words of -x.
var languages = map[string]string{
	".c": "c", ".i": "cpp-output", ".h": "c-header",
	".cc": "c++", ".cpp": "c++", ".cxx": "c++", ".c++": "c++", ".cp": "c++", ".C": "c++", ".CC": "c++", ".CPP": "c++",
	".ii": "c++-cpp-output", ".hh": "c++-header", ".hpp": "c++-header", ".hxx": "c++-header", ".H": "c++-header",
	".cppm": "c++-module", ".ccm": "c++-module", ".cxxm": "c++-module", ".c++m": "c++-module", ".iim": "c++-module-cpp-output",
	".pcm": compiledModule, ".CXX": "c++", ".C++": "c++",
	".ll": "ir", ".s": "assembler", ".S": "assembler-with-cpp", ".sx": "assembler-with-cpp",
}

// separateValue lists clang's flags whose value may be the next word.
var separateValue = strings.Fields(`
	-o -x -l -L -u -z -e -T -rpath -Xlinker -target -arch -j --arch --sysroot --output --language
	--export-header --import-header
	-MF -MT -MQ -MJ -D -U -I -A -B -F -include -imacros -include-pch -isystem -isystem-after -iquote
	-idirafter -iprefix -iwithprefix -iwithprefixbefore -iwithsysroot -isysroot -cxx-isystem -ivfsoverlay
	-Xclang -Xpreprocessor -Xassembler -Xanalyzer -mllvm -resource-dir -dumpdir --param --std --config
	--include --imacros --include-directory --define-macro --undefine-macro
	-mthread-model -meabi -dependency-file -serialize-diagnostics --serialize-diagnostics`)

// parseCC sorts clang's command line. Flags that it does not know go to clang, which judges them.
func parseCC(s *cli.Session, args []string, cxx bool) (*ccLine, error) {
	args, err := cli.ExpandResponseFiles(args)
	if err != nil {
		return nil, err
	}
	line := &ccLine{cxx: cxx, stage: stageLink, optLevel: -1, prefix: cli.PortPrefix()}
	for words := cli.WordList(args); len(words) > 0; {
		flag := words.Next()
		if flag == cli.StandardStream || !strings.HasPrefix(flag, "-") {
			line.addInput(flag)
			continue
		}
		if flag == "--" {
			for len(words) > 0 {
				line.addInput(words.Next())
			}
			break
		}
		if taken, err := s.TakePassFlag(flag, &words); err != nil {
			return nil, err
		} else if taken {
			continue
		}
		whole := []string{flag}
		name, value := splitJoined(flag)
		if slices.Contains(separateValue, flag) {
			if value, err = words.Value(flag); err != nil {
				return nil, err
			}
			whole = append(whole, value)
		}
		if taken, err := takeCommonFlag(s, name, value); err != nil {
			return nil, err
		} else if !taken {
			if err := line.addFlag(name, value, whole); err != nil {
				return nil, err
			}
		}
	}
	macros, err := line.simd.macros()
	if err != nil {
		return nil, err
	}
	line.compile = append(macros, line.compile...)
	if s.Verbose {
		line.compile = append(line.compile, "-v") // CMake reads the include paths from it
	}
	if info, err := os.Stat(line.prefix + "/include"); line.prefix != "" && !line.noStdInc && err == nil && info.IsDir() {
		line.compile = append(line.compile, "-isystem", line.prefix+"/include", "-ffile-prefix-map="+line.prefix+"=/pnacl/prefix")
	}
	warnOfIgnored(s, line)
	sanitizing, err := line.sanitize.flags(line.compile)
	line.compile = append(line.compile, sanitizing...)
	return line, err
}

// splitJoined parts a flag that the driver acts on from the value that is joined to it.
func splitJoined(flag string) (name, value string) {
	if name, value, found := strings.Cut(flag, "="); found && strings.HasPrefix(name, "--") {
		return name, value
	}
	if flag == "-undef" || strings.HasPrefix(flag, "-unwindlib") {
		return flag, ""
	}
	for _, name := range []string{"-fsecret=", "-fsecret-sarif=", "-MF", "-MT", "-MQ", "-Wl,", "-Wp,", "-Wa,", "-o", "-x", "-l", "-L", "-u", "-O", "-j"} {
		if value, found := strings.CutPrefix(flag, name); found {
			return name, value
		}
	}
	return flag, ""
}

// takeCommonFlag reads the flags of addBuildFlags, for the commands that parse their own line.
func takeCommonFlag(s *cli.Session, name, value string) (taken bool, err error) {
	switch name {
	case "-j", "--jobs":
		if s.Jobs, err = strconv.Atoi(value); err != nil || s.Jobs < 1 {
			return true, fmt.Errorf("-j needs a positive number, not %q", value)
		}
	case "-v", "--verbose":
		s.Verbose = true
	case "-###":
		s.DryRun = true
	case "--time-report":
		s.TimeReport = true
	case "--sysroot":
		s.Sysroot = value
	default:
		return false, nil
	}
	return true, nil
}

func (l *ccLine) addInput(path string) {
	if path != cli.StandardStream && strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	language := l.language
	if language == "" {
		language = languages[filepath.Ext(path)]
		if l.cxx && (language == "c" || language == "c-header") {
			language = "c++" + language[1:]
		}
	}
	if language == "" && path != cli.StandardStream {
		l.objects = append(l.objects, path)
	} else {
		l.sources = append(l.sources, source{path: path, language: language})
	}
	l.link = append(l.link, path)
}

// addFlag files one flag, whose words are whole.
func (l *ccLine) addFlag(name, value string, whole []string) error {
	flag := whole[0]
	if slices.Contains(harmlessFlags, flag) || cli.HasAnyPrefix(flag, harmlessPrefixes...) || name == "-target" && value == machine {
		return nil
	}
	if strings.HasPrefix(flag, "-m") && l.simd.take(flag) {
		return nil
	}
	if forClang, taken := l.sanitize.take(flag); taken {
		l.compile = append(l.compile, forClang...)
		return nil
	}
	for _, refusal := range refusals {
		if cli.HasAnyPrefix(flag, strings.Fields(refusal.prefixes)...) {
			return fmt.Errorf("%s: %s", strings.Join(whole, " "), refusal.why)
		}
	}
	if cli.HasAnyPrefix(flag, "-print-", "--print-") || slices.Contains([]string{"--version", "-dumpmachine", "-dumpversion"}, flag) {
		l.queries = append(l.queries, flag)
		return nil
	}
	if l.takeOwnFlag(name, value) || l.takeLinkFlag(name, value) {
		return nil
	}
	l.noteCompileFlag(name, value)
	l.compile = append(l.compile, whole...)
	return nil
}

// takeOwnFlag reads the flags that neither clang nor the linker sees.
func (l *ccLine) takeOwnFlag(name, value string) bool {
	switch name {
	case "-c", "--compile":
		l.stage = min(l.stage, stageObject)
	case "-S", "--assemble":
		l.stage = min(l.stage, stageText)
	case "-o", "--output":
		l.output = value
	case "-x", "--language":
		if l.language = value; value == "none" {
			l.language = ""
		}
	case "--arch":
		l.arch = value
	case "-Wa,":
		l.assembler = append(l.assembler, strings.Split(value, ",")...)
	case "-Xassembler":
		l.assembler = append(l.assembler, value)
	case "-emit-llvm":
		l.emitLLVM = true
	case "-pthread", "-pthreads":
		l.compile = append(l.compile, "-D_REENTRANT")
	case "-Wportability", "-Wno-portability":
		l.portability = name == "-Wportability"
	case "-Werror=portability", "-Wno-error=portability":
		l.portability = l.portability || name == "-Werror=portability"
		l.portabilityError = name
	case "-nostdinc++":
		l.noStdIncCXX = true
	case "-nostdlib++":
		l.noLibCXX = true
	default:
		return false
	}
	return true
}

func (l *ccLine) takeLinkFlag(name, value string) bool {
	switch name {
	case "-Wl,":
		l.link = append(l.link, strings.FieldsFunc(value, func(r rune) bool { return r == ',' })...)
	case "-Xlinker":
		l.link = append(l.link, value)
	case "-l", "-L", "-u", "-z", "-e", "-T", "-rpath":
		l.link = append(l.link, name, value)
	case "-fsecret=":
		l.link = append(l.link, "--secret="+value)
	case "-fsecret-sarif=":
		l.link = append(l.link, "--secret-sarif="+value)
	case "-Werror=secret", "-Wno-error=secret":
		l.secretError = name
	case "--export-header", "--import-header":
		l.link = append(l.link, name, value)
	case "--library":
		if value != "" {
			name += "=" + value
		}
		l.link = append(l.link, name)
	case "-r", "-s":
		l.link = append(l.link, name)
	case "-shared", "--shared":
		l.link = append(l.link, "-shared")
	case "-static", "--static", "-static-pie":
		l.link = slices.Insert(l.link, 0, "-static")
	case "-nostdlib", "-nodefaultlibs", "-nolibc":
		l.link = append(l.link, "-nostdlib")
		l.noLibCXX = l.noLibCXX || name != "-nolibc"
	default:
		return false
	}
	return true
}

var debugLevel = lazy.MustCompile(`^(-g((gdb)?[0-3]?|lldb|full|dwarf(-[2-5])?|mlt|line-.*)|--debug)$`)

// noteCompileFlag records what the driver has to know of a flag that goes to clang.
func (l *ccLine) noteCompileFlag(name, value string) {
	switch name {
	case "-E", "--preprocess", "-M", "-MM", "-fsyntax-only", "--analyze":
		l.stage = stageFrontEnd
	case "--precompile":
		l.stage, l.precompile = min(l.stage, stageObject), true
	case "-O":
		l.optLevel = optLevelOf(value)
	case "-MD", "-MMD":
		l.depends, l.userDepends = true, name == "-MMD"
	case "-MF":
		l.depFile = true
	case "-MT", "-MQ":
		l.depTarget = true
	case "-Wp,":
		if cli.HasAnyPrefix(value, "-MD,", "-MMD,") {
			l.depends, l.depFile, l.userDepends = true, true, strings.HasPrefix(value, "-MMD,")
		}
		l.depTarget = l.depTarget || strings.Contains(value, "-MT,")
	case "-nostdinc", "-nostdlibinc":
		l.noStdInc = true
	}
	if strings.HasPrefix(name, "-fmodule-header") {
		l.stage, l.precompile = min(l.stage, stageObject), true
	}
	if debugLevel.MatchString(name) {
		l.debug = !strings.HasSuffix(name, "0")
	}
}

// optLevelOf gives the level of the link for what follows -O. Clang refuses what is no level.
func optLevelOf(value string) int {
	switch value {
	case "0":
		return 0
	case "", "1", "g":
		return 1
	case "2", "s", "z":
		return 2
	}
	return 3
}
