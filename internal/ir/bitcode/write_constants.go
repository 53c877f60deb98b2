package bitcode

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A scalar is a constant without parts. Each function repeats those that it uses, so that they are near and their
// relative ids short. All other constants are written once, in the module's block.
type scalar struct {
	t    *ir.Type
	bits uint64
	op   ir.Op
}

func isScalar(v *ir.Value) bool {
	return v.Op == ir.OpConst && v.Type.Bits <= 64 || v.Op >= ir.OpZero && v.Op <= ir.OpPoison
}

func scalarOf(v *ir.Value) scalar { return scalar{v.Type, v.Int, v.Op} }

// A handle names a global, or with isConstant set a constant of the module's block. The ids of constants follow
// those of globals, and so are not known while outsiders are still being found.
type handle uint64

const isConstant handle = 1 << 32

type constantTables struct {
	constants         []*ir.Value
	constantByScalar  map[scalar]handle
	constantByValue   map[*ir.Value]handle
	constantByContent map[string]handle
	blockIndexes      map[*ir.Global]map[*ir.Block]uint64
}

func (w *writer) handleID(h handle) uint64 {
	if h&isConstant != 0 {
		return uint64(len(w.globals)) + uint64(h&^isConstant)
	}
	return uint64(h)
}

func (w *writer) constantID(v *ir.Value) uint64 { return w.handleID(w.intern(v)) }

func (w *writer) optionalConstantID(v *ir.Value) uint64 {
	if v == nil {
		return 0
	}
	return w.constantID(v) + 1
}

// intern puts a constant in the module's block, after its parts, unless an equal one is there.
func (w *writer) intern(v *ir.Value) handle {
	if v == nil || v.IsLocal() {
		failf("cannot write a constant with a part that is not constant")
	}
	if v.Op == ir.OpGlobal {
		return handle(w.globalID(v.Global))
	}
	if w.constantByValue == nil {
		w.constantByScalar, w.constantByValue, w.constantByContent = map[scalar]handle{}, map[*ir.Value]handle{}, map[string]handle{}
	}
	if isScalar(v) {
		return internAs(w, w.constantByScalar, scalarOf(v), v)
	}
	h, ok := w.constantByValue[v]
	if ok {
		return h
	}
	if v.Op == ir.OpBlockAddress && w.blockIndex(v) == 0 {
		h = w.intern(ir.ConstCast(ir.OpIntToPtr, ir.Const32(1), ir.Ptr)) // as LLVM does when it deletes the block
	} else {
		h = internAs(w, w.constantByContent, w.contentKey(v), v)
	}
	w.constantByValue[v] = h
	return h
}

func internAs[K comparable](w *writer, known map[K]handle, key K, v *ir.Value) handle {
	h, ok := known[key]
	if !ok {
		h = isConstant | handle(len(w.constants))
		known[key], w.constants = h, append(w.constants, v)
	}
	return h
}

func (w *writer) contentKey(v *ir.Value) string {
	key := appendNumbers(make([]byte, 0, 64), uint64(v.Op), uint64(v.Flags), w.typeID(v.Type), uint64(len(v.Args)))
	for _, a := range v.Args {
		key = appendNumbers(key, uint64(w.intern(a)))
	}
	if v.Op == ir.OpGEP || v.Op == ir.OpAsm {
		key = appendNumbers(key, w.typeID(v.Elem))
	}
	switch {
	case v.Op == ir.OpBlockAddress:
		key = appendNumbers(key, w.blockIndex(v))
	case v.Op == ir.OpAsm:
		asm := v.Extra.Asm
		return string(appendNumbers(key, asmFlags(asm), uint64(len(asm.Text)))) + asm.Text + asm.Constraints
	case v.Op == ir.OpData && len(v.Extra.Data) > 1024: // not worth a copy
		sum := sha256.Sum256(v.Extra.Data)
		return string(append(key, sum[:]...))
	case v.Extra != nil:
		return string(appendNumbers(key, v.Extra.Words...)) + string(v.Extra.Data)
	}
	return string(key)
}

func asmFlags(asm *ir.Asm) uint64 {
	return bit(asm.SideEffect) | bit(asm.AlignStack)<<1 | bit(asm.Intel)<<2 | bit(asm.CanThrow)<<3
}

// blockIndex is where the block of a block address now stands, or 0 if it is gone.
func (w *writer) blockIndex(address *ir.Value) uint64 {
	g := address.Args[0].Global
	if g == nil || len(address.Targets) == 0 || address.Targets[0].Func != g || w.globalID(g) >= uint64(len(w.module.Globals)) {
		failf("cannot write the address of a block apart from its function")
	}
	if w.blockIndexes[g] == nil {
		indexes := make(map[*ir.Block]uint64, len(g.Blocks))
		for i, b := range g.Blocks {
			indexes[b] = uint64(i)
		}
		if w.blockIndexes == nil {
			w.blockIndexes = map[*ir.Global]map[*ir.Block]uint64{}
		}
		w.blockIndexes[g] = indexes
	}
	return w.blockIndexes[g][address.Targets[0]]
}

