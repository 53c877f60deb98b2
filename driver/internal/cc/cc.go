// Package cc reads the command lines of clang and GNU ld, and turns them into jobs that compile, link and translate.
package cc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/driver/internal/jobs"
)

// Compile runs a command line of clang's, as clang++ would if cxx is set.
func Compile(ctx context.Context, s *cli.Session, args []string, cxx bool) error {
	line, err := parseCC(s, args, cxx)
	if err != nil {
		return err
	}
	noInputs := len(line.sources)+len(line.objects) == 0
	if noInputs && s.Verbose && len(line.queries) == 0 {
		return printCCVersion(s, s.Stderr)
	}
	if len(line.queries) > 0 {
		return answer(ctx, s, line.queries)
	}
	if noInputs && (line.stage != stageLink || len(line.link) == 0) {
		return errors.New("no input files")
	}
	g, err := planCC(ctx, s, line, slices.Concat(line.inputs(), cli.ResponseFiles(args)))
	if err != nil {
		return err
	}
	return s.RunGraph(ctx, g)
}

// planCC makes a job for each source, and those of the link. No output may replace one of the inputs.
func planCC(ctx context.Context, s *cli.Session, line *ccLine, inputs []string) (jobs.Graph, error) {
	if err := line.checkInputs(); err != nil {
		return nil, err
	}
	if line.stage == stageLink && len(line.objects) == 0 && len(line.sources) > 0 && !slices.ContainsFunc(line.sources, source.isCode) {
		line.stage = stageObject // only headers to precompile
	}
	var g jobs.Graph
	c := &compiler{Session: s, line: line}
	if line.stage == stageLink {
		err := c.planLink(ctx, &g, inputs)
		return g, err
	}
	if line.output != "" && len(line.sources) > 1 && !slices.Contains(line.compile, "-fsyntax-only") {
		return nil, fmt.Errorf("-o names one file, but there are %d sources and no link", len(line.sources))
	}
	for _, object := range line.objects {
		s.Logf("pnacl: warning: %s is not used, since there is no link", object)
	}
	var previous []*jobs.Job
	for _, src := range line.sources {
		output := line.outputFor(src)
		if err := c.refuseClashes(src, inputs, output); err != nil {
			return nil, err
		}
		compile := func(ctx context.Context) error {
			old, statErr := os.Stat(output)
			if err := c.compileTo(ctx, src, output); err != nil || statErr != nil || cli.IsStream(output) {
				return err
			}
			return cli.NarrowLike(output, old)
		}
		if err := c.addJob(ctx, &g, src, output, compile, previous...); err != nil {
			return nil, err
		}
		if line.stage == stageFrontEnd || line.depFile {
			previous = g[len(g)-1:] // they share an output, so their order counts
		}
	}
	return g, nil
}

// planLink compiles the sources in memory, and links them with the other inputs.
func (c *compiler) planLink(ctx context.Context, g *jobs.Graph, inputs []string) error {
	line := c.line
	level := line.optLevel
	if level < 0 || cli.Quick() {
		level = cli.DefaultOptLevel()
	}
	link, err := parseLink(c.Session, slices.Concat([]string{"-o", line.outputFor(source{})}, line.link), level)
	if err != nil {
		return err
	}
	link.config.SecretErrors = line.secretError == "-Werror=secret" || line.secretError == "" && line.hasWerror()
	if line.arch != "" {
		link.arch = line.arch
	}
	if err := c.refuseClashes(source{}, inputs, link.outputs()...); err != nil {
		return err
	}
	link.cxx, link.runtimes = line.cxx && !line.noLibCXX, line.runtimes()
	c.prepareLibrary(link)
	compiled := map[string]*[]byte{}
	for _, src := range line.sources {
		if compiled[src.path] != nil {
			continue
		}
		if !src.isCode() {
			link.inputs = slices.DeleteFunc(link.inputs, func(input linkInput) bool { return input.name == src.path })
			if err := c.planHeader(ctx, g, src); err != nil {
				return err
			}
			continue
		}
		if err := c.refuseClashes(src, inputs, link.outputs()...); err != nil {
			return err
		}
		object := new([]byte)
		compiled[src.path] = object
		compile := func(ctx context.Context) (err error) {
			*object, err = c.compile(ctx, src, cli.StandardStream)
			return err
		}
		if err := c.addJob(ctx, g, src, cli.StandardStream, compile); err != nil {
			return err
		}
	}
	if len(line.sources) == 0 && slices.ContainsFunc(line.compile, needsJudging) {
		g.Add("check the flags "+strings.Join(line.compile, " "), c.checkFlags)
	}
	return planLinkLine(c.Session, g, link, compiled)
}

