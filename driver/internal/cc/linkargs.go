package cc

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/linker"
)

// A linkInput is a path, or the NAME of -lNAME.
type linkInput struct {
	name    string
	library bool
	inputMode
}

// An inputMode is what options have said about the inputs that follow them.
type inputMode struct {
	wholeArchive bool
	static       bool // -l passes over shared libraries
	asNeeded     bool // a shared library is left out unless something in it is needed
	lazy         bool // an object is treated as a member of an archive
	binary       bool // a file is data
}

// A linkLine is the command line of GNU ld.
type linkLine struct {
	config      linker.Config
	inputs      []linkInput
	runtimes    []runtimeLibrary
	searchDirs  []string
	output      string
	mapFile     string
	sarifFile   string
	arch        string
	cxx         bool // whether the C++ library follows the inputs
	typesOnly   bool // whether the driver, and not the user, asked for the sources' debug information
	showVersion bool
	onlyVersion bool

	depFile        string
	trace          bool
	noWarnings     bool
	launcher       bool
	isShared       bool
	shared         sharedOptions
	stackSize      uint64
	undefinedGlobs []string
	warnings       []string // of options that are ignored

	unresolved unresolved
	mode       inputMode
	savedModes []inputMode // of --push-state
}

func (l *linkLine) outputs() []string { return []string{l.output, l.mapFile, l.depFile, l.sarifFile} }

func (l *linkLine) isProgram() bool { return !l.isShared && !l.config.Relocatable && !l.config.Library }

// check refuses options that do not go together, and warns of those that are ignored.
func (l *linkLine) check(s *cli.Session) error {
	switch {
	case l.isShared && (l.config.Relocatable || l.config.Library):
		return errors.New("-shared, -r and --library each ask for another kind of output; give one of them")
	case l.isShared && len(l.config.Defsym) > 0:
		return errors.New("--defsym cannot be used with -shared; give it to the program's link, or use the attribute alias")
	case l.config.Library && l.stackSize > usualStack:
		return errors.New("-z stack-size: a library runs on the stacks that its host gives it; for more, start a thread with pthread_attr_setstacksize")
	case l.noWarnings:
		l.config.FatalWarnings = false
		return nil
	}
	for _, warning := range l.warnings {
		s.Logf("pnacl: warning: %s", warning)
	}
	if l.config.FatalWarnings && len(l.warnings) > 0 {
		return errors.New("the link has warnings, which --fatal-warnings makes errors")
	}
	return nil
}

// parseLink reads the linker's words. Options that it does not know are
// refused, since configure scripts probe for them.
func parseLink(s *cli.Session, args []string, optLevel int) (*linkLine, error) {
	args, err := cli.ExpandResponseFiles(args)
	if err != nil {
		return nil, err
	}
	line := &linkLine{config: linker.Config{OptLevel: optLevel}}
	for words := cli.WordList(args); len(words) > 0; {
		word := words.Next()
		if word == cli.StandardStream || !strings.HasPrefix(word, "-") {
			line.inputs = append(line.inputs, linkInput{name: word, inputMode: line.mode})
			continue
		}
		if taken, err := s.TakePassFlag(word, &words); err != nil {
			return nil, err
		} else if taken {
			continue
		}
		name, value, err := splitLinkOption(word, &words)
		if err == nil && slices.Contains([]string{"jobs", "verbose", "time-report", "sysroot"}, name) {
			_, err = takeCommonFlag(s, "--"+name, value)
		} else if err == nil {
			err = line.apply(word, name, value)
		}
		if err != nil {
			return nil, err
		}
	}
	return line, nil
}

