package binutils

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/linker"
)

// StripFile strips the file at path into output, which may be the same.
func StripFile(ctx context.Context, s *cli.Session, path, output string, level linker.Strip, dropsAnnotations bool) error {
	data, err := s.ReadInput(path)
	if err != nil {
		return err
	}
	if data, err = strip(ctx, s, data, level, dropsAnnotations); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if output == path {
		return s.RewriteFile(path, data)
	}
	if cli.RefuseOverwrite(output, path) != nil {
		return fmt.Errorf("the output %s would replace the input %s; to strip that in place, leave out -o", output, path)
	}
	perm := cli.DataFile
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	return s.WriteOutput(output, data, perm)
}

func strip(ctx context.Context, s *cli.Session, data []byte, level linker.Strip, dropsAnnotations bool) ([]byte, error) {
	switch {
	case dropsAnnotations && !nexe.IsELF(data):
		return nil, errors.New("only a nexe can lose its annotations, since in bitcode they are part of the code; translate it first")
	case bitcode.Is(data):
		launcher, _ := bitcode.CutLauncher(data)
		stripped, err := linker.StripBitcode(data, level)
		return append(launcher, stripped...), err
	case archive.Is(data):
		return stripArchive(data)
	case !nexe.IsELF(data):
		return nil, errUnknownFormat
	}
	tc, err := s.Toolchain()
	if err != nil {
		return nil, err
	}
	flag := "--strip-all"
	if level == linker.StripDebug {
		flag = "--strip-debug"
	}
	if dropsAnnotations {
		return llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "llvm-objcopy", Args: []string{flag, dwarf.KeepInterface, "-", "-"}}, data)
	}
	return dwarf.Strip(ctx, llvm.At(tc.LLVM), data, flag)
}

func stripArchive(data []byte) ([]byte, error) {
	a, err := archive.Parse(data)
	if err != nil {
		return nil, err
	}
	if a.Thin {
		return nil, errors.New("the archive is thin; strip the files that it names")
	}
	for i, m := range a.Members {
		if !bitcode.Is(m.Data) {
			continue
		}
		if a.Members[i].Data, err = linker.StripBitcode(m.Data, linker.StripDebug); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
	}
	return a.Bytes()
}
