package bazel

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A result is a test's run on one ISA, in the shape of a JUnit test case.
type result struct {
	Arch    string   `xml:"name,attr"`
	Label   string   `xml:"classname,attr"`
	Seconds float64  `xml:"time,attr"`
	Failure *failure `xml:"failure"`
	Stdout  string   `xml:"system-out"`
}

type failure struct {
	Message string `xml:"message,attr"`
}

// Test runs the plan's program on each ISA and reports each, and returns Bazel's exit status.
func (p *Plan) Test(ctx context.Context, args []string, streams Streams) (int, error) {
	var results []result
	for _, nexe := range p.Nexes {
		fmt.Fprintf(streams.Out, "=== RUN  %s\n", nexe.Arch)
		r, err := p.testOn(ctx, nexe, args, streams)
		if err != nil {
			return 0, err
		}
		passed := slices.IndexFunc(results, func(r result) bool { return r.Failure == nil })
		if p.SameOutput && r.Failure == nil && passed >= 0 && r.Stdout != results[passed].Stdout {
			r.Failure = &failure{firstDifference(results[passed], r)}
		}
		results = append(results, r)
	}
	failures := 0
	for _, r := range results {
		if r.Failure == nil {
			fmt.Fprintf(streams.Out, "--- PASS %s\n", r.Arch)
		} else {
			failures++
			fmt.Fprintf(streams.Out, "--- FAIL %s: %s\n", r.Arch, r.Failure.Message)
		}
	}
	return min(failures, 1), p.writeJUnit(os.Getenv("XML_OUTPUT_FILE"), results, failures)
}

func (p *Plan) testOn(ctx context.Context, nexe Nexe, args []string, streams Streams) (result, error) {
	began := time.Now()
	r := result{Arch: nexe.Arch, Label: p.Label}
	var stdout bytes.Buffer
	status, err := p.isolated(ctx, "run", nexe, args, Streams{Out: io.MultiWriter(streams.Out, &stdout), Err: streams.Err})
	if status != 0 {
		r.Failure = &failure{fmt.Sprintf("exit status %d", status)}
	} else if err == nil && p.CheckAnnotations {
		if status, err = p.isolated(ctx, "check", nexe, args, streams); status != 0 {
			r.Failure = &failure{fmt.Sprintf("pnacl check: exit status %d", status)}
		}
	}
	r.Stdout, r.Seconds = stdout.String(), time.Since(began).Round(time.Millisecond).Seconds()
	return r, err
}

// isolated gives each run folders of its own, which the program knows by the same names.
func (p *Plan) isolated(ctx context.Context, command string, nexe Nexe, args []string, streams Streams) (status int, err error) {
	scratch, err := os.MkdirTemp(os.Getenv("TEST_TMPDIR"), nexe.Arch+"-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // Bazel removes what the test made read-only
	flags, dir, err := p.stage(scratch)
	if err != nil {
		return 0, err
	}
	tmp, outputs := filepath.Join(scratch, "tmp"), filepath.Join(scratch, "outputs")
	if kept := os.Getenv("TEST_UNDECLARED_OUTPUTS_DIR"); kept != "" && command == "run" {
		outputs = filepath.Join(kept, nexe.Arch)
		defer func() { _ = os.Remove(outputs) }() // if it is empty
	}
	if err := errors.Join(os.Mkdir(tmp, 0o777), os.MkdirAll(outputs, 0o777)); err != nil {
		return 0, err
	}
	flags = append(flags, "--dir="+tmp+"="+tmpMount, "--dir="+outputs+"="+outputsMount,
		"--env=TEST_SRCDIR="+runfilesMount, "--env=TEST_UNDECLARED_OUTPUTS_DIR="+outputsMount,
		"--env=TEST_TMPDIR="+tmpMount, "--env=TMPDIR="+tmpMount, "--env=HOME="+tmpMount)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(p.Env, name) || !isHostSetting(entry) {
			flags = append(flags, "--env="+name)
		}
	}
	return p.start(ctx, command, nexe, flags, args, dir, streams)
}

// isHostSetting picks out of a test's environment what means nothing in the sandbox, or, like
// the files through which a test framework reports to Bazel, would be out of its reach.
func isHostSetting(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return strings.HasPrefix(name, "PNACL_") || strings.HasSuffix(name, "_RUNFILES") ||
		strings.HasPrefix(name, "TEST_") && filepath.IsAbs(value) ||
		slices.Contains([]string{"_", "GTEST_TMP_DIR", "HOME", "OLDPWD", "PATH", "PWD", "RUNFILES_DIR", "RUNFILES_MANIFEST_FILE", "TMPDIR", "XML_OUTPUT_FILE"}, name)
}

func firstDifference(want, got result) string {
	wanted, gotten := strings.SplitAfter(want.Stdout, "\n"), strings.SplitAfter(got.Stdout, "\n")
	// The last piece of each has no newline, so two texts that differ do so within the shorter.
	line := 0
	for wanted[line] == gotten[line] {
		line++
	}
	return fmt.Sprintf("line %d of its output is %q, but on %s it is %q", line+1, gotten[line], want.Arch, wanted[line])
}

func (p *Plan) writeJUnit(path string, results []result, failures int) error {
	if path == "" {
		return nil
	}
	type suite struct {
		Name     string   `xml:"name,attr"`
		Tests    int      `xml:"tests,attr"`
		Failures int      `xml:"failures,attr"`
		Cases    []result `xml:"testcase"`
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   suite    `xml:"testsuite"`
	}{Suite: suite{p.Label, len(results), failures, results}}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append([]byte(xml.Header), text...), 0o666)
}
