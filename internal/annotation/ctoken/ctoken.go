// Package ctoken cuts preprocessed C or C++, and annotations, into tokens. It refuses nothing: clang has judged the
// source, and the parser of annotations judges those.
package ctoken

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	End       Kind = iota
	Word           // a name or a keyword, which in an annotation may start with a backslash
	Number         // as the preprocessor sees one
	String         // with its prefix and quotes
	Character      // likewise
	Symbol         // an operator, or any other character
	Directive      // a whole line that starts with #
)

// Token is a piece of the text, which starts at the byte At.
type Token struct {
	Kind Kind
	Text string
	At   int
}

// After is the offset of the first byte after t.
func (t Token) After() int { return t.At + len(t.Text) }

var longSymbols = strings.Fields(`<==> ==> ... <<= >>= -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= :: ##`)

// Scan returns the tokens of text. The last is End.
func Scan(text string) []Token {
	var tokens []Token
	for at := 0; at < len(text); {
		rest := text[at:]
		switch {
		case strings.IndexByte(" \t\r\n\v\f", rest[0]) >= 0:
			at++
		case strings.HasPrefix(rest, "//"):
			at += through(rest, 2, "\n")
		case strings.HasPrefix(rest, "/*"):
			at += through(rest, 2, "*/")
		default:
			kind, size := next(rest, at == 0 || text[at-1] == '\n')
			tokens = append(tokens, Token{kind, rest[:size], at})
			at += size
		}
	}
	return append(tokens, Token{End, "", len(text)})
}

// through is the length of text up to and including the first end that starts at or after from.
func through(text string, from int, end string) int {
	if i := strings.Index(text[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(text)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isLetter(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '$' || c == '\\' || c >= utf8.RuneSelf
}

func next(text string, startsLine bool) (Kind, int) {
	switch c := text[0]; {
	case c == '#' && startsLine:
		return Directive, len(strings.TrimRight(text[:through(text, 1, "\n")], "\r\n"))
	case c == '"' || c == '\'':
		return quoted(text, 0)
	case isDigit(c) || c == '.' && len(text) > 1 && isDigit(text[1]):
		return Number, numberSize(text)
	case isLetter(c):
		return wordOrLiteral(text)
	}
	for _, symbol := range longSymbols {
		if symbol[0] == text[0] && strings.HasPrefix(text, symbol) {
			return Symbol, len(symbol)
		}
	}
	return Symbol, 1
}

func numberSize(text string) int {
	for i := 1; i < len(text); i++ {
		c, before := text[i], text[i-1]|0x20
		isSign := (c == '+' || c == '-') && (before == 'e' || before == 'p')
		isSeparator := c == '\'' && i+1 < len(text) && (isDigit(text[i+1]) || isLetter(text[i+1]))
		if !isDigit(c) && !isLetter(c) && c != '.' && !isSign && !isSeparator {
			return i
		}
	}
	return len(text)
}

func wordOrLiteral(text string) (Kind, int) {
	size := 1
	for size < len(text) && (isLetter(text[size]) || isDigit(text[size])) {
		size++
	}
	if size < len(text) && (text[size] == '"' || text[size] == '\'') {
		switch text[:size] {
		case "L", "u", "U", "u8":
			return quoted(text, size)
		case "R", "LR", "uR", "UR", "u8R":
			if delimiter, _, found := strings.Cut(text[size+1:], "("); found && text[size] == '"' {
				return String, through(text, size+len(delimiter)+2, ")"+delimiter+`"`)
			}
		}
	}
	return Word, size
}

// quoted measures a literal whose quote is at open. One that the line does not close is a symbol.
func quoted(text string, open int) (Kind, int) {
	for i := open + 1; i < len(text) && text[i] != '\n'; i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == text[open] && text[i] == '"':
			return String, i + 1
		case text[i] == text[open]:
			return Character, i + 1
		}
	}
	return Symbol, through(text, open, "\n")
}

// Unquote returns the bytes that a string or character literal stands for, and where in its spelling each starts.
func Unquote(literal string) (value string, at []int) {
	open := strings.IndexAny(literal, `"'`)
	from, to, isRaw := open+1, len(literal)-1, strings.HasSuffix(literal[:open], "R")
	if isRaw {
		delimiter := strings.IndexByte(literal, '(') - open
		from, to = from+delimiter, to-delimiter
	}
	var decoded []byte
	for i := from; i < to; {
		c, size := literal[i], 1
		if c == '\\' && !isRaw {
			c, size = escape(literal[i:to])
		}
		decoded, at = append(decoded, c), append(at, i)
		i += size
	}
	return string(decoded), at
}

func escape(text string) (value byte, size int) {
	const octal, hexadecimal = "01234567", "0123456789abcdefABCDEF"
	number := func(from, limit, base int, digits string) (byte, int) {
		end := min(len(text)-len(strings.TrimLeft(text[from:], digits)), limit)
		n, _ := strconv.ParseUint(text[from:end], base, 64)
		return byte(n), end
	}
	switch i := strings.IndexByte("abefnrtv", text[1]); {
	case i >= 0:
		return "\a\b\x1b\f\n\r\t\v"[i], 2
	case text[1] == 'x':
		return number(2, len(text), 16, hexadecimal)
	case strings.IndexByte(octal, text[1]) >= 0:
		return number(1, 4, 8, octal)
	}
	return text[1], 2
}
