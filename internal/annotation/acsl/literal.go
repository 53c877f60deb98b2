package acsl

import (
	"math"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
)

// literal returns nil if t is no constant.
func literal(t ctoken.Token) (*Expr, *Error) {
	e := &Expr{Op: OpLiteral, At: t.At, Name: t.Text, Type: intType}
	switch strings.TrimPrefix(t.Text, `\`) {
	case "true":
		e.bits = 1
		return e, nil
	case "false":
		return e, nil
	}
	switch {
	case t.Text == `\null` || t.Text == "nullptr" || t.Text == "__null":
		e.Type = pointerTo(&Type{Kind: Void})
	case t.Kind == ctoken.String:
		return nil, errorAt(t.At, "a predicate cannot hold a string").hint("compare characters, as in s[0] == 'a'")
	case t.Kind == ctoken.Character:
		value, _ := ctoken.Unquote(t.Text)
		if len(value) != 1 || t.Text[0] != '\'' {
			return nil, errorAt(t.At, "%.40s is not one plain character", t.Text).hint("write its number")
		}
		e.bits = uint64(int8(value[0]))
	case t.Kind != ctoken.Number:
		return nil, nil
	case !e.readNumber(strings.ToLower(strings.ReplaceAll(t.Text, "'", ""))):
		return nil, errorAt(t.At, "%.40s is not a number that C can hold", t.Text)
	}
	return e, nil
}

func (e *Expr) readNumber(text string) bool {
	if strings.Contains(text, "_") || strings.HasPrefix(text, "0o") { // only Go allows these
		return false
	}
	if strings.ContainsAny(text, ".p") || !strings.HasPrefix(text, "0x") && strings.Contains(text, "e") {
		if e.Type = doubleType; strings.HasSuffix(text, "f") {
			e.Type = floatType
		}
		n, err := strconv.ParseFloat(strings.TrimRight(text, "fl"), int(e.Type.Size)*8)
		e.bits = math.Float64bits(n)
		return err == nil
	}
	digits := strings.TrimRight(text, "ul")
	n, err := strconv.ParseUint(digits, 0, 64)
	isUnsigned, isLong := strings.Contains(text[len(digits):], "u"), strings.Contains(text[len(digits):], "ll")
	switch e.bits = n; {
	case !isLong && !isUnsigned && n <= math.MaxInt32:
	case !isLong && n <= math.MaxUint32 && (isUnsigned || text[0] == '0'):
		e.Type = unsignedType
	case !isUnsigned && n <= math.MaxInt64:
		e.Type = longType
	default:
		e.Type = unsignedLongType
	}
	return err == nil
}
