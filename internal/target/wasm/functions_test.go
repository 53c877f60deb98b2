package wasm

import (
	"slices"
	"testing"
)

// sample imports a function and a shared memory, and defines two functions, of which the second is named.
var sample = (&File{Sections: []Section{
	{ID: importSection, Data: []byte("\x02\x01a\x01f\x00\x00\x01a\x01m\x02\x03\x01\x02")},
	{ID: CodeSection, Data: []byte("\x02\x02\x00\x0b\x03\x00\x01\x0b")},
	{Name: "name", Data: []byte("\x00\x02\x01m\x01\x05\x01\x02\x02go")},
}}).Bytes()

func TestFunctions(t *testing.T) {
	file, err := Open(slices.Clone(sample))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := file.Imports(); !slices.Equal(got, []Import{{"a", "f", FunctionImport, false}, {"a", "m", MemoryImport, true}}) {
		t.Errorf("imports: %v, %v", got, err)
	}
	if got, err := file.Functions(); !slices.Equal(got, []Function{{"", 2}, {"go", 3}}) {
		t.Errorf("functions: %v, %v", got, err)
	}
	file.Sections[1].Data[0]++
	if _, err := file.Functions(); err == nil {
		t.Error("a missing function went unnoticed")
	}
}

func FuzzFunctions(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Open(data)
		if err != nil {
			return
		}
		functions, _ := file.Functions()
		size := len(functions)
		for _, function := range functions {
			size += function.Size
		}
		if size > len(file.Code()) {
			t.Errorf("the functions take %d bytes, of %d", size, len(file.Code()))
		}
	})
}
