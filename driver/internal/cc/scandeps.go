package cc

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
)

// ScanDependencies runs a command line of clang-scan-deps, with which CMake finds the modules that a source imports.
// That tool reads the compiler's command and does not run it, so it must get the one that clang would.
func ScanDependencies(ctx context.Context, s *cli.Session, args []string) error {
	tc, err := s.Toolchain()
	if err != nil {
		return err
	}
	tools := llvm.At(tc.LLVM)
	if at := slices.Index(args, "--"); at >= 0 && at+1 < len(args) {
		line, err := parseCC(s, args[at+2:], strings.Contains(filepath.Base(args[at+1]), "++"))
		if err != nil {
			return err
		}
		if len(line.sources) != 1 {
			return errors.New("the command after -- must name one source")
		}
		c, src := &compiler{Session: s, line: line}, line.sources[0]
		_, command, err := c.clangArgs(ctx, src, c.outputFlags(src, line.outputFor(src)))
		if err != nil {
			return err
		}
		args = slices.Concat(args[:at+1], []string{tools.Path("clang")}, command)
	}
	err = tools.Run(ctx, llvm.Command{Tool: "clang-scan-deps", Args: args, Stdout: s.Stdout, Stderr: s.Stderr})
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return cli.ExitStatus(exit.ExitCode())
	}
	return err
}