// planHeader precompiles a header among the inputs of a link. With -o there is no name for that, so, as with gcc,
// the header is only checked.
func (c *compiler) planHeader(ctx context.Context, g *jobs.Graph, src source) error {
	output := src.path + ".pch"
	return c.addJob(ctx, g, src, output, func(ctx context.Context) error {
		if c.line.output != "" {
			return c.clang(ctx, src, c.Stdout, append(c.dependencyFlags(src), "-fsyntax-only", "-Wno-pragma-once-outside-header")...)
		}
		return c.compileTo(ctx, src, output)
	}, *g...) // the sources before it must not see it half written
}

// needsJudging reports whether clang might refuse flag. A link that compiles
// nothing must still fail on a flag that nobody knows.
func needsJudging(flag string) bool {
	return strings.HasPrefix(flag, "-") && flag != "-g" && !cli.HasAnyPrefix(flag, "-D", "-U", "-I", "-W", "-O", "-std=", "-isystem", "-iquote",
		"-no-canonical-prefixes", "-ffile-compilation-dir=", "-ffile-prefix-map=")
}

func (l *ccLine) checkInputs() error {
	for _, object := range l.objects {
		// Without a link nothing would read it, and a probe would take "/W4" for a flag that works.
		if _, err := os.Stat(object); err != nil && l.stage != stageLink {
			return fmt.Errorf("cannot read %s: %w", object, cli.WithoutPath(err))
		}
	}
	for i, src := range l.sources {
		if src.path != cli.StandardStream {
			if _, err := os.Stat(src.path); err != nil && (src.isText() || src.language == compiledModule) {
				return fmt.Errorf("cannot read %s: %w", src.path, cli.WithoutPath(err))
			}
		} else if src.language == "" {
			if l.stage != stageFrontEnd {
				return errors.New("standard input needs a language, as in -x c")
			}
			l.sources[i].language = map[bool]string{false: "c", true: "c++"}[l.cxx]
		}
	}
	return nil
}

func (src source) isCode() bool { return !strings.HasSuffix(src.language, "-header") }

// outputFor names the file that the line makes of src.
func (l *ccLine) outputFor(src source) string {
	switch {
	case l.output != "":
		return l.output
	case l.stage == stageLink:
		return "a.out"
	case l.stage == stageFrontEnd:
		return cli.StandardStream
	case l.precompile:
		return cli.WithSuffix(filepath.Base(src.path), ".pcm")
	case !src.isCode():
		return src.path + ".pch"
	}
	suffixes := map[stage]string{stageObject: ".o", stageText: ".s"}
	if l.emitLLVM {
		suffixes = map[stage]string{stageObject: ".bc", stageText: ".ll"}
	}
	return cli.WithSuffix(filepath.Base(src.path), suffixes[l.stage])
}

// hasWerror reports whether -Werror is in force, and no -w hides the warnings.
func (l *ccLine) hasWerror() (isOn bool) {
	for _, flag := range l.compile {
		isOn = flag == "-Werror" || isOn && flag != "-Wno-error"
	}
	return isOn && !slices.Contains(l.compile, "-w")
}
