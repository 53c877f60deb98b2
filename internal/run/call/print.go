package call

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

type printer struct {
	in       *cdecl.Interface
	instance *host.Instance
	printed  int // values so far, since nested unions can spell far more than their size
}

// isText leaves out unsigned char, which mostly stands for bytes without a NUL after them.
func (p *printer) isText(t *cdecl.Type) bool {
	if t.Kind != cdecl.Pointer && t.Kind != cdecl.Array {
		return false
	}
	element := p.in.Underlying(t.Elem)
	return isChar(element) && element.Name == "char"
}

func (p *printer) variable(id cdecl.TypeID, address uint32) (string, error) {
	t, at := p.in.Underlying(id), host.At[byte](p.instance, address)
	if t.Size == 0 && p.isText(t) {
		text, err := at.Text()
		return text + "\n", err
	}
	data, err := at.Slice(int(t.Size))
	if err != nil {
		return "", err
	}
	return p.result(id, data)
}

// result is a line that holds a value. A string stands as it is.
func (p *printer) result(id cdecl.TypeID, data []byte) (string, error) {
	switch t := p.in.Underlying(id); {
	case p.isText(t) && t.Kind == cdecl.Array:
		text, _, _ := bytes.Cut(data, []byte{0})
		return string(text) + "\n", nil
	case p.isText(t) && bitsAt(data, 0, 32) != 0:
		text, err := host.At[byte](p.instance, uint32(bitsAt(data, 0, 32))).Text()
		if err != nil {
			return "", fmt.Errorf("the result is not a string: %w", err)
		}
		return text + "\n", nil
	}
	return p.value(id, data) + "\n", nil
}

func bitsAt(data []byte, offset, width uint32) (bits uint64) {
	for i := range width {
		bits |= uint64(data[(offset+i)/8]>>((offset+i)%8)&1) << i
	}
	return bits
}

// value spells what data starts with, as a C initializer would.
func (p *printer) value(id cdecl.TypeID, data []byte) string {
	t := p.in.Underlying(id)
	var parts []string
	switch p.printed++; {
	case t.Kind == cdecl.Unsupported || t.Kind == cdecl.Void || t.Incomplete || p.printed > largestValue:
		return "..."
	case t.Kind == cdecl.Array && p.isText(t):
		return strconv.Quote(string(bytes.TrimRight(data[:t.Size], "\x00")))
	case t.Kind == cdecl.Array:
		for at, step := uint32(0), p.in.Underlying(t.Elem).Size; at < t.Size && p.printed <= largestValue; at += step {
			parts = append(parts, p.value(t.Elem, data[at:]))
		}
	case t.IsRecord():
		for _, f := range t.Fields {
			switch member := p.in.Underlying(f.Type); {
			case f.Name == "" && f.Bits == 0:
				parts = append(parts, p.value(f.Type, data[f.Offset:]))
			case f.Bits == 0:
				parts = append(parts, "."+f.Name+" = "+p.value(f.Type, data[f.Offset:]))
			case f.Name != "" && member.Kind != cdecl.Unsupported:
				parts = append(parts, "."+f.Name+" = "+scalar(member, bitsAt(data, f.Offset, f.Bits), f.Bits))
			}
		}
	default:
		return scalar(t, bitsAt(data, 0, 8*t.Size), 8*t.Size)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func scalar(t *cdecl.Type, bits uint64, width uint32) string {
	switch {
	case t.Kind == cdecl.Bool:
		return strconv.FormatBool(bits != 0)
	case t.Kind == cdecl.Pointer && bits == 0:
		return "NULL"
	case t.Kind == cdecl.Pointer:
		return fmt.Sprintf("%#x", bits)
	case t.Kind == cdecl.Float && t.Size == 4:
		return fmt.Sprint(math.Float32frombits(uint32(bits)))
	case t.Kind == cdecl.Float:
		return fmt.Sprint(math.Float64frombits(bits))
	case t.Signed:
		return fmt.Sprint(int64(bits<<(64-width)) >> (64 - width))
	}
	return fmt.Sprint(bits)
}
