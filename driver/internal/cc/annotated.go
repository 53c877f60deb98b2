package cc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
	"github.com/rules-pnacl/pnacl/internal/annotation/instrument"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// compileC has clang compile src to output, or to stdout if that is "-". Only a file whose text or headers speak of
// annotations takes more than one run of clang.
func (c *compiler) compileC(ctx context.Context, src source, output string, stdout *bytes.Buffer) error {
	flags := c.outputFlags(src, output)
	if !src.isText() {
		return c.clang(ctx, src, stdout, flags...)
	}
	text, err := c.readSource(src)
	if err != nil {
		return err
	}
	if info, err := os.Stat(src.path); err == nil && !info.Mode().IsRegular() { // a pipe can be read only once
		src.path, src.text = cli.StandardStream, append([]byte{}, text...)
	}
	if instrument.SeemsAnnotated(text) || slices.ContainsFunc(c.line.compile, c.line.hidesHeaders) {
		file, err := c.findAnnotations(ctx, src, text)
		if err != nil {
			return err
		} else if file == nil {
			return c.clang(ctx, src, stdout, flags...)
		}
		// Warnings and dependencies come from the file as it is written. Its labels are there for the annotations.
		if err := c.clang(ctx, src, c.Stdout, append(c.dependencyFlags(src), "-fsyntax-only", "-Wno-unused-label")...); err != nil {
			return err
		}
		return c.compileAnnotated(ctx, src, file, output, stdout)
	}
	list, err := os.CreateTemp("", "pnacl-headers-")
	if err != nil {
		return err
	}
	defer func() { _, _ = list.Close(), os.Remove(list.Name()) }()
	flags = append(flags, "-Xclang", "-header-include-file", "-Xclang", list.Name())
	if !c.line.userDepends { // it would put the system's headers into the dependencies, too
		flags = append(flags, "-Xclang", "-sys-header-deps")
	}
	if err := c.clang(ctx, src, stdout, flags...); err != nil || !c.headersMayAnnotate(ctx, src, list) {
		return err
	}
	file, err := c.findAnnotations(ctx, src, text)
	if file == nil && err == nil {
		return nil
	}
	if stdout.Reset(); !cli.IsStream(output) {
		err = errors.Join(err, os.Remove(output))
	}
	if err != nil {
		return err
	}
	return c.compileAnnotated(ctx, src, file, output, stdout)
}

// hidesHeaders reports whether a word of the command line could bring in an annotation that no list of headers shows.
func (l *ccLine) hidesHeaders(word string) bool {
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	return word == "-include-pch" || instrument.MayAnnotate([]byte(word)) && !exists(word) ||
		l.userDepends && cli.HasAnyPrefix(word, "-isystem", "-idirafter") ||
		!strings.HasPrefix(word, "-") && (exists(word+".pch") || exists(word+".gch"))
}

func (c *compiler) headersMayAnnotate(ctx context.Context, src source, list io.Reader) bool {
	ours, _ := c.headerFlags(ctx, src) // clang has just used them
	paths, _ := io.ReadAll(list)
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(paths)))) {
		path, _ := ctoken.Unquote(`"` + strings.TrimSuffix(line, "\n") + `"`)
		if slices.ContainsFunc(ours, func(dir string) bool { return strings.HasPrefix(path, dir+"/") }) {
			continue
		}
		if text, err := os.ReadFile(path); err != nil || instrument.MayAnnotate(text) {
			return true
		}
	}
	return false
}

// forAnnotations leaves out the flags that would spoil the runs of clang that the user did not ask for.
func (c *compiler) forAnnotations() *compiler {
	line := *c.line
	line.compile = slices.DeleteFunc(slices.Clone(line.compile), func(flag string) bool {
		return flag == "-P" || cli.HasAnyPrefix(flag, "-save-temps", "--save-temps")
	})
	return &compiler{Session: c.Session, line: &line}
}

