package dwarf

import (
	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

// DescribeWasm adds the DWARF of the annotations to a linked module.
func (t *Tracker) DescribeWasm(file *wasm.File, target *isa.Target, sites []Site) error {
	list, err := t.locateAll(file, target, sites)
	if err != nil {
		return err
	}
	if !t.hasDebug {
		file.StripDebug()
	}
	return addToWasm(file, list)
}

// StripWasm drops all of a module's DWARF but that of the annotations.
func StripWasm(file *wasm.File) error {
	list, err := Read(file)
	if err != nil {
		return err
	}
	if file.StripDebug(); len(list) == 0 {
		return nil
	}
	return addToWasm(file, list)
}

func addToWasm(file *wasm.File, list []*annotation.Annotation) error {
	sections, err := readSections(file)
	if err != nil {
		return err
	}
	appendUnit(sections, list, file.AddressSize())
	for _, name := range Sections {
		if len(sections[name]) > 0 {
			file.SetCustom(name, sections[name])
		}
	}
	return nil
}
