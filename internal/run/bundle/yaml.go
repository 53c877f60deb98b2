package bundle

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// decodeStrictly decodes one YAML document into the struct that out points to,
// after checking its shape, so that each fault is reported with its line and in the user's terms.
func decodeStrictly(name string, text []byte, newestFormat int, out any) error {
	file := diag.Pos{File: name}
	if len(text) > MaxManifestSize {
		return diag.Errorf(file, "it is larger than the limit of %d MiB", MaxManifestSize>>20)
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return diag.Errorf(file, "it is empty")
	} else if err != nil {
		return syntaxError(file, text, err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) {
		return diag.Errorf(diag.Pos{File: name, Line: second.Line}, "more follows the first YAML document")
	}
	c, root := shapeChecker{name}, document.Content[0]
	if err := c.format(root, newestFormat); err != nil {
		return err
	}
	if err := c.value(root, reflect.TypeOf(out), "the file", ""); err != nil {
		return err
	}
	if err := root.Decode(out); err != nil {
		return diag.Errorf(file, "%v", err)
	}
	return nil
}

// syntaxError points out the two causes that an editor does not show.
func syntaxError(file diag.Pos, text []byte, cause error) error {
	err := diag.Errorf(file, "it is not YAML: %s", strings.TrimPrefix(cause.Error(), "yaml: "))
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
			return err.Note("line %d is indented with a tab, where YAML needs spaces", number)
		} else if strings.Contains(line, "\u00a0") {
			return err.Note("line %d has a no-break space, which YAML does not take for a space", number)
		}
	}
	return err
}

type shapeChecker struct{ file string }

func (c shapeChecker) errorf(n *yaml.Node, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Pos{File: c.file, Line: n.Line}, format, args...)
}

// format goes first: in a newer file, every other complaint would mislead.
func (c shapeChecker) format(root *yaml.Node, newest int) error {
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		key, value := root.Content[i], root.Content[i+1]
		if key.Value != "format" {
			continue
		}
		if n, err := strconv.Atoi(value.Value); err != nil || n < 1 {
			return c.errorf(value, "the format is %q; it must be %d", value.Value, Format)
		} else if n > newest {
			err := c.errorf(value, "format %d is newer than this pnacl, which reads up to format %d", n, newest).Note("install a newer pnacl")
			return kindError{err, errTooNew}
		}
	}
	return nil
}

// value checks n against the type that it will be decoded into. Its depth is that of the type.
func (c shapeChecker) value(n *yaml.Node, t reflect.Type, what, rule string) error {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	hasShortForm := reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]())
	switch {
	case n.Kind == yaml.AliasNode:
		return c.errorf(n, "aliases such as *%s are not supported; write the value out, or quote it", n.Value)
	case n.ShortTag() == "!!null":
		return c.errorf(n, "%s has no value", what)
	case t.Kind() == reflect.Struct && n.Kind == yaml.MappingNode:
		return c.mapping(n, t, what)
	case t.Kind() == reflect.Struct && !hasShortForm:
		return c.errorf(n, `%s must be lines of "key: value"`, what)
	case t.Kind() == reflect.Slice && n.Kind != yaml.SequenceNode:
		return c.errorf(n, "%s must be a list, as in [a, b]", what)
	case t.Kind() == reflect.Slice:
		for _, item := range n.Content {
			if err := c.value(item, t.Elem(), "an item of "+what, rule); err != nil {
				return err
			}
		}
		return nil
	}
	return c.scalar(n, t, what, rule)
}

func (c shapeChecker) scalar(n *yaml.Node, t reflect.Type, what, rule string) error {
	switch {
	case n.Kind != yaml.ScalarNode || n.ShortTag() == "!!binary":
		return c.errorf(n, "%s must be a single plain value", what)
	case t.Kind() == reflect.Bool && n.Decode(new(bool)) != nil:
		return c.errorf(n, "%s is %q; it must be true or false", what, n.Value)
	case reflect.Zero(t).CanInt():
		// YAML would read 010 as eight, and 2.5 as two.
		if number, err := strconv.ParseInt(n.Value, 10, 64); err != nil || strconv.FormatInt(number, 10) != n.Value || n.ShortTag() != "!!int" {
			return c.errorf(n, "%s is %q; it must be a whole number, without quotes", what, n.Value)
		}
	}
	if rule != "" {
		if err := valueRules[rule](n.Value); err != nil {
			return c.errorf(n, "%v", err)
		}
	}
	return nil
}

func (c shapeChecker) mapping(n *yaml.Node, t reflect.Type, what string) error {
	fields, keys := yamlFields(t)
	lines := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		index := slices.Index(keys, key.Value)
		if index < 0 || key.Kind != yaml.ScalarNode || key.ShortTag() != "!!str" {
			err := c.errorf(key, "unknown key %q", key.Value)
			if near := diag.Nearest(key.Value, keys); near != "" {
				return err.Note("did you mean %s?", near)
			}
			return err.Note("the keys here are %s", strings.Join(keys, ", "))
		}
		if first, repeated := lines[key.Value]; repeated {
			return c.errorf(key, "%s is already set on line %d", key.Value, first)
		}
		lines[key.Value] = key.Line
		if err := c.value(n.Content[i+1], fields[index].Type, key.Value, fields[index].Tag.Get("check")); err != nil {
			return err
		}
	}
	for i, key := range keys {
		if _, present := lines[key]; !present && !strings.HasSuffix(fields[i].Tag.Get("yaml"), ",omitempty") {
			return c.errorf(n, "%s lacks the key %s", what, key)
		}
	}
	return nil
}

func yamlFields(t reflect.Type) (fields []reflect.StructField, keys []string) {
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields, keys = append(fields, field), append(keys, key)
		}
	}
	return fields, keys
}
