package dwarf

import (
	"debug/dwarf"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func sample() []*annotation.Annotation {
	long := &acsl.Type{Kind: acsl.Signed, Name: "long long", Size: 8}
	record := &acsl.Type{Kind: acsl.Record, Name: "s", Size: 16, Members: []*acsl.Member{{Name: "bits", Offset: 67, Bits: 5, Type: long}}}
	return []*annotation.Annotation{
		{Kind: annotation.Variable, Name: "gone", File: "é b.c", Line: 1, Predicate: `\invariant gone;`, Stripped: true},
		{
			Kind: annotation.Statement, Name: "label", Function: "f", File: "a.c", Line: 300, Predicate: `\assert p->bits == (T)n + N;`, Expression: `\assert p->bits == (T)n + K;`,
			Ranges: []annotation.Range{{Low: 0x1000, High: 0x1010}, {Low: 0x2000, High: 0x2004}},
			Points: []annotation.Point{
				{Kind: abi.PointEnter, Location: annotation.Location{Address: 0x1000, Constant: 1}},
				{Kind: abi.PointLeave, Location: annotation.Location{Address: 0x2000, Registers: []int{3}}},
			},
			Types: []*annotation.Name{{Name: "T", Type: long}},
			Variables: []*annotation.Name{
				{Name: "K", Type: long, Constant: new(uint64(1) << 63)},
				{Name: "n", Type: long, Locations: []annotation.Location{{Address: 0x1000, Registers: []int{4, 5}}, {Address: 0x2000, InMemory: true, Constant: 0x10000}}},
				{Name: "p", Type: &acsl.Type{Kind: acsl.Pointer, Size: 4, Elem: record}, Locations: []annotation.Location{{Address: 0x1000, InMemory: true, Registers: []int{30}}}},
			},
		},
	}
}

func read(info, abbrev, loc []byte, addressSize int) ([]*annotation.Annotation, error) {
	data, err := dwarf.New(abbrev, nil, nil, info, nil, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	return readUnits(data, loc, addressSize)
}

func TestDWARFRoundTrip(t *testing.T) {
	for _, addressSize := range []int{4, 8} {
		s := map[string][]byte{}
		appendUnit(s, sample(), addressSize)
		got, err := read(s[infoSection], s[abbrevSection], s[locSection], addressSize)
		if diff := cmp.Diff(sample(), got); err != nil || diff != "" {
			t.Errorf("with addresses of %d bytes: %v\n%s", addressSize, err, diff)
		}
	}
}

func FuzzReadDWARF(f *testing.F) {
	s := map[string][]byte{}
	appendUnit(s, sample(), 4)
	f.Add(s[infoSection], s[abbrevSection], s[locSection])
	f.Fuzz(func(t *testing.T, info, abbrev, loc []byte) {
		list, _ := read(info, abbrev, loc, 4)
		for _, a := range list {
			if contract, err := a.Contract(); (contract == nil) == (err == nil) {
				t.Fatalf("%s has the contract %v and the error %v", a.Predicate, contract, err)
			}
		}
	})
}
