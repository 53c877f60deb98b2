package cc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/driver/internal/jobs"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/linker"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// Longer command lines reach clang through a response file.
const maxCommandBytes = 64 << 10

// A compiler turns the sources of one command line into objects.
type compiler struct {
	*cli.Session
	line *ccLine

	stdinOnce sync.Once
	stdinText []byte
	stdinErr  error
}

// addJob adds run, which compiles src to output. Its title is clang's command.
func (c *compiler) addJob(ctx context.Context, g *jobs.Graph, src source, output string, run func(context.Context) error, needs ...*jobs.Job) error {
	title := "assemble " + src.path
	if c.DryRun && src.isC() {
		tc, args, err := c.clangArgs(ctx, src, c.outputFlags(src, output))
		if err != nil {
			return err
		}
		title = llvm.Quote(append([]string{llvm.At(tc.LLVM).Path("clang")}, args...))
	}
	g.Add(title, func(ctx context.Context) error {
		err := run(ctx)
		c.removeLeftovers(src, output, err)
		return err
	}, needs...)
	return nil
}

// compileTo compiles src into the file output.
func (c *compiler) compileTo(ctx context.Context, src source, output string) error {
	// Clang itself replaces a file whole, and a second copy would only cost time.
	if c.line.stage == stageFrontEnd || src.isC() && !cli.IsStream(output) {
		_, err := c.compile(ctx, src, output)
		return err
	}
	object, err := c.compile(ctx, src, cli.StandardStream)
	if err != nil {
		return err
	}
	return c.WriteOutput(output, object, cli.DataFile)
}

func (src source) isC() bool {
	return src.language != "ir" && !strings.HasPrefix(src.language, "assembler")
}

// isText reports whether src is a file of source text. Clang finds a header unit on the include path.
func (src source) isText() bool {
	return !slices.Contains([]string{compiledModule, "c++-system-header", "c++-user-header"}, src.language)
}

// compile returns what it makes of src, and also leaves that in output, unless output is "-".
func (c *compiler) compile(ctx context.Context, src source, output string) ([]byte, error) {
	defer timing.Phase(ctx, "compile")()
	if c.line.portability && src.isC() && src.isText() {
		if err := c.checkPortability(ctx, src); err != nil {
			return nil, err
		}
	}
	if c.line.stage == stageFrontEnd {
		return nil, c.clang(ctx, src, c.Stdout, c.outputFlags(src, output)...)
	}
	if !src.isC() {
		return c.assemble(ctx, src)
	}
	var stdout bytes.Buffer
	if err := c.compileC(ctx, src, output, &stdout); err != nil {
		return nil, err
	}
	if output == cli.StandardStream {
		object, _, err := c.finishObject(ctx, src, stdout.Bytes())
		return object, err
	}
	if _, err := stdout.WriteTo(c.Stdout); err != nil { // as with -MF -
		return nil, err
	}
	object, err := os.ReadFile(output)
	if err != nil {
		return nil, err
	}
	object, changed, err := c.finishObject(ctx, src, object)
	if err == nil && changed {
		err = c.WriteOutput(output, object, cli.DataFile)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(output))
	}
	return object, nil
}

// finishObject deals with the asm in what clang has made.
func (c *compiler) finishObject(ctx context.Context, src source, object []byte) (_ []byte, changed bool, err error) {
	plain, err := c.withoutModuleAsm(ctx, src, object)
	if err != nil {
		return nil, false, err
	} else if plain != nil {
		object = plain
	}
	return object, plain != nil, c.checkObject(ctx, src, object)
}

// outputFlags says what clang is to make of src, and where.
func (c *compiler) outputFlags(src source, output string) []string {
	line := c.line
	if line.stage == stageFrontEnd {
		if line.output == "" {
			return nil
		}
		return []string{"-o", output}
	}
	flags := []string{"-c", "-emit-llvm", "-o", output}
	if line.stage == stageText {
		flags[0] = "-S"
	}
	if !src.isCode() || line.precompile {
		flags = flags[2:]
	} else if line.stage == stageLink {
		flags = append(flags, c.sideOutputFlags(src)...)
	}
	if src.isC() {
		flags = append(flags, c.dependencyFlags(src)...)
	}
	return flags
}

