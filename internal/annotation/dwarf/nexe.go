package dwarf

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Describe returns the linked nexe with the DWARF of its annotations.
func (t *Tracker) Describe(ctx context.Context, tools *llvm.Tools, data []byte) ([]byte, error) {
	file, err := nexe.Open(data)
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	var sites []Site
	for _, s := range symbols {
		if text, isSite := s.Site(); isSite {
			sites = append(sites, Site{s.Address, strings.Fields(text)[1:]})
		}
	}
	list, err := t.locateAll(file, file.Target, sites)
	if err != nil {
		return nil, err
	}
	sections, flags := map[string][]byte{}, []string{"--wildcard", "--strip-symbol=" + nexe.SitePrefix + "*"}
	if !t.hasDebug {
		flags = append(flags, "--strip-debug")
	} else if sections, err = readSections(file); err != nil {
		return nil, err
	}
	appendUnit(sections, list, file.AddressSize())
	return objcopy(ctx, tools, data, sections, flags...)
}

// KeepInterface is the flag without which --strip-all would leave a module that no host can load.
const KeepInterface = "--keep-section=" + nexe.InterfaceSection

// Strip runs llvm-objcopy with a flag that drops DWARF, and puts that of the annotations back.
func Strip(ctx context.Context, tools *llvm.Tools, data []byte, flag string) ([]byte, error) {
	file, err := nexe.OpenELF(data)
	if err != nil {
		return nil, err
	}
	list, err := Read(file)
	if err != nil {
		return nil, err
	}
	sections := map[string][]byte{}
	if len(list) > 0 {
		appendUnit(sections, list, file.AddressSize())
	}
	return objcopy(ctx, tools, data, sections, flag, KeepInterface)
}

func objcopy(ctx context.Context, tools *llvm.Tools, data []byte, sections map[string][]byte, args ...string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "pnacl-annotations-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for _, name := range Sections {
		if len(sections[name]) == 0 {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), sections[name], 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--remove-section="+name, "--add-section="+name+"="+name)
	}
	return tools.Filter(ctx, llvm.Command{Tool: "llvm-objcopy", Args: append(args, "-", "-"), Dir: dir, Jail: true}, data)
}
