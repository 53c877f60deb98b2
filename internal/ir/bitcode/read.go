// Package bitcode reads and writes the bitcode files of LLVM 22.
//
// The reader trusts nothing: it checks every index and count, and its time and memory grow no faster than the file.
// It guarantees well-typed constants, operands that exist, and blocks that end. The rest is for ir.Check.
package bitcode

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// The limits on what a file may hold.
const (
	maxNesting        = 1000    // of types, and of constants
	maxIntegerBits    = 1 << 16 // and the lanes of a vector
	maxExpandedSize   = 1 << 26 // parts of a type or an initializer, counting shared ones each time
	maxExpressionSize = 1 << 16 // the same for a constant expression

	// A file can name one large thing many times. What that costs, in bytes, comes out of this allowance.
	baseAllowance    = 4 << 20
	allowancePerByte = 256
)

// usualMetadataKinds covers the kinds that LLVM lists in every file.
const usualMetadataKinds = 56

// Is reports whether data starts as a bitcode file does.
func Is(data []byte) bool {
	_, data = CutLauncher(data)
	return bytes.HasPrefix(data, []byte(magic))
}

// Read decodes a whole module.
func Read(data []byte) (*ir.Module, error) {
	m, err := ReadLazy(data)
	if err != nil {
		return nil, err
	}
	if err := m.Load(); err != nil {
		return nil, err
	}
	return m, nil
}

// ReadLazy decodes all but the function bodies, which wait for Global.Load and need data to stay unchanged.
// Different functions may be loaded concurrently.
func ReadLazy(data []byte) (m *ir.Module, err error) {
	if !Is(data) {
		return nil, notBitcode(data)
	}
	defer catch(&err)
	d := openModule(data)
	m = d.readModule()
	d.release()
	return m, nil
}

// openModule returns a decoder that stands before the module block.
func openModule(data []byte) *decoder {
	_, data = CutLauncher(data)
	f := &file{bodies: map[uint64]*body{}, metadataKinds: make(map[uint64]string, usualMetadataKinds)}
	f.allowance.Store(baseAllowance + allowancePerByte*int64(len(data)))
	d := newDecoder(f, cursor{
		data: data, pos: 8 * uint64(len(magic)),
		scope: scope{block: blockTopLevel, idWidth: topLevelIDWidth, end: 8 * uint64(len(data))},
	})
	d.findModule()
	return d
}

func notBitcode(data []byte) error {
	const wayOut = ", not portable bitcode: compile its source with pnacl cc"
	starts := func(prefixes ...string) bool {
		for _, p := range prefixes {
			if bytes.HasPrefix(data, []byte(p)) {
				return true
			}
		}
		return false
	}
	switch {
	case len(data) == 0:
		return errors.New("the file is empty")
	case strings.HasPrefix(magic, string(data[:min(len(data), len(magic))])):
		return errTruncated
	case starts("\x7fELF"):
		return errors.New("this is a native object (ELF)" + wayOut)
	case starts("\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"):
		return errors.New("this is a native object (Mach-O)" + wayOut)
	case starts("MZ", "\x64\x86", "\x4c\x01", "\x64\xaa"):
		return errors.New("this is a native object (COFF)" + wayOut)
	case starts("\x00asm"):
		return errors.New("this is a WebAssembly module" + wayOut)
	case starts("\xde\xc0\x17\x0b"):
		return errors.New("this is bitcode for an Apple target" + wayOut)
	case starts("PEXE"):
		return errors.New("this is a pexe of Chrome's PNaCl, which has another format: compile its source with pnacl cc")
	case starts("!<arch>\n", "!<thin>\n"):
		return errors.New("this is an archive, not a bitcode file")
	}
	return errors.New("this is not a bitcode file")
}

// A file holds the module's tables, which every function body refers to.
type file struct {
	strtab        string
	types         []*ir.Type
	attrLists     []*ir.AttrList
	metadataKinds map[uint64]string
	bundleTags    []string
	globalValues  []*ir.Value
	globalNodes   []*ir.MD
	globalExtents map[*ir.Value]extent
	allowance     atomic.Int64

	bodies     map[uint64]*body // by the function's value id
	blocksLock sync.Mutex       // guards body.blocks and body.addresses
}

// spend accounts for memory, here or in whoever uses the module, that the file has not paid for with bits.
func (f *file) spend(size int) {
	if f.allowance.Add(-int64(size)) < 0 {
		failf("the bitcode expands to more than %d times its size", allowancePerByte)
	}
}

// A decoder reads the module block or one function body. Decoders are reused, for their buffers and slabs.
type decoder struct {
	cursor
	*file
	slabs

	// These continue the file's tables.
	values  []*ir.Value
	nodes   []*ir.MD
	extents map[*ir.Value]extent

	bodyState
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(f *file, c cursor) *decoder {
	d := decoders.Get().(*decoder)
	c.ops = d.ops
	d.cursor, d.file = c, f
	return d
}

// release is for a decoder that finished. One that failed is left to the collector.
func (d *decoder) release() {
	*d = decoder{
		cursor: cursor{ops: d.ops}, slabs: d.slabs, values: emptied(d.values), nodes: emptied(d.nodes),
		bodyState: bodyState{layout: emptied(d.layout), instructions: emptied(d.instructions), args: d.args},
	}
	decoders.Put(d)
}

func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// findModule reads the outermost blocks, the string table among them, and stops before the module.
func (d *decoder) findModule() {
	var module uint64
	haveStrtab := false
	for d.end-d.pos >= 64 { // less is an archiver's padding
		if d.fixed(topLevelIDWidth) != idEnterBlock {
			malformed("the data at byte %d is in no block", d.pos/8)
		}
		switch d.code = d.vbr(8); d.code {
		case blockIdentification:
			d.eachRecord(d.readIdentification)
		case blockModule:
			if module != 0 {
				failf("the bitcode file holds several modules: compile without -fsplit-lto-unit")
			}
			module = d.pos
			d.skip()
		case blockStrtab:
			haveStrtab = true
			d.eachRecord(func() { d.strtab = d.onlyText() })
		case blockSymtab:
			d.skip()
		default:
			d.unknownBlock()
		}
	}
	if module == 0 || !haveStrtab {
		panic(failure{errTruncated})
	}
	d.pos, d.code = module, blockModule
}

func (d *decoder) onlyText() string {
	if d.code != onlyRecord {
		d.unknownRecord()
	}
	return d.text(0)
}

func (d *decoder) readIdentification() {
	switch d.code {
	case identProducer:
		version, fromLLVM := strings.CutPrefix(d.text(0), "LLVM")
		if fromLLVM && !strings.HasPrefix(version, llvmMajor+".") {
			failf("the bitcode is from LLVM %.20q, and this toolchain reads LLVM %s's: compile its source with pnacl cc", version, llvmMajor)
		}
	case identEpoch:
		if d.op(0) != 0 {
			failf("the bitcode has epoch %d, and this toolchain reads epoch 0: compile its source with pnacl cc", d.op(0))
		}
	default:
		d.unknownRecord()
	}
}

// lookup returns an entry of one of the file's tables.
func lookup[T any](d *decoder, table []T, id uint64, what string) T {
	if id >= uint64(len(table)) {
		d.badRecord("names %s %d, which does not exist", what, id)
	}
	return table[id]
}

// atMost returns a value that is one of an enumeration.
func (d *decoder) atMost(value, limit uint64, what string) uint64 {
	if value > limit {
		d.badRecord("has the unknown %s %d", what, value)
	}
	return value
}