func (c *compiler) findAnnotations(ctx context.Context, src source, text []byte) (*instrument.File, error) {
	defer timing.Phase(ctx, "compile: find annotations")()
	if !strings.HasSuffix(src.language, "cpp-output") {
		var preprocessed bytes.Buffer
		src.text = text // the standard input can be read only once
		err := c.forAnnotations().runClang(ctx, src, &preprocessed, io.Discard, slices.Concat([]string{"-E", "-dD", "-w", "-o", "-"}, c.dependencyFlags(src)))
		if _, clangObjects := errors.AsType[cli.ExitStatus](err); clangObjects {
			return nil, nil // it will again, to the user
		} else if err != nil {
			return nil, err
		}
		text = preprocessed.Bytes()
	}
	return instrument.Find(string(text))
}

func (c *compiler) compileAnnotated(ctx context.Context, src source, file *instrument.File, output string, stdout *bytes.Buffer) error {
	defer timing.Phase(ctx, "compile: annotations")()
	if !src.isCode() {
		return errors.New(src.path + ": a header that has annotations cannot be precompiled; include it as it is")
	}
	if strings.HasPrefix(src.language, "c++-module") || c.line.precompile {
		return errors.New(src.path + ": the interface of a module cannot have annotations; move them to a unit that implements it")
	}
	if c.line.isOn("coverage-mapping") {
		return errors.New(src.path + ": -fcoverage-mapping would give the wrong lines for a file that has annotations; use --coverage, or add -fno-coverage-mapping for this file")
	}
	isCXX := strings.HasPrefix(src.language, "c++")
	// filter runs clang on data, for which the flags of the preprocessor mean nothing.
	filter := func(language string, data []byte, flags ...string) (result []byte, messages string, err error) {
		var out, errs bytes.Buffer
		err = c.forAnnotations().runClang(ctx, source{path: cli.StandardStream, language: language, text: data, origin: src.path}, &out, &errs,
			append([]string{"-Qunused-arguments", "-emit-llvm", "-o", "-"}, flags...))
		if _, clangObjects := errors.AsType[cli.ExitStatus](err); clangObjects {
			return nil, errs.String(), nil
		}
		return out.Bytes(), "", err
	}
	notes, counts := c.line.gcovFiles() // gcov finds its lines in the debug information
	object, err := file.Compile(instrument.Options{
		CXX: isCXX, Debug: c.line.debug || notes || counts, MapPath: c.line.mapPath,
		Clang: func(text string, flags ...string) ([]byte, string, error) {
			return filter(map[bool]string{false: "cpp-output", true: "c++-cpp-output"}[isCXX], []byte(text), append(flags, "-c")...)
		},
	})
	if err != nil {
		return err
	}
	// LLVM counts a barrier as a call, though it becomes no instruction. So a loop may seem twice as large, and still be unrolled.
	flags := []string{map[bool]string{false: "-c", true: "-S"}[c.line.stage == stageText], "-w", "-mllvm", "-unroll-threshold-default=300"}
	if file.HasSecret() {
		for _, flag := range marks.OptimizerFlags {
			flags = append(flags, "-mllvm", flag)
		}
	}
	object, messages, err := filter("ir", object, flags...)
	switch {
	case err != nil:
		return err
	case object == nil:
		return errors.New(src.path + ": LLVM refused the annotated code; please report this\n" + messages)
	case output == cli.StandardStream:
		_, err = stdout.Write(object)
		return err
	}
	return c.WriteOutput(output, object, cli.DataFile)
}

// mapPath applies -ffile-prefix-map and its like, of which the last that fits counts.
func (l *ccLine) mapPath(path string) string {
	for _, flag := range slices.Backward(l.compile) {
		if parts := strings.SplitN(flag, "=", 3); len(parts) == 3 && cli.HasAnyPrefix(flag, "-ffile-prefix-map=", "-fdebug-prefix-map=") {
			if rest, fits := strings.CutPrefix(path, parts[1]); fits {
				return parts[2] + rest
			}
		}
	}
	return path
}
