package cc

import (
	"context"
	"errors"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
)

// ClangCommand returns clang's own command for a line that compiles one source, as an editor needs it.
// The command is nil for a source that is not C or C++.
func ClangCommand(ctx context.Context, s *cli.Session, args []string, cxx bool) (source string, command []string, err error) {
	line, err := parseCC(s, args, cxx)
	if err != nil {
		return "", nil, err
	} else if len(line.sources) != 1 {
		return "", nil, errors.New("the command does not compile exactly one source")
	}
	src := line.sources[0]
	if !src.isC() {
		return src.path, nil, nil
	}
	tc, flags, err := (&compiler{Session: s, line: line}).clangArgs(ctx, src, []string{"-c"})
	if err != nil {
		return "", nil, err
	}
	return src.path, append([]string{llvm.At(tc.LLVM).Path("clang")}, flags...), nil
}
