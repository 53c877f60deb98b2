package leakcheck

import (
	"strconv"
	"strings"
)

type instruction struct {
	text, op string
	operands []string
	isTarget bool // a label stands before it
	file     string
	line     int
}

type function struct {
	symbol     string
	code       []instruction
	labels     map[string][]int // a number may be defined many times
	hasSecrets bool
}

type file struct {
	functions      []*function
	tables         map[string][]string // the labels in each jump table
	withoutMarkers []byte
}

func parse(text, comment string) *file {
	all := &file{tables: map[string][]string{}, withoutMarkers: make([]byte, 0, len(text))}
	sources := map[string]string{}
	var f *function
	var next instruction // what is known of the one that comes next
	var declared, table string
	for raw := range strings.Lines(text) {
		line, _, _ := strings.Cut(strings.TrimSpace(raw), comment+" ")
		if label, rest, ok := strings.Cut(line, ":"); ok && !strings.ContainsAny(label, " \t") {
			if line, table = rest, ""; label == declared {
				f = &function{symbol: label, labels: map[string][]int{}}
				all.functions = append(all.functions, f)
			} else if strings.HasPrefix(label, ".LJTI") {
				table = label
			} else if f != nil && !strings.HasPrefix(label, ".Ltmp") {
				f.labels[label], next.isTarget = append(f.labels[label], len(f.code)), true
			}
		}
		op, rest := firstWord(line)
		if marker, ok := strings.CutPrefix(rest, `"`+markerPrefix); ok && op == ".ident" {
			op, rest = firstWord(markerPrefix + strings.TrimSuffix(marker, `"`))
			f.hasSecrets = f.hasSecrets || op == markerPrefix+"secret"
		} else {
			all.withoutMarkers = append(all.withoutMarkers, raw...)
		}
		switch words := strings.Fields(rest); {
		case op == "" || strings.HasPrefix(op, comment):
		case op == ".type" && strings.HasSuffix(rest, "function"):
			declared, _, _ = strings.Cut(rest, ",")
		case op == ".size" && f != nil && strings.HasPrefix(rest, f.symbol+","):
			f = nil
		case op == ".file" && strings.Count(rest, `"`) >= 2 && !strings.Contains(rest, "<no source>"):
			parts := strings.Split(rest, `"`)
			sources[words[0]] = parts[len(parts)-2]
		case op == ".loc" && len(words) >= 2:
			next.file = sources[words[0]]
			next.line, _ = strconv.Atoi(words[1])
		case table != "" && strings.HasPrefix(rest, ".LBB") && op[0] == '.':
			entry, _, _ := strings.Cut(rest, "-")
			all.tables[table] = append(all.tables[table], entry)
		case f != nil && (op[0] != '.' || op == ".insn"):
			next.text, next.op, next.operands = strings.Join(strings.Fields(line), " "), op, splitOperands(rest)
			f.code, next.isTarget = append(f.code, next), false
		}
	}
	return all
}

func firstWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// splitOperands cuts at the commas that stand in no brackets.
func splitOperands(text string) (operands []string) {
	depth, start := 0, 0
	for i, c := range text {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case ',':
			if depth == 0 {
				operands, start = append(operands, strings.TrimSpace(text[start:i])), i+1
			}
		}
	}
	if text != "" {
		operands = append(operands, strings.TrimSpace(text[start:]))
	}
	return operands
}

// words lists the names and numbers in an operand.
func words(operand string) []string {
	return strings.FieldsFunc(operand, func(c rune) bool { return strings.ContainsRune(" \t,()[]{}!*:", c) })
}

// number reads an immediate.
func number(text string) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimLeft(text, "#$"), 0, 64)
	return n, err == nil
}

func set(names string) map[string]bool {
	all := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		all[name] = true
	}
	return all
}

func hasAnyPrefix(text, prefixes string) bool {
	for prefix := range strings.FieldsSeq(prefixes) {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
