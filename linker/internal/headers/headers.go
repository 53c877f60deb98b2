// Package headers asks clang what a library's headers declare. It parses no C itself, and takes three steps:
//
//  1. The preprocessor's output gives the macros, and the file that each line came from.
//  2. The syntax tree of that output gives the functions and variables, with the names of their parameters.
//  3. A probe takes the address of each of those, and the value of each macro. Its debug information has the types.
package headers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// A Request names headers, which are read in order as if one source included them.
type Request struct {
	Exports, Imports []string
	Flags            []string // for clang
	CXX              bool
}

// Declarations is what some headers declare.
type Declarations struct {
	Symbols   []*Declaration // in the order of the source
	Constants []cdecl.Constant
	Types     []*ir.MD // all that are not the standard library's, used or not
	Skipped   []Skipped
	probe     *ir.Module
}

// A Declaration is a function or a variable that has its name to itself.
type Declaration struct {
	Name       string
	Pos        diag.Pos
	Parameters []string
	Type       *ir.MD
	// Global is clang's translation of it. Its name is the symbol's, which an asm label may have changed.
	Global *ir.Global
	// Exported and Imported say which kind of header has it. With neither, it is in a file that one includes.
	Exported, Imported bool
	// Inline says that TakeInlines has made a definition of it.
	Inline bool

	qualified              string // the name, within its namespaces
	symbol                 string
	spelledType            string
	isInline, isOverloaded bool
}

// Skipped is a symbol of an export header that cannot be exported.
type Skipped struct{ Symbol, Why string }

// IsFunction is false for a variable.
func (d *Declaration) IsFunction() bool { return d.Global.Type.Kind == ir.FuncKind }

// HasCXXLinkage reports whether its symbol is mangled. So it is too if a C header without extern "C" is read as C++.
func (d *Declaration) HasCXXLinkage() bool {
	return isMangled(d.Global.Name) && !d.Global.Linkage.IsLocal()
}

// Find returns nil if no header declares a name.
func (d *Declarations) Find(name string) *Declaration {
	if i := slices.IndexFunc(d.Symbols, func(s *Declaration) bool { return s.Name == name }); i >= 0 {
		return d.Symbols[i]
	}
	return nil
}

// A header is one that the request names.
type header struct {
	file               os.FileInfo
	exported, imported bool
	declares           bool // some function or variable itself
}

type reader struct {
	Request
	tools    *llvm.Tools
	flags    []string
	standard []string // the folders of the standard headers
	headers  []*header
	source   []byte // which includes them
}

// Read compiles the headers.
func Read(ctx context.Context, tc *toolchain.Toolchain, request Request) (*Declarations, error) {
	found, err := read(ctx, tc, request)
	if err != nil && request.CXX { // a C library in a C++ link may have a parameter named "new"
		request.CXX, request.Flags = false, slices.DeleteFunc(slices.Clone(request.Flags), cxxStandard.MatchString)
		if asC, errAsC := read(ctx, tc, request); errAsC == nil {
			return asC, nil
		}
	}
	return found, err
}

func read(ctx context.Context, tc *toolchain.Toolchain, request Request) (*Declarations, error) {
	r := &reader{Request: request, tools: llvm.At(tc.LLVM)}
	if err := r.nameHeaders(); err != nil {
		return nil, err
	}
	if err := r.chooseFlags(ctx, tc); err != nil {
		return nil, err
	}
	text, err := r.preprocess(ctx)
	if err != nil {
		return nil, err
	}
	found, err := r.readTree(ctx, text)
	if err != nil {
		return nil, err
	}
	return r.runProbe(ctx, found, slices.Concat(text.integerCandidates(), found.constants))
}

var cxxSuffixes = []string{".hh", ".hpp", ".hxx", ".h++", ".H"}

