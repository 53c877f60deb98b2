package cdecl_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// example has, as type 9: struct pair f(struct one, struct empty, double, struct pair *, ...).
const example = `{"version":1,
"exports":[{"name":"f","type":9,"parameters":["a","","c","d"]},{"name":"v","type":7}],
"imports":[{"name":"g","type":10}],
"constants":[{"name":"N","value":-1}],
"types":[
{"kind":"void"},
{"kind":"int","name":"int","size":4,"align":4,"signed":true},
{"kind":"float","name":"double","size":8,"align":8},
{"kind":"struct","name":"pair","size":8,"align":4,"fields":[{"name":"n","type":1,"offset":0,"bits":3},{"name":"next","type":4,"offset":4}]},
{"kind":"pointer","size":4,"align":4,"elem":8},
{"kind":"array","size":8,"align":8,"elem":2,"length":1},
{"kind":"struct","name":"one","size":8,"align":8,"fields":[{"name":"x","type":5,"offset":0}]},
{"kind":"struct","name":"empty","align":1},
{"kind":"typedef","name":"pair_t","size":8,"align":4,"elem":3},
{"kind":"function","elem":8,"params":[6,7,2,4],"variadic":true},
{"kind":"function"}]}`

func TestLower(t *testing.T) {
	in, err := cdecl.Parse([]byte(example))
	if err != nil {
		t.Fatal(err)
	}
	got, err := in.Lower(9)
	want := &cdecl.Lowered{
		Result: cdecl.Passing{Mode: cdecl.ByAddress, Code: cdecl.CodeI32},
		Params: []cdecl.Passing{
			{Mode: cdecl.Unwrapped, Code: cdecl.CodeDouble, Slot: 1}, {},
			{Mode: cdecl.Direct, Code: cdecl.CodeDouble, Slot: 2}, {Mode: cdecl.Direct, Code: cdecl.CodeI32, Slot: 3},
		},
		Varargs: 5, Slots: []cdecl.Code{1, 4, 4, 1, 5, 1}, Signature: 0o1514410,
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	in.Types[10].Params = slices.Repeat([]cdecl.TypeID{1}, cdecl.MaxSlots+1)
	if _, err := in.Lower(10); err == nil || !strings.Contains(err.Error(), "at most 20") {
		t.Errorf("21 parameters give %v", err)
	}
}

// damages are edits of the example, each with part of the message that it must get.
var damages = [][3]string{
	{`"version":1`, `"version":2,"types":0`, "install a newer pnacl"},
	{`"version":1`, `"version":0`, "no version 0"},
	{`"elem":8}`, `"elem":11}`, "does not exist"},
	{`[6,7,2,4]`, `[6,7,-1,4]`, "does not exist"},
	{`"type":7}`, `"type":99}`, "does not exist"},
	{`"align":4,"elem":3`, `"align":4,"elem":8`, "holds itself"},
	{`"elem":8}`, `"elem":4}`, "holds itself"},
	{`"x","type":5`, `"x","type":6`, "holds itself"},
	{`"offset":4`, `"offset":4294967295`, "lies outside"},
	{`"bits":3`, `"bits":33`, "cannot have"},
	{`"x","type":5`, `"x","type":0`, "cannot have"},
	{`"length":1`, `"length":536870913`, "kind array"},
	{`"size":4,"align":4,"signed"`, `"size":3,"align":4,"signed"`, "kind int"},
	{`"empty","align":1`, `"empty","align":3`, "power of two"},
	{`[6,7,2,4]`, `[6,7,5,4]`, "kind function"},
	{`"void"`, `"class"`, "no kind"},
	{`"name":"g","type":10`, `"name":"g","type":1`, "an import is a function"},
	{`"name":"g"`, `"name":"f"`, "twice"},
	{`"name":"next"`, `"name":"n"`, "no name of its own"},
	{`"name":"v"`, `"name":"v();//"`, "not an identifier"},
	{`"name":"N"`, `"name":"*/"`, "no name of its own"},
	{`"a","",`, `"a",`, "each parameter has a name"},
}

func TestRefused(t *testing.T) {
	for _, d := range damages {
		if _, err := cdecl.Parse([]byte(strings.Replace(example, d[0], d[1], 1))); err == nil || !strings.Contains(err.Error(), d[2]) {
			t.Errorf("%s gives %v, want %q", d[1], err, d[2])
		}
	}
	if _, err := cdecl.Parse(make([]byte, cdecl.MaxJSONSize+1)); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("a large text gives %v", err)
	}
}

// TestNesting makes chains of structs that each hold the one before, once or twice.
func TestNesting(t *testing.T) {
	for _, c := range []struct {
		length, fields int
		ok             bool
	}{{cdecl.MaxDepth, 1, true}, {cdecl.MaxDepth + 1, 1, false}, {20, 2, true}, {21, 2, false}} {
		in := cdecl.Interface{Version: cdecl.Version, Types: []cdecl.Type{{Kind: cdecl.Struct, Align: 1}}}
		for id := range cdecl.TypeID(c.length - 1) {
			in.Types = append(in.Types, cdecl.Type{Kind: cdecl.Struct, Align: 1, Fields: slices.Repeat([]cdecl.Field{{Type: id}}, c.fields)})
		}
		if err := in.Validate(); (err == nil) != c.ok {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

// FuzzParse asks that what is accepted can be lowered, and walked as Validate promises.
func FuzzParse(f *testing.F) {
	f.Add([]byte(example))
	for _, d := range damages {
		f.Add([]byte(strings.Replace(example, d[0], d[1], 1)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		in, err := cdecl.Parse(data)
		if err != nil {
			return
		}
		var walk func(id cdecl.TypeID, depth int)
		walk = func(id cdecl.TypeID, depth int) {
			c := in.Types[id]
			if depth > cdecl.MaxDepth {
				t.Fatalf("type %d is too deep", id)
			}
			for _, field := range c.Fields {
				walk(field.Type, depth+1)
			}
			for _, param := range c.Params {
				walk(param, depth+1)
			}
			if c.Kind == cdecl.Array || c.Kind == cdecl.Typedef || c.Kind == cdecl.Function || c.Kind == cdecl.Pointer && !in.Underlying(c.Elem).IsRecord() {
				walk(c.Elem, depth+1)
			}
		}
		for id := range cdecl.TypeID(len(in.Types)) {
			walk(id, 1)
			if lowered, err := in.Lower(id); err == nil && len(lowered.Slots) > cdecl.MaxSlots {
				t.Fatalf("type %d has %d slots", id, len(lowered.Slots))
			}
		}
	})
}