// sideOutputFlags names what clang would name after the object, in a link that keeps its objects in memory.
func (c *compiler) sideOutputFlags(src source) (flags []string) {
	stem := cli.WithSuffix(filepath.Base(src.path), "")
	for _, flag := range c.line.compile {
		switch flag {
		case "-ftime-trace":
			flags = append(flags, "-ftime-trace="+cmp.Or(c.line.output, "a")+"-"+stem+".json")
		case "-fmodule-output":
			flags = append(flags, "-fmodule-output="+cli.WithSuffix(src.path, ".pcm"))
		case "-fsave-optimization-record":
			if flagValues(c.line.compile, "-foptimization-record-file=") == nil {
				flags = append(flags, "-foptimization-record-file="+stem+".opt.yaml")
			}
		}
	}
	return flags
}

// dependencyFlags names the dependency file and its target after the user's
// output, which is not always the one that clang sees.
func (c *compiler) dependencyFlags(src source) (flags []string) {
	target := c.line.output
	if target == "" {
		target = cli.WithSuffix(filepath.Base(src.path), ".o")
	}
	if c.line.depends && !c.line.depFile {
		flags = append(flags, "-MF", cli.WithSuffix(target, ".d"))
	}
	if c.line.depends && !c.line.depTarget {
		flags = append(flags, "-MQ", target)
	}
	return flags
}

// checkObject refuses CPU assembly now and not at the link, since configure scripts probe for it with -c.
func (c *compiler) checkObject(ctx context.Context, src source, object []byte) error {
	if !bitcode.Is(object) {
		return nil
	}
	err := linker.CheckObject(src.path, object)
	if err == nil {
		return c.checkForbiddenCalls(ctx, src, object)
	}
	// Only debug information knows the line, so compile once more with it.
	var located bytes.Buffer
	flags := slices.Concat([]string{"-c", "-emit-llvm", "-o", "-", "-gline-tables-only", "-w"}, c.dependencyFlags(src))
	if c.runClang(ctx, src, &located, io.Discard, flags) == nil {
		if better := linker.CheckObject(src.path, located.Bytes()); better != nil {
			return better
		}
	}
	return err
}

// checkFlags has clang judge the flags of a link that compiles nothing.
func (c *compiler) checkFlags(ctx context.Context) error {
	src := source{path: os.DevNull, language: "c"}
	if c.line.cxx {
		src.language = "c++"
	}
	var messages bytes.Buffer
	// With -### clang reads its flags and runs nothing.
	err := c.runClang(ctx, src, io.Discard, &messages, []string{"-###", "-fsyntax-only", "-Qunused-arguments"})
	for message := range strings.Lines(messages.String()) {
		if strings.HasPrefix(message, "clang: ") {
			c.Logf("%s", strings.TrimSpace(message))
		}
	}
	return err
}

// clang runs clang on src with the user's flags and then extra, and shows its messages.
func (c *compiler) clang(ctx context.Context, src source, stdout io.Writer, extra ...string) error {
	// Held back, so that those of parallel jobs do not mix.
	var messages bytes.Buffer
	colourChosen := func(flag string) bool { return strings.Contains(flag, "color") }
	if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("NO_COLOR") == "" && !slices.ContainsFunc(c.line.compile, colourChosen) {
		extra = append(extra, "-fcolor-diagnostics")
	}
	err := c.runClang(ctx, src, stdout, &messages, extra)
	_, _ = messages.WriteTo(c.Stderr)
	return err
}

func (c *compiler) clangArgs(ctx context.Context, src source, extra []string) (*toolchain.Toolchain, []string, error) {
	tc, err := c.Toolchain()
	if err != nil {
		return nil, nil, err
	}
	headers, err := c.headerFlags(ctx, src)
	language := src.language
	if language == compiledModule { // which -x cannot name, and for which most flags mean nothing
		language, extra = "none", append(extra, "-Qunused-arguments")
	}
	// For WebAssembly clang would hide every symbol, and a shared library would export none.
	return tc, slices.Concat(tc.CompileFlags(), []string{"-fdebug-compilation-dir=.", "-fvisibility=default"}, c.line.coverageFlags(src),
		c.line.fuzzingFlags(), c.line.framePointerFlags(), c.line.exceptionFlags(src), c.line.compile, headers, loopsLeftToLink, extra, []string{"-x", language, src.path}), err
}