// splitLinkOption follows ld: a long option has one dash or two and its value
// follows "=" or a space; the value of a letter may be joined to it.
func splitLinkOption(word string, rest *cli.WordList) (name, value string, err error) {
	options := allLinkOptions()
	known := func(name string) bool { return slices.Contains(options, name) }
	body := strings.TrimPrefix(word[1:], "-")
	name, value, joined := strings.Cut(body, "=")
	switch {
	case !joined && (known(name) || isHarmless(harmlessLinkOptions, name, "no-")):
		return name, "", nil
	case !joined && known(name+"="):
		value, err = rest.Value(word)
		return name, value, err
	case len(name) > 1 && known(name+"="):
		return name, value, nil
	case body != "" && body[0] == 'u' && strings.ContainsAny(body, "-="): // a long option, and no symbol
	case word[1] != '-' && len(body) > 1 && strings.Contains("olLuzOTR", body[:1]),
		word[1] != '-' && len(body) > 1 && cli.HasAnyPrefix(body, "hlib", "melf", "mwasm", "y_"):
		return body[:1], body[1:], nil
	}
	unknown := diag.Errorf(diag.Pos{}, "unknown linker option: %s", word)
	var names []string
	for _, option := range options {
		if len(option) > 3 {
			names = append(names, strings.TrimSuffix(option, "="))
		}
	}
	if nearest := diag.Nearest(name, names); nearest != "" {
		unknown = unknown.Note("did you mean --%s?", nearest)
	}
	return "", "", unknown
}

// apply acts on one option, which the user wrote as word.
func (l *linkLine) apply(word, name, value string) error {
	if why := findExcuse(refusedLinkOptions, name); why != "" {
		return fmt.Errorf("%s: %s", word, why)
	} else if why := findExcuse(ignoredLinkOptions, name); why != "" {
		l.warnings = append(l.warnings, word+" has no effect: "+why)
	}
	if l.applyMode(name) || l.applyShared(name, value) {
		return nil
	}
	if isUnresolvedOption(name, value) {
		return l.applyUnresolved(name, value)
	}
	config := &l.config
	switch name {
	case "o", "output":
		l.output = value
	case "export":
		config.Exports = append(config.Exports, value)
	case "import":
		config.Imports = append(config.Imports, value)
	case "export-header":
		config.ExportHeaders = append(config.ExportHeaders, value)
	case "import-header":
		config.ImportHeaders = append(config.ImportHeaders, value)
	case "l", "library":
		if name == "library" && value == "" { // with a value, it is ld's long form of -l
			config.Library = true
			break
		}
		l.inputs = append(l.inputs, linkInput{name: value, library: true, inputMode: l.mode})
	case "L", "library-path":
		l.searchDirs = append(l.searchDirs, value)
	case "push-state":
		l.savedModes = append(l.savedModes, l.mode)
	case "pop-state":
		last := len(l.savedModes) - 1
		if last < 0 {
			return errors.New("--pop-state without --push-state")
		}
		l.mode, l.savedModes = l.savedModes[last], l.savedModes[:last]
	case "b", "format":
		l.mode.binary = value == "binary"
	case "undefined-glob":
		l.undefinedGlobs = append(l.undefinedGlobs, value)
	case "dependency-file":
		l.depFile = value
	case "t", "trace":
		l.trace = true
	case "w", "no-warnings":
		l.noWarnings = true
	case "launcher":
		l.launcher = true
	case "plugin-opt":
		if level, found := strings.CutPrefix(value, "O"); found {
			config.OptLevel = optLevelOf(level)
		} else if cli.HasAnyPrefix(value, "emit-", "thinlto-index-only") {
			return fmt.Errorf("-plugin-opt=%s: %s", value, wholeProgram)
		}
	case "u", "undefined":
		config.Undefined = append(config.Undefined, value)
	case "secret-sarif":
		l.sarifFile = value
	case "secret":
		config.Secret = value
	case "wrap":
		config.Wrap = append(config.Wrap, value)
	case "defsym":
		return l.defineSymbol(value)
	case "why-live":
		config.WhyLive = append(config.WhyLive, value)
	case "Map":
		l.mapFile = value
	case "M", "print-map":
		l.mapFile = cli.StandardStream
	case "r", "i", "relocatable":
		config.Relocatable = true
	case "S", "strip-debug":
		config.Strip = max(config.Strip, linker.StripDebug)
	case "s", "strip-all":
		config.Strip = linker.StripAll
	case "allow-multiple-definition", "no-allow-multiple-definition":
		config.AllowMultipleDefinition = name == "allow-multiple-definition"
	case "gc-sections", "no-gc-sections":
		config.GCSections = name == "gc-sections"
	case "stack-roots":
		config.StackRoots = true
	case "fatal-warnings", "no-fatal-warnings":
		config.FatalWarnings = name == "fatal-warnings"
	case "nostdlib":
		config.NoLibc = true
	case "lto-O0", "lto-O1", "lto-O2", "lto-O3":
		config.OptLevel = optLevelOf(strings.TrimPrefix(name, "lto-O"))
	case "arch":
		l.arch = value
	case "v", "V":
		l.showVersion = true
	case "version":
		l.showVersion, l.onlyVersion = true, true
	case "z":
		return l.applyKeyword(value)
	default:
		return checkValue(name, value)
	}
	return nil
}