func (w *writer) writeConstants() { w.writeConstantBlock(w.constants) }

func (w *writer) writeConstantBlock(constants []*ir.Value) {
	if len(constants) == 0 {
		return
	}
	w.enter(blockConstants)
	var current *ir.Type
	for _, v := range constants {
		// A block starts with the type i32, which LLVM still needs to find in the table.
		if id := w.typeID(v.Type); v.Type != current && (current != nil || v.Type != ir.I32) {
			w.literal(id)
			w.emit(constSetType)
		}
		current = v.Type
		w.writeConstant(v)
	}
	w.end()
}

func (w *writer) writeConstant(v *ir.Value) {
	switch {
	case v.Op == ir.OpConst:
		w.writeNumber(v)
	case v.Op == ir.OpZero:
		w.emit(constNull)
	case v.Op == ir.OpUndef:
		w.emit(constUndef)
	case v.Op == ir.OpPoison:
		w.emit(constPoison)
	case v.Op == ir.OpData:
		w.writeData(v)
	case v.Op == ir.OpAggregate:
		for _, member := range v.Args {
			w.number(w.constantID(member))
		}
		w.emit(constAggregate)
	case v.Op == ir.OpBlockAddress:
		w.literal(w.typeID(ir.Ptr), w.constantID(v.Args[0]))
		w.number(w.blockIndex(v))
		w.emit(constBlockAddress)
	case v.Op == ir.OpAsm:
		asm := v.Extra.Asm
		w.number(w.typeID(v.Elem), asmFlags(asm), uint64(len(asm.Text)))
		w.chars(asm.Text)
		w.number(uint64(len(asm.Constraints)))
		w.chars(asm.Constraints)
		w.emit(constAsm)
	case v.Op.IsBinary():
		w.literal(binaryCode(v.Op))
		w.number(w.constantID(v.Args[0]), w.constantID(v.Args[1]))
		w.optionalFlags(v)
		w.emit(constBinary)
	case v.Op.IsCast():
		w.literal(uint64(v.Op-ir.OpTrunc), w.typeID(v.Args[0].Type))
		w.number(w.constantID(v.Args[0]))
		w.emit(constCast)
	case v.Op == ir.OpGEP:
		code := uint64(constGEP)
		w.literal(w.typeID(v.Elem), encodeFlags(v))
		if v.Extra != nil && len(v.Extra.Words) > 0 {
			code = constGEPInRange
			w.number(v.Extra.Words...)
		}
		for _, a := range v.Args {
			w.literal(w.typeID(a.Type))
			w.number(w.constantID(a))
		}
		w.emit(code)
	default:
		failf("cannot write %s as a constant", v.Op)
	}
}

func binaryCode(op ir.Op) uint64 {
	if op >= ir.OpFAdd {
		return uint64(slices.Index(floatOps[:], op))
	}
	return uint64(op - ir.OpAdd)
}

func (w *writer) optionalFlags(v *ir.Value) {
	if code := encodeFlags(v); code != 0 {
		w.literal(code)
	}
}

func (w *writer) writeNumber(v *ir.Value) {
	switch wide := v.Type.Bits > 64; {
	case !wide && v.Int == 0:
		w.emit(constNull)
	case !wide && v.Type.Kind == ir.IntKind:
		w.number(encodeSigned(v.Signed()))
		w.emit(constInteger)
	case !wide:
		w.number(v.Int)
		w.emit(constFloat)
	case v.Type.Kind == ir.IntKind:
		for _, word := range v.Extra.Words {
			w.number(encodeSigned(int64(word)))
		}
		w.emit(constWideInteger)
	default:
		w.number(v.Extra.Words...)
		w.emit(constFloat)
	}
}

func (w *writer) writeData(v *ir.Value) {
	data := v.Extra.Data
	switch {
	case len(data) == 0:
		w.emit(constNull)
	case v.Type.Kind != ir.ArrayKind || v.Type.Elem != ir.I8:
		for element := range slices.Chunk(data, v.Type.Elem.Bits/8) {
			var word [8]byte
			copy(word[:], element)
			w.number(binary.LittleEndian.Uint64(word[:]))
		}
		w.emit(constData)
	case len(data) > 256 || slices.Max(data) >= 0x80: // a blob costs padding, but only one byte for each
		w.blob(constString, data)
	default:
		w.text(constString, string(data))
	}
}
