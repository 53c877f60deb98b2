package repair

import (
	"strconv"
	"strings"
)

// A line is one of llc's, without its comment if it is an instruction. A repair may make several of it.
type line struct {
	text     string
	label    string // that it defines
	encoding string // of an instruction, as in 0x75,A
	fixup    string // the expression that the instruction refers to, as in :lo12:.LCPI0_1
}

// A span is a function's lines.
type span struct {
	symbol     string
	first, end int
}

// A datum is a constant or a jump table of llc's.
type datum struct {
	size    int64
	entries []string // the labels of a jump table
	last    int      // the line of its last entry
	reach   int64    // how many bytes a masked index can reach
}

const entrySize = 4

var directiveSizes = map[string]int64{
	".byte": 1, ".short": 2, ".hword": 2, ".half": 2, ".long": 4, ".word": 4, ".quad": 8, ".xword": 8, ".dword": 8,
}

func (s *shard) parse(text string) {
	var function string // whose label comes next, or whose body this is
	var current *datum
	comment := s.dialect.comment
	s.lines = make([]line, 0, len(text)/80)
	for raw := range strings.SplitSeq(text, "\n") {
		trimmed := strings.TrimLeft(raw, " \t")
		switch {
		case trimmed == "":
		case strings.HasPrefix(trimmed, comment):
			// Another comment may have pushed an instruction's encoding to a line of its own.
			if _, rest, ok := strings.Cut(trimmed, " encoding: ["); ok && raw[0] == ' ' {
				s.lines[len(s.lines)-1].encoding = strings.TrimSuffix(rest, "]")
			} else if rest, ok := strings.CutPrefix(trimmed[len(comment):], "   fixup A - "); ok && raw[0] == ' ' {
				s.lines[len(s.lines)-1].fixup = between(rest, "value: ", ", kind: ")
			}
		case raw[0] != '\t' && raw[0] != ' ':
			label, _, _ := strings.Cut(raw, ":")
			if current = nil; label == function {
				s.functions = append(s.functions, span{symbol: function, first: len(s.lines)})
			} else if strings.HasPrefix(label, ".LJTI") || strings.HasPrefix(label, ".LCP") || strings.HasPrefix(label, ".promoted_") {
				current = new(datum)
				s.data[label] = current
			}
			s.lines = append(s.lines, line{text: raw, label: label})
		case trimmed[0] != '.':
			code, rest, _ := strings.Cut(trimmed, comment+" ")
			s.lines = append(s.lines, line{text: strings.TrimRight(code, " "), encoding: between(rest, "encoding: [", "]")})
		default:
			directive, operands, _ := strings.Cut(trimmed, "\t")
			switch {
			case directive == ".type" && strings.HasSuffix(operands, "function"):
				function, _, _ = strings.Cut(operands, ",")
			case directive == ".size" && function != "" && strings.HasPrefix(operands, function+","):
				s.functions[len(s.functions)-1].end, function = len(s.lines), ""
			case current != nil:
				current = s.addToDatum(current, directive, operands)
			}
			s.lines = append(s.lines, line{text: raw})
		}
	}
}

// addToDatum returns nil once the datum has ended.
func (s *shard) addToDatum(d *datum, directive, operands string) *datum {
	switch size, isNumber := directiveSizes[directive]; {
	case isNumber:
		if d.size += size; strings.HasPrefix(operands, ".LBB") {
			label, _ := symbolIn(operands)
			d.entries, d.last = append(d.entries, label), len(s.lines)
		}
	case directive == ".zero":
		count, _ := strconv.ParseInt(strings.FieldsFunc(operands, func(c rune) bool { return c < '0' || c > '9' })[0], 10, 64)
		d.size += count
	case directive == ".ascii" || directive == ".asciz": // each character is at most a byte
		d.size += int64(len(operands))
	default:
		return nil
	}
	return d
}

func between(text, before, after string) string {
	_, rest, _ := strings.Cut(text, before)
	inner, _, _ := strings.Cut(rest, after)
	return inner
}

// symbolIn takes an expression such as %pcrel_hi(.LCPI0_0+8) apart.
func symbolIn(expression string) (symbol string, offset int64) {
	if strings.HasPrefix(expression, "%") {
		_, expression, _ = strings.Cut(expression, "(")
	} else if strings.HasPrefix(expression, ":") {
		_, expression, _ = strings.Cut(expression[1:], ":")
	}
	expression = strings.Trim(expression, "()")
	end := strings.IndexAny(expression, "+-@() \t")
	if end < 0 {
		return expression, 0
	}
	offset, _ = strconv.ParseInt(expression[end:], 10, 64)
	return expression[:end], offset
}

// appendBytes reads an encoding. The bits that a fixup will fill are letters, and become zero.
func appendBytes(code []byte, encoding string) []byte {
	for part := range strings.SplitSeq(encoding, ",") {
		var b uint64
		if digits, ok := strings.CutPrefix(part, "0b"); ok {
			for _, digit := range digits {
				if b <<= 1; digit == '1' {
					b |= 1
				}
			}
		} else if len(part) >= 4 {
			b, _ = strconv.ParseUint(part[2:4], 16, 8)
		}
		code = append(code, byte(b))
	}
	return code
}