func (l *linkLine) applyMode(name string) (taken bool) {
	switch name {
	case "whole-archive", "no-whole-archive":
		l.mode.wholeArchive = name == "whole-archive"
	case "as-needed", "no-as-needed":
		l.mode.asNeeded = name == "as-needed"
	case "start-lib", "end-lib":
		l.mode.lazy = name == "start-lib"
	case "Bstatic", "static", "dn", "non_shared":
		l.mode.static = true
	case "Bdynamic", "dy", "call_shared":
		l.mode.static = false
	default:
		return false
	}
	return true
}

// applyShared reads the options that mean something only to a shared library.
func (l *linkLine) applyShared(name, value string) (taken bool) {
	switch name {
	case "shared", "Bshareable":
		l.isShared = true
	case "soname", "h":
		l.shared.soname = value
	case "version-script":
		l.shared.versionScripts = append(l.shared.versionScripts, value)
	case "exclude-libs":
		l.shared.excludedLibs = append(l.shared.excludedLibs, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ':' })...)
	case "Bsymbolic", "Bsymbolic-functions", "Bsymbolic-non-weak", "Bsymbolic-non-weak-functions", "Bno-symbolic":
		l.shared.symbolic = name != "Bno-symbolic"
	default:
		return false
	}
	return true
}

// checkValue judges the options that are harmless with some values only.
func checkValue(name, value string) error {
	switch {
	case (name == "e" || name == "entry") && value != "_start":
		return fmt.Errorf("-e %s: a pexe starts at _start, which calls main; try --defsym=main=%[1]s", value)
	case name == "m" && value != "wasm32":
		return fmt.Errorf("-m %s: the target is always the portable machine; choose an ISA with --arch", value)
	case name == "oformat" && !strings.HasPrefix(value, "elf"):
		return fmt.Errorf("--oformat=%s: a link writes bitcode, or with --arch an ELF file", value)
	case name == "rsp-quoting" && value != "posix":
		return fmt.Errorf("--rsp-quoting=%s: response files are quoted as for GCC", value)
	case name == "R": // of a folder, it is -rpath
		if info, err := os.Stat(value); err == nil && !info.IsDir() {
			return fmt.Errorf("-R %s: %s", value, addressesFromFile)
		}
	}
	return nil
}

func (l *linkLine) defineSymbol(definition string) error {
	symbol, target, _ := strings.Cut(definition, "=")
	if symbol == "" || target == "" || strings.ContainsAny(target[:1], "0123456789") || strings.ContainsAny(target, "+-*( ") {
		return fmt.Errorf("--defsym=%s: the form is NAME=SYMBOL; addresses and expressions are not supported", definition)
	}
	if l.config.Defsym == nil {
		l.config.Defsym = map[string]string{}
	}
	l.config.Defsym[symbol] = target
	return nil
}

func (l *linkLine) applyKeyword(keyword string) error {
	name, value, _ := strings.Cut(keyword, "=")
	switch {
	case name == "muldefs":
		l.config.AllowMultipleDefinition = true
	case name == "stack-size":
		size, err := strconv.ParseUint(value, 0, 64)
		if err != nil || size > largestStack {
			return fmt.Errorf("-z %s: give a number of bytes, up to %d (%d MiB of the machine's 1 GiB)", keyword, largestStack, largestStack>>20)
		}
		l.stackSize = size
	case name == "execstack" || name == "wxneeded":
		return fmt.Errorf("-z %s: no memory of a program can be executed", keyword)
	case name == "retpolineplt":
		l.warnings = append(l.warnings, "-z retpolineplt has no effect: no translation hardens calls against speculation")
	case !isHarmless(harmlessKeywords, name, "no"):
		return fmt.Errorf("unknown linker option: -z %s", keyword)
	}
	return nil
}
