package bazel

// A test's report for `bazel coverage`. Objects count in gcov's way, unless Bazel is told to use LLVM's own for cc_* rules.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// writeCoverage turns the files in counts into the lcov file that the rule's collect_coverage.sh hands to Bazel.
func (p *Plan) writeCoverage(ctx context.Context, counts, scratch string) error {
	manifest, err := readLines(os.Getenv("COVERAGE_MANIFEST"))
	if err != nil {
		return err
	}
	tools := llvm.At(toolchain.LLVM{Dir: p.locate(p.LLVM)})
	if _, err := os.Stat(tools.Path("llvm-cov")); err != nil {
		return errors.New("coverage needs llvm-cov and llvm-profdata, which the toolchain's LLVM lacks")
	}
	var sources, notes []string
	for _, path := range manifest {
		if strings.HasSuffix(path, ".gcno") {
			notes = append(notes, path)
		} else if path != "" {
			sources = append(sources, path)
		}
	}
	report := newLineReport(sources)
	if err := errors.Join(readGcov(ctx, tools, report, notes, counts, scratch), p.readProfiles(ctx, tools, report, counts, scratch)); err != nil {
		return fmt.Errorf("cannot read the test's coverage: %w", err)
	}
	return os.WriteFile(filepath.Join(os.Getenv("COVERAGE_DIR"), "pnacl.dat"), report.lcov(), 0o666)
}

// readGcov reads the counts of each object that has notes. One that was never linked has none, and so ran no line.
func readGcov(ctx context.Context, tools *llvm.Tools, report *lineReport, notes []string, counts, scratch string) error {
	countsRoot, err := os.OpenRoot(counts)
	if err != nil {
		return err
	}
	defer func() { _ = countsRoot.Close() }()
	// llvm-cov names each output after its input alone, so the objects get numbers for names.
	var names []string
	for _, path := range notes {
		original := filepath.Join(cmp.Or(os.Getenv("ROOT"), "."), path) // Bazel's script leaves the execroot there
		if info, err := os.Stat(original); err != nil {
			return err
		} else if info.Size() == 0 { // as for assembly
			continue
		}
		stem := filepath.Join(scratch, fmt.Sprint(len(names)))
		err := os.Symlink(original, stem+".gcno")
		if info, statErr := countsRoot.Lstat(path + ".gcda"); statErr == nil && info.Mode().IsRegular() {
			err = errors.Join(err, os.Rename(filepath.Join(counts, path+".gcda"), stem+".gcda"))
		}
		if err != nil {
			return err
		}
		names = append(names, filepath.Base(stem)+".gcno")
	}
	if len(names) == 0 {
		return nil
	}
	if err := os.WriteFile(filepath.Join(scratch, "objects"), cli.JoinWords(names), 0o666); err != nil {
		return err
	}
	if err := tools.Run(ctx, llvm.Command{Tool: "llvm-cov", Args: []string{"gcov", "-i", "-b", "@objects"}, Dir: scratch}); err != nil {
		return err
	}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(scratch, name+".gcov"))
		if err != nil {
			return err
		}
		report.addGcov(string(text))
	}
	return nil
}

func (p *Plan) readProfiles(ctx context.Context, tools *llvm.Tools, report *lineReport, counts, scratch string) error {
	entries, err := os.ReadDir(counts)
	var profiles []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), ".profraw") {
			profiles = append(profiles, filepath.Join(counts, entry.Name()))
		}
	}
	if len(profiles) == 0 {
		return err
	}
	merged := filepath.Join(scratch, "profdata")
	if err := tools.Run(ctx, llvm.Command{Tool: "llvm-profdata", Args: append([]string{"merge", "-o", merged}, profiles...)}); err != nil {
		return err
	}
	var text bytes.Buffer
	args := []string{"export", "-format=lcov", "-instr-profile=" + merged, p.locate(p.Nexes[0].Path)}
	err = tools.Run(ctx, llvm.Command{Tool: "llvm-cov", Args: args, Stdout: &text})
	report.addLcov(text.String())
	return err
}
