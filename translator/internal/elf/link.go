package elf

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Link joins the objects, Support's first, and completes the file's debug information.
func (e *BackEnd) Link(ctx context.Context, objects [][]byte) ([]byte, error) {
	linked, err := e.runLinker(ctx, objects)
	if err != nil {
		return nil, err
	}
	if err := sortFrameIndex(linked); err != nil {
		return nil, err
	}
	// Nothing from here on may touch what is loaded into memory.
	defer timing.Phase(ctx, "translate: finish DWARF")()
	if linked, err = finishDWARF(linked); err != nil {
		return nil, err
	}
	if linked, err = e.addPlaces(linked); err != nil {
		return nil, err
	}
	if linked, err = e.nameSymbols(linked); err != nil || e.Annotations == nil {
		return linked, err
	}
	return e.Annotations.Describe(ctx, llvm.At(e.Toolchain.LLVM), linked)
}

func (e *BackEnd) runLinker(ctx context.Context, objects [][]byte) ([]byte, error) {
	defer timing.Phase(ctx, "translate: lld")()
	const output, list, script = "linked", "objects", "image.ld"
	frameLimit, err := e.frameLimit(objects[1:])
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{script: []byte(e.script(frameLimit))}
	for i, object := range objects {
		name := fmt.Sprint(i, ".o")
		if i == 0 {
			name = runtimeObject
		}
		if object != nil {
			files[name], files[list] = object, fmt.Appendln(files[list], name)
		}
	}
	for name, contents := range files {
		if err := os.WriteFile(filepath.Join(e.scratch, name), contents, 0o600); err != nil {
			return nil, err
		}
	}
	args := nexe.RuntimeLinkFlags(e.Target)
	if e.Target.IsModule {
		args = []string{"--entry=" + nexe.ImageSymbol, "--nmagic"}
	}
	args = append(args, "-static", "-T", script, "--gc-sections", "--eh-frame-hdr", "--build-id=sha1", "--threads=1", "-z", "noexecstack", "--fatal-warnings", "-o", output, "@"+list)
	if err := llvm.At(e.Toolchain.LLVM).Run(ctx, llvm.Command{Tool: "ld.lld", Args: args, Dir: e.scratch, Jail: true}); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(e.scratch, output))
}

// sortFrameIndex mends .eh_frame_hdr in place. lld sorts its distances as unsigned, and the runtime's code lies before it.
func sortFrameIndex(linked []byte) error {
	const headerSize, entrySize = 12, 8
	f, err := nexe.OpenELF(linked)
	if err != nil {
		return err
	}
	index := f.SectionInPlace(".eh_frame_hdr")
	table := index[min(headerSize, len(index)):]
	for at := 0; at < len(table); at += entrySize {
		if int32(binary.LittleEndian.Uint32(table[at:])) < 0 {
			copy(table, slices.Concat(table[at:], table[:at]))
			break
		}
	}
	return nil
}
