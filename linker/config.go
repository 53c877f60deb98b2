package linker

import (
	"io"

	llir "github.com/llir/llvm/ir"

	"github.com/rules-pnacl/pnacl/toolchain"
)

// Config describes one link.
type Config struct {
	// Toolchain supplies LLVM and libc. If it is nil, Link finds the default one.
	Toolchain *toolchain.Toolchain
	// Inputs are linked in order. The place of an archive matters only when
	// several archives define the same name: the first one wins.
	Inputs []Input
	// NoLibc leaves out libc, which otherwise follows the inputs (-nostdlib).
	NoLibc bool
	// OptLevel is 0 to 3. At 0, only what is unreachable is removed.
	OptLevel int
	// Relocatable asks for one merged object instead of a pexe (-r).
	Relocatable bool
	// Library asks for a pexe without main, whose functions a host calls (--library).
	Library bool
	// Exports and Imports name a library's functions and variables, and the functions
	// that its host supplies (--export, --import).
	Exports, Imports []string
	// ExportHeaders are paths of headers. A library exports what they declare and the link
	// defines, with its C types and their integer macros (--export-header).
	ExportHeaders []string
	// ImportHeaders are paths of headers. A library imports the functions that they declare
	// and the link does not define (--import-header).
	ImportHeaders []string
	// HeaderFlags are clang's flags for those headers, such as -I and -D.
	HeaderFlags []string
	// HeadersAreCXX has them read as C++, as they also are if one has a suffix such as ".hpp".
	HeadersAreCXX bool
	// Wrap sends references to each NAME to __wrap_NAME, and references to
	// __real_NAME to NAME (--wrap).
	Wrap []string
	// Undefined lists symbols to take from archives and keep, used or not (-u).
	Undefined []string
	// Defsym makes each key another name for the symbol that is its value (--defsym).
	Defsym map[string]string
	// AllowMultipleDefinition keeps the first of two strong definitions
	// instead of failing (-z muldefs).
	AllowMultipleDefinition bool
	// Absent says what to do about calls of the C functions that cannot work in the sandbox, such as
	// fork (--absent). By default a probe fails, and any other program links with a warning.
	Absent Policy
	// Unresolved says what to do about other undefined symbols (--unresolved-symbols). By default
	// the link fails. One that is let through is null, and a call of it traps.
	Unresolved Policy
	// AllowUndefined lists symbols that are let through silently (--allow-undefined-file).
	// A library imports the functions among them.
	AllowUndefined []string
	// ImportUndefined makes a library import every function that is undefined (--import-undefined).
	ImportUndefined bool
	// GCSections excuses undefined symbols that only unreachable functions and
	// variables refer to (--gc-sections). What is unreachable is dropped anyway.
	GCSections bool
	// StackRoots keeps on the stack each pointer that a function needs after a
	// call, for a conservative collector (--stack-roots). A program that shows
	// that it scans its stack gets this without asking.
	StackRoots bool
	// Secret says what to do where a \secret() would show: "warn" (also if
	// empty), "error" or "linearize" (-fsecret).
	Secret string
	// SecretErrors makes a link fail if it warns about secrets (-Werror).
	SecretErrors bool
	// SecretSARIF, if not nil, gets the reports about secrets as SARIF, also if they fail the link (-fsecret-sarif).
	SecretSARIF io.Writer
	// FatalWarnings makes a link fail if it warns (--fatal-warnings).
	FatalWarnings bool
	// Strip says what to leave out of the result.
	Strip Strip
	// Map, if set, receives the link map (-Map).
	Map io.Writer
	// WhyLive lists symbols, or patterns as for path.Match, whose presence in
	// the program is explained on Log (--why-live).
	WhyLive []string
	// Log, if set, receives warnings and explanations.
	Log io.Writer
}

// An Input is a bitcode object, an archive of such, LLVM IR as text, or a
// module built in Go.
type Input struct {
	// Name stands for the input in messages. Text is recognized by the suffix
	// ".ll", and the members of a thin archive are looked for beside Name.
	Name string
	// Data is the content of the file. It is ignored if Module is set.
	Data []byte
	// Module is a program built with github.com/llir/llvm.
	Module *llir.Module
	// WholeArchive links every member of an archive, needed or not.
	WholeArchive bool
	// System makes an archive a part of libc, ahead of the rest. The program's definitions replace its,
	// and a function __interceptor_NAME in it receives the program's calls of libc's NAME.
	System bool
	// TypesOnly says that an object's debug information is there only to give a
	// library's exports their C types, and is left out of the result.
	TypesOnly bool
	// SharedRank, from 1 up, marks the code of a shared library. Its constructors run
	// before the program's, by rising rank. Its weak definitions yield to those of objects
	// and of earlier archives, and what is not reached in it may use undefined symbols.
	SharedRank int
}

// A Policy says what a link does about something that it may let through.
type Policy int

const (
	// Default is as the field of Config says.
	Default Policy = iota
	// Fail makes it an error.
	Fail
	// Warn lets it through with a warning.
	Warn
	// Ignore lets it through silently.
	Ignore
)

// Strip says what a link leaves out.
type Strip int

const (
	// StripNone keeps everything.
	StripNone Strip = iota
	// StripDebug drops debug information (-S).
	StripDebug
	// StripAll also drops the names of functions and variables (-s), so a trap
	// cannot name its function.
	StripAll
)
