package elf

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Link joins the objects, in their order, and completes the file's debug information.
func (e *BackEnd) Link(ctx context.Context, objects [][]byte) ([]byte, error) {
	linked, err := e.runLinker(ctx, objects)
	if err != nil {
		return nil, err
	}
	// Nothing from here on may touch what is loaded into memory.
	defer timing.Phase(ctx, "translate: finish DWARF")()
	if linked, err = e.sizePointers(linked); err != nil || e.Annotations == nil {
		return linked, err
	}
	return e.Annotations.Describe(ctx, llvm.At(e.Toolchain.LLVM), linked)
}

func (e *BackEnd) runLinker(ctx context.Context, objects [][]byte) ([]byte, error) {
	defer timing.Phase(ctx, "translate: lld")()
	const output, list = "linked", "objects"
	flags, err := e.linkFlags(objects)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = fmt.Sprint(i, ".o")
		if err := os.WriteFile(filepath.Join(e.scratch, names[i]), object, 0o600); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(filepath.Join(e.scratch, list), []byte(strings.Join(names, "\n")), 0o600); err != nil {
		return nil, err
	}
	args := append(flags, "--gc-sections", "--build-id=sha1", "--threads=1", "-z", "noexecstack", "--fatal-warnings", "-o", output, "@"+list)
	if err := llvm.At(e.Toolchain.LLVM).Run(ctx, llvm.Command{Tool: "ld.lld", Args: args, Dir: e.scratch, Jail: true}); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(e.scratch, output))
}

// linkFlags are those that differ between a nexe and a module.
func (e *BackEnd) linkFlags(objects [][]byte) ([]string, error) {
	frameSize, err := largestFrame(objects, e.Target)
	if err != nil {
		return nil, fmt.Errorf("reading the sizes of frames: %w", err)
	}
	step := frameSize + e.argumentsSize
	switch {
	case !e.Target.IsModule:
		return append([]string{
			fmt.Sprint("--defsym=", nexe.UnprobedSizeSymbol, "=", min(step, 1<<30)), "-static", fmt.Sprintf("--image-base=%#x", e.Target.ImageBase),
		}, e.Target.LinkFlags...), nil
	case step >= nexe.MaxUnprobedStep:
		return nil, diag.Errorf(diag.Pos{}, "a call may take %d KiB of the native stack at once on %s, and a library's limit is %d KiB",
			step>>10, e.Target.Name, nexe.MaxUnprobedStep>>10).Note("split the largest function, or pass it fewer arguments")
	}
	// With pages of the largest size that Linux uses, no two segments share one.
	return []string{
		"-shared", "-Bsymbolic", "--no-undefined", "--entry=" + nexe.DescriptorSymbol, "--eh-frame-hdr", "--hash-style=gnu",
		"-z", fmt.Sprint("max-page-size=", abi.PageSize), "-z", "norelro",
	}, nil
}
