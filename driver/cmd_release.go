package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
)

// newReleaseCommand makes the commands behind the targets of Bazel's pnacl_bundle. Each takes the archive that was built.
func newReleaseCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: "release", Short: "Serve the Bazel rules for bundles", Hidden: true}
	cmd.AddCommand(newReleaseRunCommand(s), newReleaseTestCommand(s), newReleaseVerifyCommand(s))
	return cmd
}

func newReleaseRunCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use: "run ARCHIVE [ARG...]", Args: cobra.MinimumNArgs(1), DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			program, err := s.prepare(cmd.Context(), &runOptions{arch: "host"}, args[0])
			if err != nil {
				return err
			}
			list := func(name string, separator rune) []string {
				return strings.FieldsFunc(os.Getenv(name), func(r rune) bool { return r == separator })
			}
			return program.Exec(args[1:], launch.Grants{
				Dirs: list("PNACL_DIRS", ':'), ReadOnlyDirs: list("PNACL_READONLY_DIRS", ':'), Env: list("PNACL_ENV", ':'),
				Connect: list("PNACL_CONNECT", ','), Listen: list("PNACL_LISTEN", ','),
			})
		},
	}
}

func newReleaseVerifyCommand(s *session) *cobra.Command {
	var o verifyOptions
	var signed string
	cmd := &cobra.Command{
		Use: "verify --signed FILE BUILT [PATH|URL]", Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			built := args[0]
			switch _, err := os.Stat(signed); {
			case len(args) == 2:
				o.subject.name = args[1]
			case err == nil:
				o.subject.name = signed
			case len(o.keys) > 0:
				return fmt.Errorf("there is no %s here; run the bundle's .sign target first, or name the signed bundle", signed)
			default:
				s.Logf("pnacl: note: there is no %s here, so this checks the unsigned archive", signed)
				o.subject.name = built
			}
			return bundle.With(cmd.Context(), built, func(b *bundle.Bundle) error {
				o.built = b.Manifest
				return s.verify(cmd.Context(), &o)
			})
		},
	}
	o.addFlags(cmd)
	cmd.Flags().StringVar(&signed, "signed", "", "the `FILE` that the .sign target writes")
	s.addBuildFlags(cmd)
	return cmd
}

// sameRelease leaves out the version, whose stamp may change from one build to the next.
func sameRelease(a, b *bundle.Manifest) bool {
	return slices.Equal(a.Data, b.Data) && slices.EqualFunc(a.MachineCode(), b.MachineCode(), func(x, y bundle.Nexe) bool { return x.File == y.File })
}

type releaseTest struct {
	arches            []string
	program, expected string
	verifyOnly        bool
}

func newReleaseTestCommand(s *session) *cobra.Command {
	var t releaseTest
	cmd := &cobra.Command{
		Use: "test ARCHIVE [ARG...]", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.testRelease(cmd.Context(), &t, args[0], args[1:])
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringSliceVar(&t.arches, "arch", nil, "run on these `ISAS` (default: all of the bundle's)")
	flags.StringVar(&t.program, "program", "", "run the bundle's program `NAME`")
	flags.StringVar(&t.expected, "expected-output", "", "compare standard output with `FILE`")
	flags.BoolVar(&t.verifyOnly, "verify-only", false, "run nothing")
	return cmd
}

func (s *session) testRelease(ctx context.Context, t *releaseTest, archive string, args []string) error {
	if err := s.verify(ctx, &verifyOptions{subject: subject{name: archive}}); err != nil || t.verifyOnly {
		return err
	}
	var targets []string
	err := bundle.With(ctx, archive, func(b *bundle.Bundle) error {
		p, err := b.Program(t.program)
		if err != nil {
			return err
		}
		for _, n := range p.Nexes {
			if len(t.arches) == 0 && n.Variant == "" || slices.Contains(t.arches, n.Label()) {
				targets = append(targets, n.Label())
			}
		}
		if len(targets) < len(t.arches) {
			return fmt.Errorf("the test's archs are %s, but of those the bundle has only [%s]", strings.Join(t.arches, ", "), strings.Join(targets, ", "))
		}
		return nil
	})
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(os.Getenv("TEST_TMPDIR"), "release-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := os.Setenv("PNACL_CACHE", scratch); err != nil {
		return err
	}
	var failures error
	for _, target := range targets {
		if err := s.testReleaseOn(ctx, t, target, archive, args, filepath.Join(scratch, "stdout")); err != nil {
			failures = errors.Join(failures, fmt.Errorf("--- FAIL %s: %w", target, err))
		} else {
			fmt.Fprintf(s.Stdout, "--- PASS %s\n", target)
		}
	}
	return failures
}

func (s *session) testReleaseOn(ctx context.Context, t *releaseTest, target, archive string, args []string, log string) error {
	program, err := s.prepare(ctx, &runOptions{arch: target, program: t.program}, archive)
	if err != nil {
		return err
	}
	stdout, err := os.Create(log)
	if err != nil {
		return err
	}
	status, runErr := program.Run(ctx, launch.Invocation{Args: args, Streams: [3]*os.File{os.Stdin, stdout, os.Stderr}})
	output, readErr := os.ReadFile(log)
	if err := errors.Join(runErr, readErr, stdout.Close()); err != nil {
		return err
	}
	if _, _ = s.Stdout.Write(output); status != 0 {
		return fmt.Errorf("exit status %d", status)
	} else if t.expected == "" {
		return nil
	}
	expected, err := os.ReadFile(t.expected)
	plain := func(text []byte) string {
		return strings.ReplaceAll(string(bytes.TrimPrefix(text, []byte("\ufeff"))), "\r\n", "\n")
	}
	if err == nil && plain(output) != plain(expected) {
		return fmt.Errorf("its output is not that of %s", filepath.Base(t.expected))
	}
	return err
}