// The link vectorizes loops, and cannot do it well once they are partly unrolled. These flags follow the user's,
// since an -O turns the vectorizers back on. Nor may clang warn that it left a loop that a pragma wants vectorized.
var loopsLeftToLink = []string{
	"-fno-vectorize", "-fno-slp-vectorize", "-mllvm", "-unroll-runtime=false", "-mllvm", "-unroll-allow-partial=false",
	"-Wno-pass-failed",
}

// runClang runs clang on src with the user's flags and then extra.
func (c *compiler) runClang(ctx context.Context, src source, stdout, stderr io.Writer, extra []string) error {
	mode, output := slices.Index(extra, "-c"), slices.Index(extra, "-o")+1
	if mode < 0 || output == 0 {
		return c.startClang(ctx, src, stdout, stderr, extra)
	}
	// To write bitcode, clang parses any asm outside functions as WebAssembly's. To write text, it does not.
	var first, messages, text bytes.Buffer
	if err := c.startClang(ctx, src, &first, &messages, extra); err == nil || !bytes.Contains(messages.Bytes(), []byte("<inline asm>:")) {
		_, _ = messages.WriteTo(stderr)
		_, writeErr := first.WriteTo(stdout)
		return cmp.Or(err, writeErr)
	}
	asText := slices.Clone(extra)
	asText[mode], asText[output] = "-S", cli.StandardStream
	if err := c.startClang(ctx, src, &text, stderr, asText); err != nil {
		return err
	}
	object, err := c.assembleIR(ctx, src, text.Bytes())
	if err != nil {
		return err
	} else if extra[output] != cli.StandardStream {
		return c.WriteOutput(extra[output], object, cli.DataFile)
	}
	_, err = stdout.Write(object)
	return err
}

func (c *compiler) startClang(ctx context.Context, src source, stdout, stderr io.Writer, extra []string) error {
	tc, args, err := c.clangArgs(ctx, src, extra)
	if err != nil {
		return err
	}
	command := llvm.Command{Tool: "clang", Args: args, Stdout: stdout, Stderr: stderr}
	if src.path == cli.StandardStream {
		text, err := c.readSource(src)
		if err != nil {
			return err
		}
		command.Stdin = bytes.NewReader(text)
	}
	if text := cli.JoinWords(args); len(text) > maxCommandBytes {
		dir, err := os.MkdirTemp("", "pnacl-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		path := filepath.Join(dir, "flags")
		if err := os.WriteFile(path, text, cli.DataFile); err != nil {
			return err
		}
		command.Args = []string{"@" + path}
	}
	err = llvm.At(tc.LLVM).Run(ctx, command)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return cli.ExitStatus(exit.ExitCode()) // clang has said why
	} else if err != nil {
		return fmt.Errorf("%s: %w", src.path, err)
	}
	return nil
}

// headerFlags finds the standard headers after all of the user's.
func (c *compiler) headerFlags(ctx context.Context, src source) ([]string, error) {
	if c.line.noStdInc {
		return nil, nil
	}
	sysroot, err := c.SysrootDir(ctx)
	if err != nil {
		return nil, err
	}
	intrinsics, err := c.intrinsicsFlags(ctx)
	if err != nil {
		return nil, err
	}
	flags := slices.Concat(toolchain.PortableIncludeFlags(sysroot), intrinsics, []string{"-ffile-prefix-map=" + sysroot + "=/pnacl"})
	if !strings.HasPrefix(src.language, "c++") || c.line.noStdIncCXX {
		return flags, nil
	}
	libcxx, err := c.LibCXXDir(ctx)
	return slices.Concat(toolchain.CXXIncludeFlags(libcxx), flags, []string{"-ffile-prefix-map=" + libcxx + "=/pnacl/libc++"}), err
}

// readSource keeps standard input, which may be needed more than once.
func (c *compiler) readSource(src source) ([]byte, error) {
	if src.text != nil {
		return src.text, nil
	} else if src.path != cli.StandardStream {
		return c.ReadInput(src.path)
	}
	c.stdinOnce.Do(func() { c.stdinText, c.stdinErr = c.ReadInput(src.path) })
	return c.stdinText, c.stdinErr
}
