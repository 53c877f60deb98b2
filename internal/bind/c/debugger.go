package c

import (
	"encoding/binary"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/embedded"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// symbolFiles returns what the host hands to a debugger: the module's file and then the runtime's, each as a struct symbol_file of
// toolchain/host/debugger.c. It is empty without debug information, and where a library runs only in a process of its own.
func symbolFiles(module bind.Module) (out []byte, err error) {
	own, err := nexe.Open(module.Bytes)
	if err != nil || !own.HasSection(".debug_line") || module.Target.Bits != 64 {
		return nil, err
	}
	runtime, err := embedded.For(module.Target.Name)
	if err != nil {
		return nil, err
	}
	for _, data := range [][]byte{module.Bytes, runtime} {
		file, err := nexe.OpenELF(data)
		if err != nil {
			return nil, err
		}
		fields := file.AddressFields()
		for _, word := range append([]uint64{uint64(len(data)), uint64(len(fields))}, fields...) {
			out = binary.LittleEndian.AppendUint64(out, word)
		}
		out = append(append(out, data...), make([]byte, -len(data)&7)...)
	}
	return out, nil
}
