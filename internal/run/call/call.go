// Package call uses one export of a library with the words of a command line, guided by its C types.
package call

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// A Call is a call of a function whose arguments have been checked, or the reading of a variable.
type Call struct {
	in      *cdecl.Interface
	export  int
	lowered *cdecl.Lowered // nil for a variable
	args    []any          // for each parameter, a slot's bits or a string; then the variadic arguments
}

// largestValue bounds a struct or variable that is printed.
const largestValue = 1 << 20

// List spells the declaration of each export.
func List(in *cdecl.Interface) (lines []string) {
	for _, s := range in.Exports {
		lines = append(lines, bind.Declare(in, s))
	}
	return lines
}

// Parse checks the words against the export's type. The word null stands for a null pointer.
func Parse(in *cdecl.Interface, name string, words []string, null string) (*Call, error) {
	c := &Call{in: in, export: slices.IndexFunc(in.Exports, func(s cdecl.Symbol) bool { return s.Name == name })}
	if c.export < 0 {
		return nil, notExported(in, name)
	}
	if err := c.parse(parser{in, null}, words); err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%s: %v", name, err).Note("it is declared as %s", bind.Declare(in, in.Exports[c.export]))
	}
	return c, nil
}

func notExported(in *cdecl.Interface, name string) error {
	var names []string
	for _, s := range in.Exports {
		names = append(names, s.Name)
	}
	err := diag.Errorf(diag.Pos{}, "the library does not export %s", name)
	const mostListed = 20
	switch nearest := diag.Nearest(name, names); {
	case nearest != "":
		return err.Note("did you mean %s?", nearest)
	case len(names) == 0:
		return err.Note("link it with -Wl,--export=%s, or with --export-header", name)
	case len(names) > mostListed:
		return err.Note("it exports %s and %d more; leave out the name to list them all", strings.Join(names[:mostListed], ", "), len(names)-mostListed)
	}
	return err.Note("it exports %s", strings.Join(names, ", "))
}

func (c *Call) parse(p parser, words []string) (err error) {
	id := c.in.Exports[c.export].Type
	t := c.in.Underlying(id)
	if t.Kind != cdecl.Function {
		if len(words) > 0 {
			return errors.New("it is a variable, and takes no arguments")
		}
		return checkPrintable(t)
	}
	if c.lowered, err = c.in.Lower(id); err != nil {
		return err
	}
	switch {
	case t.Variadic && len(words) < len(t.Params):
		return fmt.Errorf("too few arguments: it takes at least %d, not %d", len(t.Params), len(words))
	case !t.Variadic && len(words) != len(t.Params):
		return fmt.Errorf("wrong number of arguments: it takes %d, not %d", len(t.Params), len(words))
	}
	for i, param := range t.Params {
		value, err := p.argument(param, words[i])
		if err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
		c.args = append(c.args, value)
	}
	for _, word := range words[len(t.Params):] {
		c.args = append(c.args, p.variadic(word))
	}
	return checkPrintable(c.in.Underlying(t.Elem))
}

func checkPrintable(t *cdecl.Type) error {
	if t.Size > largestValue {
		return fmt.Errorf("a value of more than %d MiB cannot be printed", largestValue>>20)
	}
	return nil
}

// Run makes an instance of the module, and returns what to print once that is closed: a line, or nothing for void.
func (c *Call) Run(ctx context.Context, module []byte, options ...host.Option) (string, error) {
	loaded, err := host.Load(module)
	if err != nil {
		return "", err
	}
	defer func() { _ = loaded.Close() }()
	instance, err := loaded.New(ctx, append(options, c.missingImports()...)...)
	if err != nil {
		return "", err
	}
	text, err := c.evaluate(ctx, instance)
	if closing := instance.Close(); err == nil {
		err = closing
	}
	return text, err
}

// missingImports lets a library start, since the function that is called may need none of them.
func (c *Call) missingImports() (options []host.Option) {
	for _, s := range c.in.Imports {
		var signature host.Signature
		if lowered, err := c.in.Lower(s.Type); err == nil {
			signature = host.Signature(lowered.Signature)
		}
		options = append(options, host.WithImport(s.Name, signature, func(context.Context, *host.Instance, []uint64) (uint64, error) {
			return 0, fmt.Errorf("it called its import %s, which only a host program can supply", s.Name)
		}))
	}
	return options
}

func (c *Call) evaluate(ctx context.Context, instance *host.Instance) (string, error) {
	p, id := printer{in: c.in, instance: instance}, c.in.Exports[c.export].Type
	if c.lowered == nil {
		address, err := instance.Address(host.Export(c.export))
		if err != nil {
			return "", err
		}
		return p.variable(id, address)
	}
	slots, err := c.slots(ctx, instance)
	if err != nil {
		return "", err
	}
	id = c.in.Underlying(id).Elem
	result, isInMemory := make([]byte, max(c.in.Underlying(id).Size, 8)), c.lowered.Result.Mode == cdecl.ByAddress
	if isInMemory {
		slots[c.lowered.Result.Slot] = host.PassAny(host.InOut(result))
	}
	bits, err := instance.Call(ctx, host.Export(c.export), host.Signature(c.lowered.Signature), slots...)
	if err != nil || c.in.Underlying(id).Kind == cdecl.Void {
		return "", err
	}
	if !isInMemory {
		binary.LittleEndian.PutUint64(result, bits)
	}
	return p.result(id, result)
}

// slots puts the strings on the library's heap, since the result may point into one.
func (c *Call) slots(ctx context.Context, instance *host.Instance) (_ []host.Value, err error) {
	slots, args := make([]host.Value, len(c.lowered.Slots)), slices.Clone(c.args)
	for i, arg := range args {
		if text, isText := arg.(string); isText {
			if args[i], err = host.CopyString(ctx, instance, text); err != nil {
				return nil, err
			}
		}
	}
	for i, passing := range c.lowered.Params {
		switch arg := args[i].(type) {
		case uint64:
			slots[passing.Slot] = host.Bits(arg)
		case host.Pointer:
			slots[passing.Slot] = host.PassAny(arg)
		}
	}
	if c.lowered.Varargs >= 0 {
		slots[c.lowered.Varargs] = host.Variadic(args[len(c.lowered.Params):])
	}
	return slots, nil
}