func (r *reader) nameHeaders() error {
	for i, path := range slices.Concat(r.Exports, r.Imports) {
		file, err := os.Stat(path)
		switch {
		case err != nil:
			return diag.Errorf(diag.Pos{}, "cannot read the header %s: %v", path, errors.Unwrap(err)).
				Note("give its path; the folders of -I are not searched for it")
		case !file.Mode().IsRegular():
			return fmt.Errorf("cannot read the header %s: it is not a file", path)
		case strings.ContainsAny(path, "\"\r\n"):
			return fmt.Errorf("cannot include the header %q, since its path has a quote or a line break; rename it", path)
		}
		h := r.headerOf(file)
		if h == nil {
			h = &header{file: file}
			r.headers = append(r.headers, h)
		}
		h.exported, h.imported = h.exported || i < len(r.Exports), i >= len(r.Exports)
		r.CXX = r.CXX || slices.Contains(cxxSuffixes, filepath.Ext(path))
		// Unlike #include, this skips a header that an earlier one has included, even if it has no guard.
		r.source = fmt.Appendf(r.source, "#import \"%s\"\n", path)
	}
	return nil
}

func (r *reader) headerOf(file os.FileInfo) *header {
	if i := slices.IndexFunc(r.headers, func(h *header) bool { return os.SameFile(h.file, file) }); i >= 0 {
		return r.headers[i]
	}
	return nil
}

var (
	cxxStandard = lazy.MustCompile(`^--?std=.*\+\+`)
	// These would write files, or hide where a declaration came from.
	unwanted = lazy.MustCompile(`^(-M(M?D|P|[FTQJ].*)|-Wp,-M.*|-v|-P|-CC?|-save-temps.*|-ftime-trace.*|-f(file|debug)-(prefix-map|compilation-dir)=.*)$`)
)

func (r *reader) chooseFlags(ctx context.Context, tc *toolchain.Toolchain) error {
	r.flags = tc.CompileFlags()
	for i := 0; i < len(r.Flags); i++ {
		flag := r.Flags[i]
		if r.CXX = r.CXX || cxxStandard.MatchString(flag); !unwanted.MatchString(flag) {
			r.flags = append(r.flags, flag)
		} else if slices.Contains([]string{"-MF", "-MT", "-MQ", "-MJ"}, flag) {
			i++
		}
	}
	r.flags = append(r.flags, "-w", "-Qunused-arguments", "-fdebug-compilation-dir=.", "-fno-color-diagnostics", "-fdiagnostics-format=clang")
	if slices.Contains(r.Flags, "-nostdinc") || slices.Contains(r.Flags, "-nostdlibinc") {
		return nil
	}
	if r.CXX {
		libcxx, err := tc.LibCXX(ctx)
		if err != nil {
			return err
		}
		r.flags, r.standard = append(r.flags, toolchain.CXXIncludeFlags(libcxx)...), append(r.standard, libcxx)
	}
	sysroot, err := tc.Sysroot(ctx)
	r.flags, r.standard = append(r.flags, toolchain.IncludeFlags(sysroot)...), append(r.standard, sysroot)
	return err
}

var clangsOwn = lazy.MustCompile(`(^|/)clang/[0-9.]+/include/`)

// isStandard goes by the path, since builds also name their own headers with -isystem.
func (r *reader) isStandard(path string) bool {
	path = filepath.Clean(path)
	return clangsOwn.MatchString(path) || slices.ContainsFunc(r.standard, func(dir string) bool {
		return strings.HasPrefix(path, filepath.Join(dir, "include")+"/")
	})
}

// clang returns the compiler's messages, and an error if it failed.
func (r *reader) clang(ctx context.Context, input []byte, output io.Writer, flags ...string) (messages string, err error) {
	var stderr strings.Builder
	err = r.tools.Run(ctx, llvm.Command{
		Tool: "clang", Args: slices.Concat(r.flags, flags, []string{"-"}), Stdin: bytes.NewReader(input), Stdout: output, Stderr: &stderr,
	})
	if err != nil && ctx.Err() == nil && stderr.Len() > 0 {
		err = fmt.Errorf("the headers of --export-header and --import-header do not compile as %s\n%s\n%s",
			strings.ToUpper(r.language()), strings.TrimSpace(ownInclusion.ReplaceAllString(stderr.String(), "")),
			"  give the link the -I and -D flags that they need, and -include for a header that must come first")
	}
	return stderr.String(), err
}

var ownInclusion = lazy.MustCompile(`(?m)^In file included from <stdin>.*\n`)

func (r *reader) language() string {
	if r.CXX {
		return "c++"
	}
	return "c"
}
