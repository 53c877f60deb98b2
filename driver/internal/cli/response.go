package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const (
	// ByteOrderMark starts a text file as some editors save it.
	ByteOrderMark = "\uFEFF"
	// maxResponseFiles is GCC's limit too. It also stops a file that names itself.
	maxResponseFiles = 2000
	maxResponseDepth = 32
)

// ExpandResponseFiles replaces each @FILE by the words in FILE. As in GCC, a
// word stays as it is if there is no such file.
func ExpandResponseFiles(args []string) ([]string, error) {
	var out []string
	files := 0
	var expand func(args []string, depth int) error
	expand = func(args []string, depth int) error {
		for _, arg := range args {
			path, isFile := strings.CutPrefix(arg, "@")
			if !isFile {
				out = append(out, arg)
				continue
			}
			data, err := os.ReadFile(path)
			if errors.Is(err, fs.ErrNotExist) {
				out = append(out, arg)
				continue
			} else if err != nil {
				return fmt.Errorf("cannot read the response file %s: %w", path, WithoutPath(err))
			}
			if files++; files > maxResponseFiles || depth == maxResponseDepth {
				return fmt.Errorf("%s: more than %d response files, or nested over %d deep; does one name itself?", path, maxResponseFiles, maxResponseDepth)
			}
			if strings.Contains(string(data), "\x00") {
				return fmt.Errorf("the response file %s holds a zero byte; save it as UTF-8, not UTF-16", path)
			}
			if err := expand(SplitWords(strings.TrimPrefix(string(data), ByteOrderMark)), depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	err := expand(args, 0)
	return out, err
}

// SplitWords follows GCC: white space separates, both kinds of quotes group,
// and a backslash escapes the next byte, even between single quotes.
func SplitWords(text string) []string {
	var words []string
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			if i++; i < len(text) {
				word = append(word, text[i])
			}
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.IndexByte(" \t\n\v\f\r", c) >= 0:
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
			continue
		default:
			word = append(word, c)
		}
		inWord = true
	}
	if inWord {
		words = append(words, string(word))
	}
	return words
}

// JoinWords is the reverse of SplitWords.
func JoinWords(words []string) []byte {
	var text []byte
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, word := range words {
		text = fmt.Appendf(text, "\"%s\"\n", escape.Replace(word))
	}
	return text
}

// A WordList is a command line that is being parsed.
type WordList []string

// Next takes the first word.
func (w *WordList) Next() string {
	word := (*w)[0]
	*w = (*w)[1:]
	return word
}

// Value takes the word that follows flag.
func (w *WordList) Value(flag string) (string, error) {
	if len(*w) == 0 {
		return "", fmt.Errorf("%s needs a value", flag)
	}
	return w.Next(), nil
}

// HasAnyPrefix reports whether word starts with one of the prefixes.
func HasAnyPrefix(word string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}
