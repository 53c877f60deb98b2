package wasm

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	format "github.com/rules-pnacl/pnacl/internal/target/wasm"
)

// runtimeStackSize serves the runtime, and the few values that llc keeps in memory. An engine's own stack ends sooner.
const runtimeStackSize = 8 << 20

// threadStacksSize is for the like stacks of other threads: see toolchain/runtime/wasi/threads.c.
const threadStacksSize = 1024 * 128 << 10

// Link joins the objects, and completes the module's names, interface and annotations.
func (w *BackEnd) Link(ctx context.Context, objects [][]byte) ([]byte, error) {
	linked, err := w.runLinker(ctx, objects)
	if err != nil {
		return nil, err
	}
	file, err := format.Open(linked)
	if err != nil {
		return nil, err
	}
	file.CountData()
	names, err := w.Program.rename(file.Custom("name"))
	if err != nil {
		return nil, err
	}
	if file.SetCustom("name", names); w.Target.IsModule {
		file.SetCustom(format.InterfaceSection, []byte(w.Interface))
	}
	if w.Annotations != nil {
		err = w.Annotations.DescribeWasm(file, w.Target, w.Program.findSites(file.Code()))
	}
	return file.Bytes(), err
}

func (w *BackEnd) runLinker(ctx context.Context, objects [][]byte) ([]byte, error) {
	defer timing.Phase(ctx, "translate: lld")()
	const output, list = "program", "objects"
	files := map[string][]byte{}
	for i, object := range objects {
		if name := fmt.Sprint(i, ".o"); object != nil {
			files[name], files[list] = object, fmt.Appendln(files[list], name)
		}
	}
	for name, contents := range files {
		if err := os.WriteFile(filepath.Join(w.scratch, name), contents, 0o600); err != nil {
			return nil, err
		}
	}
	args := []string{
		"-flavor", "wasm", "--no-entry", "--gc-sections", "--no-demangle", "--threads=1", "--fatal-warnings", "-o", output, "@" + list,
		"--no-growable-memory", "--no-stack-first", fmt.Sprint("--global-base=", abi.MemorySize), "-z", fmt.Sprint("stack-size=", runtimeStackSize),
	}
	if w.Target.WasmThreads {
		args = append(args, "--shared-memory", "--import-memory", "--export-memory", fmt.Sprint("--initial-heap=", threadStacksSize))
	}
	if w.Program.hasDWARF {
		args = append(args, "-O0") // DWARF's strings may not share their ends
	} else {
		args = append(args, "--compress-relocations", "--strip-debug", "--keep-section=name")
	}
	if err := llvm.At(w.Toolchain.LLVM).Run(ctx, llvm.Command{Tool: "ld.lld", Args: args, Dir: w.scratch, Jail: true}); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(w.scratch, output))
}

// rename returns a name section with the functions alone, by the names that they have in the source.
func (p *Program) rename(section []byte) ([]byte, error) {
	const functionNames = 1
	for len(section) > 0 {
		part, rest, ok := format.CutVector(section[1:])
		if !ok {
			break
		} else if section[0] != functionNames {
			section = rest
			continue
		}
		var renamed []byte
		copyNumber := func() {
			_, size := binary.Uvarint(part)
			renamed, part = append(renamed, part[:max(size, 0)]...), part[max(size, 0):]
		}
		for copyNumber(); len(part) > 0; { // their count, and then an index and a name for each
			var name []byte
			copyNumber()
			name, part, _ = format.CutVector(part)
			if own, isKnown := p.names[string(name)]; isKnown {
				name = []byte(own)
			}
			renamed = format.AppendVector(renamed, name)
		}
		return format.AppendVector([]byte{functionNames}, renamed), nil
	}
	return nil, errors.New("lld has written no names of functions")
}
