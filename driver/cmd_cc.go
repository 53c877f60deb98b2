package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

const ccHelp = `

It takes clang's command line. With -c it writes a bitcode object. A link writes
a pexe, optimized at the level of the last -O, or at -O2 if there is none.

Flags beyond clang's:
  --arch=ARCH            make the link write a nexe for ARCH
  --library              link a library, which has no main and which a host calls
  --export-header=FILE   export what FILE declares and the link defines
  --import-header=FILE   leave the rest of FILE's functions to the host
  -Wl,--export=SYMBOL    export one function or variable
  -Wl,--import=SYMBOL    leave one function to the host
  --sysroot=DIR          use the prebuilt sysroot in DIR
  -j N                   run at most N jobs at once
  -fsecret=MODE          where a \secret() would show: warn, error or linearize
  -Wportability          warn of code that tests CPU macros or assumes 64 bits
  -Wl,-Map=FILE          write what the link took, and from where
  -Wl,--why-live=SYMBOL  say what keeps SYMBOL in the program
  --time-report          print the time that each phase took
  -v, -###               print the commands and run them; only print the jobs`

func newCCCommand(s *session) *cobra.Command {
	return rawCommand("cc [FLAG...] FILE...", "Compile and link C", ccHelp, func(ctx context.Context, args []string) error {
		return s.cc(ctx, args, false)
	})
}

func newCXXCommand(s *session) *cobra.Command {
	return rawCommand("c++ [FLAG...] FILE...", "Compile and link C++", ccHelp, func(ctx context.Context, args []string) error {
		return s.cc(ctx, args, true)
	})
}

func (s *session) cc(ctx context.Context, args []string, cxx bool) error {
	line, err := s.parseCC(args, cxx)
	if err != nil {
		return err
	}
	noInputs := len(line.sources)+len(line.objects) == 0
	if noInputs && s.verbose && len(line.queries) == 0 {
		return s.printCCVersion(s.stderr)
	}
	if len(line.queries) > 0 {
		return s.answer(ctx, line.queries)
	}
	if noInputs && (line.stage != stageLink || len(line.link) == 0) {
		return errors.New("no input files")
	}
	g, err := s.planCC(ctx, line, slices.Concat(line.inputs(), responseFiles(args)))
	if err != nil {
		return err
	}
	return s.runGraph(ctx, g)
}

// planCC makes a job for each source, and those of the link. No output may replace one of the inputs.
func (s *session) planCC(ctx context.Context, line *ccLine, inputs []string) (graph, error) {
	if err := line.checkInputs(); err != nil {
		return nil, err
	}
	if line.stage == stageLink && len(line.objects) == 0 && len(line.sources) > 0 && !slices.ContainsFunc(line.sources, source.isCode) {
		line.stage = stageObject // only headers to precompile
	}
	var g graph
	c := &compiler{session: s, line: line}
	if line.stage == stageLink {
		err := c.planLink(ctx, &g, inputs)
		return g, err
	}
	if line.output != "" && len(line.sources) > 1 && !slices.Contains(line.compile, "-fsyntax-only") {
		return nil, fmt.Errorf("-o names one file, but there are %d sources and no link", len(line.sources))
	}
	for _, object := range line.objects {
		s.logf("pnacl: warning: %s is not used, since there is no link", object)
	}
	var previous []*job
	for _, src := range line.sources {
		output := line.outputFor(src)
		if err := c.refuseClashes(src, inputs, output); err != nil {
			return nil, err
		}
		compile := func(ctx context.Context) error {
			old, statErr := os.Stat(output)
			if err := c.compileTo(ctx, src, output); err != nil || statErr != nil || isStream(output) {
				return err
			}
			return narrowLike(output, old)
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
func (c *compiler) planLink(ctx context.Context, g *graph, inputs []string) error {
	line := c.line
	level := line.optLevel
	if level < 0 || quick() {
		level = defaultOptLevel()
	}
	link, err := c.parseLink(slices.Concat([]string{"-o", line.outputFor(source{})}, line.link), level)
	if err != nil {
		return err
	}
	if line.arch != "" {
		link.arch = line.arch
	}
	if err := c.refuseClashes(source{}, inputs, link.output, link.mapFile); err != nil {
		return err
	}
	link.cxx = line.cxx && !line.noLibCXX
	c.prepareLibrary(link)
	compiled := map[string]*[]byte{}
	for _, src := range line.sources {
		if compiled[src.path] != nil {
			continue
		}
		if err := c.refuseClashes(src, inputs, link.output, link.mapFile); err != nil {
			return err
		}
		object := new([]byte)
		compiled[src.path] = object
		compile := func(ctx context.Context) (err error) {
			*object, err = c.compile(ctx, src, standardStream)
			return err
		}
		if err := c.addJob(ctx, g, src, standardStream, compile); err != nil {
			return err
		}
	}
	if len(line.sources) == 0 && slices.ContainsFunc(line.compile, needsJudging) {
		g.add("check the flags "+strings.Join(line.compile, " "), c.checkFlags)
	}
	return c.planLinkLine(g, link, compiled)
}

// needsJudging reports whether clang might refuse flag. A link that compiles
// nothing must still fail on a flag that nobody knows.
func needsJudging(flag string) bool {
	return strings.HasPrefix(flag, "-") && flag != "-g" && !hasAnyPrefix(flag, "-D", "-U", "-I", "-W", "-O", "-std=", "-isystem", "-iquote",
		"-no-canonical-prefixes", "-ffile-compilation-dir=")
}

func (l *ccLine) checkInputs() error {
	for i, src := range l.sources {
		if src.path != standardStream {
			if _, err := os.Stat(src.path); err != nil {
				return fmt.Errorf("cannot read %s: %w", src.path, withoutPath(err))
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
		return standardStream
	case !src.isCode():
		return src.path + ".pch"
	}
	suffixes := map[stage]string{stageObject: ".o", stageText: ".s"}
	if l.emitLLVM {
		suffixes = map[stage]string{stageObject: ".bc", stageText: ".ll"}
	}
	return withSuffix(filepath.Base(src.path), suffixes[l.stage])
}

func withSuffix(path, suffix string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + suffix
}
