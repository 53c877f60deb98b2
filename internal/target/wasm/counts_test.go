package wasm

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
)

// whole has each kind of list that CheckCounts walks.
var whole = []Section{
	{ID: typeSection, Data: []byte("\x01\x60\x01\x7f\x00")},
	{ID: importSection, Data: []byte("\x01\x01a\x01f\x00\x00")},
	{ID: 3, Data: []byte("\x01\x00")},
	{ID: exportSection, Data: []byte("\x01\x01g\x00\x01")},
	{ID: elementSection, Data: []byte("\x03\x00\x41\x0b\x0b\x01\x01\x02\x00\x41\x00\x0b\x00\x00\x05\x70\x01\xd2\x01\x0b")},
	{ID: CodeSection, Data: []byte("\x01\x04\x01\x09\x7f\x0b")},
	{ID: dataSection, Data: []byte("\x02\x00\x41\x80\x80\x80\x80\x04\x0b\x02hi\x01\x00")},
	{Name: "name", Data: []byte("\x00\x02\x01m\x01\x04\x01\x01\x01g\x02\x06\x01\x01\x01\x00\x01x\x07\x01\xff")},
}

func TestCheckCounts(t *testing.T) {
	if err := (&File{Sections: whole}).CheckCounts(); err != nil {
		t.Error(err)
	}
	const huge = "\xff\xff\xff\xff\x0f"
	for name, s := range map[string]Section{
		"types":           {ID: typeSection, Data: []byte(huge)},
		"parameters":      {ID: typeSection, Data: []byte("\x01\x60" + huge)},
		"imports":         {ID: importSection, Data: []byte(huge)},
		"globals":         {ID: 6, Data: []byte(huge)},
		"exports":         {ID: exportSection, Data: []byte(huge)},
		"table entries":   {ID: elementSection, Data: []byte("\x01\x00\x41\x01\x0b" + huge)},
		"functions":       {ID: CodeSection, Data: []byte(huge)},
		"locals":          {ID: CodeSection, Data: []byte("\x01\x08\x01" + huge + "\x7f\x0b")},
		"bytes of data":   {ID: dataSection, Data: []byte("\x01\x01" + huge)},
		"names":           {Name: "name", Data: []byte("\x01\x05" + huge)},
		"names of locals": {Name: "name", Data: []byte("\x02\x07\x01\x00" + huge)},
	} {
		if (&File{Sections: []Section{s}}).CheckCounts() == nil {
			t.Errorf("four billion %s went unnoticed", name)
		}
	}
}

func TestCountData(t *testing.T) {
	file := &File{Sections: slices.Clone(whole)}
	file.CountData()
	file.CountData()
	if want := slices.Insert(slices.Clone(whole), 5, Section{ID: dataCountSection, Data: []byte{2}}); !reflect.DeepEqual(file.Sections, want) {
		t.Errorf("got %v", file.Sections)
	}
}

// FuzzFile calls all that reads a module, and sees that the sections survive being joined.
func FuzzFile(f *testing.F) {
	f.Add((&File{Sections: whole}).Bytes())
	f.Add((&File{Sections: []Section{
		{Name: ".debug_abbrev", Data: []byte("\x01\x11\x00\x00\x00\x00")},
		{Name: ".debug_info", Data: []byte("\x09\x00\x00\x00\x05\x00\x01\x04\x00\x00\x00\x00\x01")},
	}}).Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Open(data)
		if err != nil {
			return
		}
		if _, err := file.Functions(); err != nil && file.CheckCounts() == nil {
			t.Errorf("the counts are sound, but %v", err)
		}
		_, _ = file.DWARF()
		file.CountData()
		file.StripDebug()
		joined := file.Bytes()
		if again, err := Open(joined); len(file.Sections) <= maxSections && (err != nil || !bytes.Equal(again.Bytes(), joined)) {
			t.Errorf("the joined sections read differently: %v", err)
		}
	})
}
