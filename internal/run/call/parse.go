package call

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

type parser struct {
	in   *cdecl.Interface
	null string
}

func isChar(t *cdecl.Type) bool { return t.Kind == cdecl.Int && t.Size == 1 }

// argument returns the bits of a slot, or a string to point to.
func (p parser) argument(id cdecl.TypeID, word string) (any, error) {
	switch t := p.in.Underlying(id); t.Kind {
	case cdecl.Pointer:
		if word == p.null {
			return uint64(0), nil
		}
		if target := p.in.Underlying(t.Elem); isChar(target) || target.Kind == cdecl.Void {
			return word, nil
		}
		return nil, fmt.Errorf("only %s can be given for this pointer; for more, use pnacl bind", p.null)
	case cdecl.Float:
		f, err := strconv.ParseFloat(word, 8*int(t.Size))
		switch {
		case err != nil:
			return nil, fmt.Errorf("%q is not a number that fits in a %s", word, t.Name)
		case t.Size == 4:
			return uint64(math.Float32bits(float32(f))), nil
		}
		return math.Float64bits(f), nil
	case cdecl.Bool:
		if bit, known := map[string]uint64{"0": 0, "false": 0, "1": 1, "true": 1}[word]; known {
			return bit, nil
		}
		return nil, fmt.Errorf("%q is not true, false, 1 or 0", word)
	case cdecl.Int, cdecl.Enum:
		return p.integerOfType(t, word)
	}
	return nil, errors.New("a struct or union cannot be given here; use pnacl bind")
}

func (p parser) integerOfType(t *cdecl.Type, word string) (any, error) {
	n, ok := p.integer(word)
	if !ok {
		return nil, fmt.Errorf("%q is neither an integer nor one of the library's constants", word)
	}
	least, most := int64(0), uint64(math.MaxUint64)>>(64-8*t.Size)
	if t.Signed {
		least, most = ^int64(most>>1), most>>1
	}
	switch {
	case n.Sign() >= 0 && n.IsUint64() && n.Uint64() <= most:
		return n.Uint64(), nil
	case n.Sign() < 0 && n.IsInt64() && n.Int64() >= least:
		return uint64(n.Int64()), nil
	}
	return nil, fmt.Errorf("%s is not from %d to %d", word, least, most)
}

// integer reads a literal as C does, or the name of a macro or an enumerator.
func (p parser) integer(word string) (*big.Int, bool) {
	lists := [][]cdecl.Constant{p.in.Constants}
	for _, t := range p.in.Types {
		lists = append(lists, t.Enumerators)
	}
	for _, list := range lists {
		for _, c := range list {
			if c.Name == word && c.Unsigned {
				return new(big.Int).SetUint64(uint64(c.Value)), true
			} else if c.Name == word {
				return big.NewInt(c.Value), true
			}
		}
	}
	return new(big.Int).SetString(word, 0)
}

var (
	integerLiteral = lazy.MustCompile(`^(?i)(-?(?:\d+|0x[\da-f]+))(ll)?$`)
	floatLiteral   = lazy.MustCompile(`^(?i)-?((\d+\.\d*|\.\d+)(e[-+]?\d+)?|\d+e[-+]?\d+)$`)
)

// variadic gives a word the type that it would have in C, since no parameter says. All that is no number is a string.
func (p parser) variadic(word string) any {
	if len(word) >= 2 && strings.HasPrefix(word, `"`) && strings.HasSuffix(word, `"`) {
		return word[1 : len(word)-1]
	}
	if word == p.null {
		return nil
	}
	if match := integerLiteral.FindStringSubmatch(word); match != nil {
		n, err := strconv.ParseInt(match[1], 0, 64)
		if err == nil && match[2] == "" && n >= math.MinInt32 && n <= math.MaxUint32 {
			return uint32(n)
		} else if err == nil {
			return n
		}
		if n, err := strconv.ParseUint(match[1], 0, 64); err == nil {
			return n
		}
	}
	if f, err := strconv.ParseFloat(word, 64); err == nil && floatLiteral.MatchString(word) {
		return f
	}
	return word
}
