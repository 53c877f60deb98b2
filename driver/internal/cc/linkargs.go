package cc

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/linker"
)

// A linkInput is a path, or the NAME of -lNAME.
type linkInput struct {
	name         string
	library      bool
	wholeArchive bool
}

// A linkLine is the command line of GNU ld.
type linkLine struct {
	config      linker.Config
	inputs      []linkInput
	searchDirs  []string
	output      string
	mapFile     string
	arch        string
	cxx         bool // whether the C++ library follows the inputs
	typesOnly   bool // whether the driver, and not the user, asked for the sources' debug information
	showVersion bool
	onlyVersion bool

	unresolved   unresolved
	wholeArchive bool   // for the inputs that follow
	savedStates  []bool // of --push-state
}

// Options that shape an ELF file or dynamic linking, or that ask for what the
// linker always does. Those that end in "=" take a value.
var harmlessLinkOptions = strings.Fields(`
	( ) start-group end-group as-needed no-as-needed Bstatic Bdynamic static dn dy non_shared call_shared
	Bsymbolic Bsymbolic-functions pie no-pie pic-executable E export-dynamic no-export-dynamic export-dynamic-symbol=
	dynamic-list= version-script= no-undefined-version undefined-version exclude-libs= rpath= rpath-link= R= soname= h=
	dynamic-linker= no-dynamic-linker enable-new-dtags disable-new-dtags no-copy-dt-needed-entries no-add-needed
	allow-shlib-undefined no-allow-shlib-undefined no-print-gc-sections icf=
	sort-common sort-section= warn-common warn-once warn-execstack no-warn-execstack no-warn-rwx-segments
	no-warn-mismatch stats build-id hash-style= eh-frame-hdr no-eh-frame-hdr
	relax no-relax compress-debug-sections= pack-dyn-relocs= gdb-index x discard-all X discard-locals g
	demangle color-diagnostics no-color-diagnostics no-keep-memory reduce-memory-overheads threads= O=`)

var linkOptions = strings.Fields(`
	o= output= l= library= L= library-path= u= undefined= z= e= entry= T= script= wrap= defsym= Map= why-live= arch= secret=
	M print-map r i relocatable S strip-debug s strip-all whole-archive no-whole-archive push-state pop-state
	stack-roots allow-multiple-definition gc-sections no-gc-sections nostdlib lto-O0 lto-O1 lto-O2 lto-O3 shared Bshareable v V version
	library export= import= export-header= import-header= fatal-warnings no-fatal-warnings init= fini= jobs= verbose time-report sysroot=`)

var harmlessKeywords = strings.Fields(`
	relro norelro now lazy noexecstack text notext origin nodelete nodlopen combreloc nocombreloc separate-code
	noseparate-code pack-relative-relocs nopack-relative-relocs start-stop-gc nostart-stop-gc max-page-size common-page-size`)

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
			line.inputs = append(line.inputs, linkInput{name: word, wholeArchive: line.wholeArchive})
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
			err = line.apply(name, value)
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
	known := func(name string) bool {
		return slices.Contains(linkOptions, name) || slices.Contains(unresolvedOptions, name) || slices.Contains(harmlessLinkOptions, name)
	}
	body := strings.TrimPrefix(word[1:], "-")
	name, value, joined := strings.Cut(body, "=")
	switch {
	case !joined && known(name), name == "build-id", name == "sort-common", name == "color-diagnostics":
		return name, "", nil
	case !joined && known(name+"="):
		value, err = rest.Value(word)
		return name, value, err
	case len(name) > 1 && known(name+"="):
		return name, value, nil
	case body != "" && body[0] == 'u' && strings.ContainsAny(body, "-="): // a long option, and no symbol
	case word[1] != '-' && len(body) > 1 && strings.Contains("olLuzOT", body[:1]):
		return body[:1], body[1:], nil
	}
	unknown := diag.Errorf(diag.Pos{}, "unknown linker option: %s", word)
	var names []string
	for _, option := range slices.Concat(linkOptions, unresolvedOptions, harmlessLinkOptions) {
		if len(option) > 3 {
			names = append(names, strings.TrimSuffix(option, "="))
		}
	}
	if nearest := diag.Nearest(name, names); nearest != "" {
		unknown = unknown.Note("did you mean --%s?", nearest)
	}
	return "", "", unknown
}

func (l *linkLine) apply(name, value string) error {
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
		l.inputs = append(l.inputs, linkInput{name: value, library: true, wholeArchive: l.wholeArchive})
	case "L", "library-path":
		l.searchDirs = append(l.searchDirs, value)
	case "whole-archive", "no-whole-archive":
		l.wholeArchive = name == "whole-archive"
	case "push-state":
		l.savedStates = append(l.savedStates, l.wholeArchive)
	case "pop-state":
		last := len(l.savedStates) - 1
		if last < 0 {
			return fmt.Errorf("--pop-state without --push-state")
		}
		l.wholeArchive, l.savedStates = l.savedStates[last], l.savedStates[:last]
	case "u", "undefined":
		config.Undefined = append(config.Undefined, value)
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
	case "allow-multiple-definition":
		config.AllowMultipleDefinition = true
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
	case "shared", "Bshareable":
		return fmt.Errorf("-%s: %s", name, noSharedLibraries)
	case "e", "entry":
		if value != "_start" {
			return fmt.Errorf("-e %s: a pexe starts at _start, which calls main; try --defsym=main=%[1]s", value)
		}
	case "init":
		return fmt.Errorf("-init %s: only a shared library has such a hook; mark the function as a constructor", value)
	case "fini":
		return fmt.Errorf("-fini %s: only a shared library has such a hook; mark the function as a destructor", value)
	case "R": // of a folder, it is -rpath
		if info, err := os.Stat(value); err == nil && !info.IsDir() {
			return fmt.Errorf("-R %s: addresses cannot be taken from another file; link its objects", value)
		}
	case "T", "script":
		return fmt.Errorf("-T %s: linker scripts are not supported, since the portable machine has one memory layout", value)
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
	name, _, _ := strings.Cut(keyword, "=")
	switch {
	case name == "muldefs":
		l.config.AllowMultipleDefinition = true
	case name == "stack-size":
		return fmt.Errorf("-z %s: the main stack always has 8 MiB; for more, run on a thread with pthread_attr_setstacksize", keyword)
	case !slices.Contains(harmlessKeywords, name):
		return fmt.Errorf("unknown linker option: -z %s", keyword)
	}
	return nil
}
