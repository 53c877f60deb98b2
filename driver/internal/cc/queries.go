package cc

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
)

// machine is the portable machine as a GNU triplet, in words that config.sub
// takes and that no project mistakes for WebAssembly or Linux.
const machine = "le32-unknown-none"

// answer prints what flags such as -dumpmachine and -print-file-name ask for.
func answer(ctx context.Context, s *cli.Session, queries []string) error {
	for _, query := range queries {
		if query == "--version" {
			return printCCVersion(s, s.Stdout)
		}
		text, err := answerOne(ctx, s, query)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(s.Stdout, text); err != nil {
			return err
		}
	}
	return nil
}

func answerOne(ctx context.Context, s *cli.Session, query string) (string, error) {
	name, value, _ := strings.Cut(strings.TrimLeft(query, "-"), "=")
	switch name {
	case "dumpmachine", "print-target-triple", "print-effective-triple":
		return machine, nil
	case "print-multiarch":
		return "", nil
	case "print-multi-directory", "print-multi-os-directory":
		return ".", nil
	case "print-multi-lib":
		return ".;", nil
	case "print-prog-name":
		if cli.ToolNames[value] == "" {
			return value, nil
		}
		dir, err := cli.InstallTools(cli.PortPrefix())
		return filepath.Join(dir, cli.ToolPrefix+value), err
	case "print-sysroot", "print-search-dirs", "print-libgcc-file-name", "print-file-name":
		sysroot, err := s.SysrootDir(ctx)
		lib := filepath.Join(sysroot, "lib")
		dirs := libraryDirs(sysroot)
		switch name {
		case "print-sysroot":
			return sysroot, err
		case "print-search-dirs":
			return fmt.Sprintf("install: %s\nprograms: =\nlibraries: =%s", sysroot, strings.Join(dirs, ":")), err
		case "print-libgcc-file-name":
			return filepath.Join(lib, "libc.a"), err
		}
		for _, dir := range dirs {
			if _, missing := os.Stat(filepath.Join(dir, value)); missing == nil {
				return filepath.Join(dir, value), err
			}
		}
		if value != "include" { // which is clang's own
			return value, err
		}
	}
	tc, err := s.Toolchain()
	if err != nil {
		return "", err
	}
	text, err := llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "clang", Args: append(tc.CompileFlags(), query)}, nil)
	return strings.TrimSpace(string(text)), err
}

// printCCVersion says "clang version", by which build systems know the dialect of flags. They take the first
// number for the compiler's.
func printCCVersion(s *cli.Session, w io.Writer) error {
	tc, err := s.Toolchain()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "clang version %s (pnacl %s)\nTarget: %s\nThread model: posix\n", tc.LLVM.Version, cli.Version, machine)
	return err
}
