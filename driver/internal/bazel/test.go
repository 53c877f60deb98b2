package bazel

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
	"time"
)

// Test runs the plan's program on each ISA and reports each, and returns Bazel's exit status.
func (p *Plan) Test(ctx context.Context, args []string, streams Streams) (int, error) {
	scratch, err := os.MkdirTemp(os.Getenv("TEST_TMPDIR"), "pnacl-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // Bazel removes what the test made read-only
	counts := filepath.Join(scratch, "counts")   // of all ISAs together
	var results []result
	for _, nexe := range p.Nexes {
		fmt.Fprintf(streams.Out, "=== RUN  %s\n", nexe.Arch)
		r, err := p.testOn(ctx, nexe, slices.Concat(p.Args, args), filepath.Join(scratch, nexe.Arch), counts, streams)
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
	if failures == 0 && os.Getenv("COVERAGE_DIR") != "" {
		err = p.writeCoverage(ctx, counts, scratch)
	}
	return min(failures, 1), errors.Join(err, p.writeJUnit(os.Getenv("XML_OUTPUT_FILE"), results, failures))
}

// The files through which a test framework reports to Bazel. Each run has its own, under the variable's name.
const (
	xmlReport     = "XML_OUTPUT_FILE"
	shardReport   = "TEST_SHARD_STATUS_FILE"   // made by a program that runs only its own shard
	prematureExit = "TEST_PREMATURE_EXIT_FILE" // there while cases remain
)

func (p *Plan) testOn(ctx context.Context, nexe Nexe, args []string, scratch, counts string, streams Streams) (result, error) {
	began := time.Now()
	r := result{Arch: nexe.Arch, Label: p.Label}
	var stdout bytes.Buffer
	run := filepath.Join(scratch, "run")
	defer func() { _ = os.RemoveAll(scratch) }()
	status, err := p.isolated(ctx, "run", nexe, args, run, counts, Streams{Out: io.MultiWriter(streams.Out, &stdout), Err: streams.Err})
	if err != nil {
		return r, err
	}
	reports := filepath.Join(run, "reports")
	switch {
	case status != 0:
		r.Failure = &failure{fmt.Sprintf("exit status %d", status)}
	case isRegular(filepath.Join(reports, prematureExit)):
		r.Failure = &failure{"it exited before its last case had ended"}
	case p.CheckAnnotations:
		check := filepath.Join(scratch, "check")
		if status, err = p.isolated(ctx, "check", nexe, args, check, filepath.Join(check, "counts"), streams); status != 0 {
			r.Failure = &failure{fmt.Sprintf("pnacl check: exit status %d", status)}
		}
	}
	if isRegular(filepath.Join(reports, shardReport)) && os.Getenv(shardReport) != "" {
		err = errors.Join(err, os.WriteFile(os.Getenv(shardReport), nil, 0o666))
	}
	var unread error
	if r.suites, unread = readSuites(filepath.Join(reports, xmlReport)); unread != nil {
		fmt.Fprintf(streams.Err, "pnacl: warning: test.xml lacks the cases of %s, since $%s is malformed: %v\n", nexe.Arch, xmlReport, unread)
	}
	r.Stdout, r.Seconds = stdout.String(), time.Since(began).Round(time.Millisecond).Seconds()
	return r, err
}

// isRegular guards each read of what the program left behind, which may be a link to any file of the host's, or a pipe.
func isRegular(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// isolated gives each run folders of its own under scratch, which the program knows by the same names.
func (p *Plan) isolated(ctx context.Context, command string, nexe Nexe, args []string, scratch, counts string, streams Streams) (status int, err error) {
	flags, dir, err := p.stage(scratch)
	if err != nil {
		return 0, err
	}
	outputs := filepath.Join(scratch, "outputs")
	if kept := os.Getenv("TEST_UNDECLARED_OUTPUTS_DIR"); kept != "" && command == "run" {
		outputs = filepath.Join(kept, nexe.Arch)
		defer func() { _ = os.Remove(outputs) }() // if it is empty
	}
	folders := [][2]string{{filepath.Join(scratch, "tmp"), tmpMount}, {outputs, outputsMount}, {filepath.Join(scratch, "reports"), reportsMount}}
	if os.Getenv("COVERAGE_DIR") != "" {
		folders, flags = append(folders, [2]string{counts, countsMount}), append(flags, "--env=LLVM_PROFILE_FILE="+countsMount+"/%m.profraw")
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder[0], 0o777); err != nil {
			return 0, err
		}
		flags = append(flags, "--dir="+folder[0]+"="+folder[1])
	}
	flags = append(flags, "--env=TEST_SRCDIR="+runfilesMount, "--env=TEST_UNDECLARED_OUTPUTS_DIR="+outputsMount,
		"--env=TEST_TMPDIR="+tmpMount, "--env=TMPDIR="+tmpMount, "--env=HOME="+tmpMount)
	for _, entry := range os.Environ() {
		switch name, _, _ := strings.Cut(entry, "="); {
		case slices.Contains([]string{xmlReport, shardReport, "G" + shardReport, prematureExit}, name):
			flags = append(flags, "--env="+name+"="+reportsMount+"/"+strings.TrimPrefix(name, "G")) // GoogleTest has its own name for one
		case slices.Contains(p.Env, name) || !isHostSetting(entry):
			flags = append(flags, "--env="+name)
		}
	}
	return p.start(ctx, command, nexe, flags, args, dir, streams)
}

var hostSettings = strings.Fields(`_ GTEST_TMP_DIR HOME OLDPWD PATH PWD RUNFILES_DIR RUNFILES_MANIFEST_FILE RUNFILES_MANIFEST_ONLY TMPDIR
	GCOV_PREFIX GCOV_PREFIX_STRIP JAVA_COVERAGE_FILE LCOV_MERGER LLVM_PROFILE_FILE`)

// isHostSetting picks out of a test's environment what means nothing in the sandbox, or would be out of its reach.
func isHostSetting(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return strings.HasPrefix(name, "PNACL_") || strings.HasSuffix(name, "_RUNFILES") ||
		strings.HasPrefix(name, "TEST_") && filepath.IsAbs(value) ||
		strings.HasPrefix(name, "COVERAGE_") && filepath.IsAbs(value) || slices.Contains(hostSettings, name)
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
